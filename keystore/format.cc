#include "keystore/format.h"

#include <openssl/crypto.h>
#include <sys/stat.h>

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
constexpr uint32_t kOldPlainFormat = 1, kOldSealedFormat = 2, kFormat = 3;
constexpr size_t kChecksumSize = 32;

crypto::Digest Checksum(ByteView bytes) { return ComputeDigest(crypto::Hash::kSha256, {bytes}); }

void Put(ByteView bytes, SecretBytes& out) { out.insert(out.end(), bytes.begin(), bytes.end()); }

void PutNumber(uint64_t value, size_t size, SecretBytes& out) {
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

ByteView TakeField(ByteReader& reader) { return reader.Bytes(reader.U16()); }

void PutVersion(const Version& version, SecretBytes& out) {
  PutField(AsBytes(version.pair->public_key.ToSec1()), out);
  PutNumber(static_cast<uint32_t>(version.state), 1, out);
  for (const int64_t date : {version.created, version.activated, version.retired})
    PutNumber(date, 8, out);
  PutField(AsBytes(version.id), out);
  PutNumber(version.chain.size(), 1, out);
  for (const std::string& certificate : version.chain) PutField(AsBytes(certificate), out);
}

// What follows a version's public key.
void TakeDetails(ByteReader& reader, Version& version) {
  version.state = static_cast<State>(reader.U8());
  for (int64_t* date : {&version.created, &version.activated, &version.retired}) {
    const uint64_t high = reader.U32();
    *date = static_cast<int64_t>(high << 32 | reader.U32());
  }
  version.id = AsString(TakeField(reader));
  version.chain.resize(reader.U8());
  for (std::string& certificate : version.chain) certificate = AsString(TakeField(reader));
}

absl::StatusOr<PairHandle> JoinHalves(const crypto::Curve& curve, ByteView point, ByteView scalar,
                                      crypto::Backend backend) {
  ASSIGN_OR_RETURN(const crypto::PublicKey public_key, crypto::PublicKey::FromSec1(curve, point));
  if (scalar.empty()) return MakePair(public_key);
  ASSIGN_OR_RETURN(crypto::PrivateKey key, crypto::PrivateKey::FromBytes(curve, backend, scalar));
  if (key.public_key() != public_key) return DataLossError("its two halves do not match");
  return MakePair(std::move(key));
}

absl::StatusOr<StoredKey> ReadBody(ByteView body, const StoreKey* store_key,
                                   crypto::Backend backend, int64_t written) {
  ByteReader reader(body.subspan(kMagic.size()));
  const uint32_t format = reader.U16();
  if (format < kOldPlainFormat || format > kFormat) {
    return DataLossError(absl::StrCat("its format, ", format, ", needs a newer Pathseal"));
  }
  const bool has_versions = format == kFormat;
  StoredKey key{.purpose = static_cast<Purpose>(reader.U8()), .asn = reader.U32()};
  key.name = AsString(TakeField(reader));
  const ByteView curve_name = TakeField(reader);
  key.disabled = has_versions && reader.U8() != 0;
  key.versions.resize(has_versions ? reader.U8() : 1, {.created = written, .activated = written});
  std::vector<ByteView> points;
  for (Version& version : key.versions) {
    points.push_back(TakeField(reader));
    if (has_versions) TakeDetails(reader, version);
  }
  const ByteView store_key_id = format != kOldPlainFormat ? TakeField(reader) : ByteView();
  const bool sealed = format == kOldSealedFormat || !store_key_id.empty();
  const ByteView context = body.first(body.size() - reader.rest().size());
  const ByteView secret = TakeField(reader);
  absl::Status uneven = DataLossError("its fields do not add up to its size");
  if (!reader.ok() || !reader.empty()) return uneven;
  RETURN_IF_ERROR(CheckStoreKey(sealed, store_key_id, store_key));
  const std::optional<SecretBytes> opened =
      sealed ? store_key->Open(context, secret) : SecretBytes(secret.begin(), secret.end());
  if (!opened) return DataLossError("it was changed after it was encrypted");

  ASSIGN_OR_RETURN(const crypto::Curve* const curve, crypto::FindCurve(AsString(curve_name)));
  ByteReader scalars(*opened);
  for (size_t i = 0; i < points.size(); ++i) {
    const ByteView scalar = has_versions ? TakeField(scalars) : scalars.Bytes(opened->size());
    ASSIGN_OR_RETURN(key.versions[i].pair, JoinHalves(*curve, points[i], scalar, backend));
  }
  if (!scalars.ok() || !scalars.empty()) return uneven;
  return key;
}

}  // namespace

SecretBytes Serialize(const StoredKey& key, const StoreKey* store_key) {
  SecretBytes file, scalars;
  Put(AsBytes(kMagic), file);
  PutNumber(kFormat, 2, file);
  PutNumber(static_cast<uint32_t>(key.purpose), 1, file);
  PutNumber(key.asn, 4, file);
  PutField(AsBytes(key.name), file);
  PutField(AsBytes(key.curve().name), file);
  PutNumber(key.disabled, 1, file);
  PutNumber(key.versions.size(), 1, file);
  for (const Version& version : key.versions) {
    PutVersion(version, file);
    const std::optional<crypto::PrivateKey>& half = version.pair->private_key;
    PutField(half ? half->ExportSecret() : SecretBytes(), scalars);
  }
  PutField(store_key ? store_key->id() : ByteView(), file);
  PutField(store_key ? store_key->Seal(file, scalars) : scalars, file);
  Put(Checksum(file).view(), file);
  return file;
}

int64_t WrittenAt(const std::filesystem::path& path) {
  struct stat facts{};
  return stat(path.c_str(), &facts) == 0 ? std::max<int64_t>(facts.st_mtime, 0) : 0;
}

bool HasStoreFormat(ByteView file) { return AsString(file).starts_with(kMagic); }

absl::StatusOr<StoredKey> Deserialize(ByteView file, const StoreKey* store_key,
                                      crypto::Backend backend, int64_t written) {
  if (!HasStoreFormat(file)) {
    return DataLossError("it is not in the key store's format; keys get there by being imported");
  }
  if (file.size() < kMagic.size() + kChecksumSize) return DataLossError("it is cut short");
  const ByteView body = file.first(file.size() - kChecksumSize);
  if (CRYPTO_memcmp(Checksum(body).bytes.data(), file.last(kChecksumSize).data(), kChecksumSize)) {
    return DataLossError("its checksum is wrong; restore it from a backup");
  }
  absl::StatusOr<StoredKey> key = ReadBody(body, store_key, backend, written);
  RETURN_IF_ERROR(key.status());
  RETURN_IF_ERROR(CheckKey(*key));
  return key;
}

}  // namespace pathseal::keystore
