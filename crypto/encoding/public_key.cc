#include "crypto/encoding/public_key.h"

#include <optional>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "crypto/curves/registry.h"
#include "crypto/encoding/algorithm.h"
#include "crypto/encoding/container.h"
#include "crypto/encoding/der.h"
#include "crypto/encoding/spki.h"

namespace pathseal::crypto {
namespace {

using absl::InvalidArgumentError;

// The usual SubjectPublicKeyInfo is a fixed prefix and a point, and needs no parsing.
const CurveDer* MatchCanonicalSpki(ByteView der) {
  for (const CurveDer& known : AllCurveDer()) {
    if (der.size() == known.spki_prefix.size() + 1 + 2 * known.curve->field_bytes() &&
        AsString(der).starts_with(known.spki_prefix)) {
      return &known;
    }
  }
  return nullptr;
}

absl::StatusOr<PublicKey> FromSpkiFields(ByteView fields) {
  der::Reader reader(fields);
  const std::optional<ByteView> algorithm = reader.Read(der::kSequence);
  const std::optional<ByteView> point = reader.ReadBits();
  if (!algorithm || !point || !reader.rest().empty()) {
    return InvalidArgumentError("the SubjectPublicKeyInfo is malformed");
  }
  ASSIGN_OR_RETURN(const Curve* const curve, ParseAlgorithm(*algorithm));
  return ParsePoint(*curve, *point);
}

absl::StatusOr<PublicKey> FromCertificateFields(ByteView fields) {
  const std::optional<CertificateParts> parts = SplitCertificate(fields);
  if (!parts) return InvalidArgumentError("the certificate is malformed");
  return FromSpkiFields(parts->spki);
}

// SEC 1 also has a lone zero for infinity; FromSec1 says why it refuses that.
bool LooksLikePoint(ByteView data) {
  return !data.empty() && (data[0] == 0 ? data.size() == 1 : data[0] >= 2 && data[0] <= 7);
}

absl::StatusOr<PublicKey> FromContainer(ByteView data) {
  if (MatchCanonicalSpki(data) != nullptr) return ParseSpki(data);
  ASSIGN_OR_RETURN(const FoundKey found, FindKey(data, Prefer::kPublic));
  return PublicKeyOf(found);
}

}  // namespace

absl::StatusOr<PublicKey> ParsePoint(const Curve& curve, ByteView point) {
  const size_t width = curve.field_bytes();
  if (point.size() != 1 + 2 * width || (point[0] != 6 && point[0] != 7))
    return PublicKey::FromSec1(curve, point);
  // It is a compressed point, with y written out too.
  std::string compressed(AsString(point.first(1 + width)));
  compressed[0] -= 4;
  absl::StatusOr<PublicKey> key = PublicKey::FromSec1(curve, AsBytes(compressed));
  if (!key.ok() || key->ToSec1().ends_with(AsString(point.last(width)))) return key;
  return InvalidArgumentError("the hybrid point's y does not agree with its x and its first byte");
}

absl::StatusOr<PublicKey> PublicKeyOf(const FoundKey& found) {
  if (IsPrivate(found.form)) {
    return InvalidArgumentError(
        "this is a private key where a public key belongs; `openssl pkey -pubout` extracts it");
  }
  return found.form == KeyForm::kSpki ? FromSpkiFields(found.fields)
                                      : FromCertificateFields(found.fields);
}

absl::StatusOr<PublicKey> ParsePublicKey(ByteView data, std::string_view curve_name) {
  if (curve_name.empty()) {
    if (LooksLikePoint(data)) {
      return InvalidArgumentError("the key looks like a bare point, which needs its curve's name");
    }
    return FromContainer(data);
  }
  const absl::StatusOr<const Curve*> found = FindCurve(curve_name);
  if (!found.ok()) return InvalidArgumentError(found.status().message());
  const Curve& curve = **found;
  if (data.size() == 2 * curve.field_bytes() && !der::SoleSequence(data)) {
    return InvalidArgumentError(absl::StrCat("the point has ", data.size(),
                                             " bytes; if they are x and y, put 0x04 before them"));
  }
  if (LooksLikePoint(data)) return PublicKey::FromSec1(curve, data);
  absl::StatusOr<PublicKey> key = FromContainer(data);
  if (key.ok() && &key->curve() != &curve) {
    return InvalidArgumentError(
        absl::StrCat("the key is on ", key->curve().name, ", not on ", curve.name));
  }
  return key;
}

absl::StatusOr<PublicKey> ParseSpki(ByteView der) {
  if (const CurveDer* known = MatchCanonicalSpki(der)) {
    return ParsePoint(*known->curve, der.subspan(known->spki_prefix.size()));
  }
  const std::optional<ByteView> fields = der::SoleSequence(der);
  if (!fields) return InvalidArgumentError("the key is not a DER SubjectPublicKeyInfo");
  return FromSpkiFields(*fields);
}

std::string EncodeSpki(const PublicKey& key) {
  return absl::StrCat(DerOf(key.curve()).spki_prefix, key.ToSec1());
}

}  // namespace pathseal::crypto
