#include "keystore/format.h"

#include <openssl/crypto.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/byte_reader.h"
#include "base/status.h"
#include "base/wiping.h"
#include "crypto/curves/registry.h"
#include "crypto/scheme/hash.h"

namespace pathseal::keystore {
namespace {

using absl::DataLossError;

constexpr std::string_view kMagic = "pathseal-key";
constexpr uint32_t kPlainVersion = 1, kSealedVersion = 2;
constexpr size_t kChecksumSize = 32;

crypto::Digest Checksum(ByteView bytes) { return ComputeDigest(crypto::Hash::kSha256, {bytes}); }

void Put(ByteView bytes, SecretBytes& out) { out.insert(out.end(), bytes.begin(), bytes.end()); }

void PutNumber(uint32_t value, size_t size, SecretBytes& out) {
  while (size-- > 0) out.push_back(value >> 8 * size);
}

void PutField(ByteView bytes, SecretBytes& out) {
  PutNumber(bytes.size(), 2, out);
  Put(bytes, out);
}

absl::Status CheckStoreKey(bool sealed, ByteView id, const StoreKey* store_key) {
  using absl::UnauthenticatedError;
  if (!sealed) return store_key ? UnauthenticatedError("it is not encrypted") : absl::OkStatus();
  if (store_key == nullptr)
    return UnauthenticatedError("it is encrypted, and no store key is given");
  if (std::ranges::equal(id, store_key->id())) return absl::OkStatus();
  return UnauthenticatedError("it is encrypted with another store key");
}

absl::StatusOr<StoredKey> ReadBody(ByteView body, const StoreKey* store_key,
                                   crypto::Backend backend) {
  ByteReader reader(body.subspan(kMagic.size()));
  const auto field = [&] { return reader.Bytes(reader.U16()); };
  const uint32_t version = reader.U16();
  if (version != kPlainVersion && version != kSealedVersion) {
    return DataLossError(absl::StrCat("its format, ", version, ", needs a newer Pathseal"));
  }
  const bool sealed = version == kSealedVersion;
  const auto purpose = static_cast<Purpose>(reader.U8());
  const uint32_t asn = reader.U32();
  std::string name(AsString(field()));
  const ByteView curve_name = field();
  const ByteView point = field();
  const ByteView store_key_id = sealed ? field() : ByteView();
  const ByteView context = body.first(body.size() - reader.rest().size());
  const ByteView secret = field();
  if (!reader.ok() || !reader.empty()) return DataLossError("its fields do not add up to its size");
  RETURN_IF_ERROR(CheckStoreKey(sealed, store_key_id, store_key));
  const std::optional<SecretBytes> scalar =
      sealed ? store_key->Open(context, secret) : SecretBytes(secret.begin(), secret.end());
  if (!scalar) return DataLossError("it was changed after it was encrypted");

  ASSIGN_OR_RETURN(const crypto::Curve* const curve, crypto::FindCurve(AsString(curve_name)));
  ASSIGN_OR_RETURN(const crypto::PublicKey public_key, crypto::PublicKey::FromSec1(*curve, point));
  if (scalar->empty()) return StoredKey(std::move(name), purpose, asn, public_key);
  ASSIGN_OR_RETURN(crypto::PrivateKey key, crypto::PrivateKey::FromBytes(*curve, backend, *scalar));
  if (key.public_key() != public_key) return DataLossError("its two halves do not match");
  return StoredKey(std::move(name), purpose, asn, std::move(key));
}

}  // namespace

SecretBytes Serialize(const StoredKey& key, const StoreKey* store_key) {
  SecretBytes file;
  Put(AsBytes(kMagic), file);
  PutNumber(store_key ? kSealedVersion : kPlainVersion, 2, file);
  PutNumber(static_cast<uint32_t>(key.purpose), 1, file);
  PutNumber(key.asn, 4, file);
  PutField(AsBytes(key.name), file);
  PutField(AsBytes(key.curve().name), file);
  PutField(AsBytes(key.public_key.ToSec1()), file);
  const SecretBytes scalar = key.private_key ? key.private_key->ExportSecret() : SecretBytes();
  if (store_key != nullptr) PutField(store_key->id(), file);
  PutField(store_key ? store_key->Seal(file, scalar) : scalar, file);
  Put(Checksum(file).view(), file);
  return file;
}

bool HasStoreFormat(ByteView file) { return AsString(file).starts_with(kMagic); }

absl::StatusOr<StoredKey> Deserialize(ByteView file, const StoreKey* store_key,
                                      crypto::Backend backend) {
  if (!HasStoreFormat(file)) {
    return DataLossError("it is not in the key store's format; keys get there by being imported");
  }
  if (file.size() < kMagic.size() + kChecksumSize) return DataLossError("it is cut short");
  const ByteView body = file.first(file.size() - kChecksumSize);
  if (CRYPTO_memcmp(Checksum(body).bytes.data(), file.last(kChecksumSize).data(), kChecksumSize)) {
    return DataLossError("its checksum is wrong; restore it from a backup");
  }
  absl::StatusOr<StoredKey> key = ReadBody(body, store_key, backend);
  RETURN_IF_ERROR(key.status());
  RETURN_IF_ERROR(CheckKey(*key));
  return key;
}

}  // namespace pathseal::keystore
