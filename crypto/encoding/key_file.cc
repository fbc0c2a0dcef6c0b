#include "crypto/encoding/key_file.h"

#include <optional>
#include <utility>

#include "base/status.h"
#include "base/wiping.h"
#include "crypto/encoding/algorithm.h"
#include "crypto/encoding/container.h"
#include "crypto/encoding/der.h"
#include "crypto/encoding/public_key.h"
#include "crypto/encoding/spki.h"

namespace pathseal::crypto {
namespace {

using absl::InvalidArgumentError;

// A file whose halves differ is damaged, and nobody could verify what it signs.
absl::Status CheckPublicHalf(const PrivateKey& key, std::optional<ByteView> point) {
  if (point) {
    const absl::StatusOr<PublicKey> claimed = ParsePoint(key.curve(), *point);
    if (claimed.ok() && *claimed == key.public_key()) return absl::OkStatus();
  }
  return InvalidArgumentError("the public key in the file does not match its private key");
}

// RFC 5915. `curve` is the one that PKCS #8 named around it, or null.
absl::StatusOr<PrivateKey> FromSec1Fields(ByteView fields, const Curve* curve, Backend backend) {
  der::Reader reader(fields);
  const std::optional<ByteView> version = reader.Read(der::kInteger);
  const std::optional<ByteView> scalar = reader.Read(der::kOctetString);
  const std::optional<ByteView> parameters = reader.Read(der::kContext0);
  const std::optional<ByteView> public_half = reader.Read(der::kContext1);
  if (!version || AsString(*version) != "\1" || !scalar || !reader.rest().empty()) {
    return InvalidArgumentError("the EC private key is malformed");
  }
  if (parameters || curve == nullptr) {
    ASSIGN_OR_RETURN(const Curve* const named,
                     ParseCurveParameters(parameters.value_or(ByteView())));
    if (curve != nullptr && curve != named) {
      return InvalidArgumentError("the private key names two different curves");
    }
    curve = named;
  }
  absl::StatusOr<PrivateKey> key = PrivateKey::FromBytes(*curve, backend, *scalar);
  if (!key.ok() || !public_half) return key;
  RETURN_IF_ERROR(CheckPublicHalf(*key, der::Reader(*public_half).ReadBits()));
  return key;
}

// RFC 5958. Attributes, and the rare second copy of the public key, are ignored.
absl::StatusOr<PrivateKey> FromPkcs8Fields(ByteView fields, Backend backend) {
  constexpr std::string_view kMalformed = "the PKCS #8 key is malformed";
  der::Reader reader(fields);
  reader.Read(der::kInteger);  // The version.
  const std::optional<ByteView> algorithm = reader.Read(der::kSequence);
  const std::optional<ByteView> inner = reader.Read(der::kOctetString);
  if (!algorithm || !inner) return InvalidArgumentError(kMalformed);
  ASSIGN_OR_RETURN(const Curve* const curve, ParseAlgorithm(*algorithm));
  const std::optional<ByteView> sec1 = der::SoleSequence(*inner);
  if (!sec1) return InvalidArgumentError(kMalformed);
  return FromSec1Fields(*sec1, curve, backend);
}

template <class Key>
absl::StatusOr<AnyKey> Widen(absl::StatusOr<Key> key) {
  RETURN_IF_ERROR(key.status());
  return AnyKey(std::move(*key));
}

}  // namespace

absl::StatusOr<AnyKey> ParseKeyFile(ByteView data, Backend backend) {
  ASSIGN_OR_RETURN(const FoundKey found, FindKey(data, Prefer::kPrivate));
  if (!IsPrivate(found.form)) return Widen(PublicKeyOf(found));
  return Widen(found.form == KeyForm::kPkcs8 ? FromPkcs8Fields(found.fields, backend)
                                             : FromSec1Fields(found.fields, nullptr, backend));
}

SecretBytes EncodePkcs8(const PrivateKey& key) {
  using der::Element;
  const SecretBytes sec1 = Element(
      der::kSequence, {der::Number({1}), Element(der::kOctetString, {key.ExportSecret()}),
                       Element(der::kContext1, {der::Bits(AsBytes(key.public_key().ToSec1()))})});
  return Element(der::kSequence, {der::Number({0}), AsBytes(DerOf(key.curve()).algorithm),
                                  Element(der::kOctetString, {sec1})});
}

}  // namespace pathseal::crypto
