#include "crypto/encoding/algorithm.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/wiping.h"
#include "crypto/curves/registry.h"
#include "crypto/encoding/der.h"
#include "crypto/encoding/explicit_curve.h"

namespace pathseal::crypto {
namespace {

const SecretBytes& EcPublicKeyOid() {
  static const auto* const oid = new SecretBytes(der::Oid("1.2.840.10045.2.1"));
  return *oid;
}

CurveDer Describe(const Curve& curve) {
  const SecretBytes parameters = curve.oid.empty() ? SpellOut(curve) : der::Oid(curve.oid);
  const SecretBytes algorithm = der::Element(der::kSequence, {EcPublicKeyOid(), parameters});
  const SecretBytes point(1 + 2 * curve.field_bytes());
  const SecretBytes spki = der::Element(der::kSequence, {algorithm, der::Bits(point)});
  return {&curve, std::string(AsString(parameters)), std::string(AsString(algorithm)),
          std::string(AsString(spki).substr(0, spki.size() - point.size()))};
}

std::string SupportedCurves() {
  return absl::StrJoin(AllCurves(), ", ",
                       [](std::string* out, const Curve* curve) { out->append(curve->name); });
}

// As people know it, where OpenSSL's name differs.
std::string AlgorithmName(ByteView oid) {
  std::string name = der::OidName(oid);
  if (absl::StartsWithIgnoreCase(name, "rsa")) return "RSA";
  if (absl::StartsWithIgnoreCase(name, "dsa")) return "DSA";
  if (name.starts_with("ED")) name[1] = 'd';
  return name;
}

}  // namespace

std::span<const CurveDer> AllCurveDer() {
  static const auto* const all = [] {
    auto* described = new std::vector<CurveDer>;
    for (const Curve* curve : AllCurves()) described->push_back(Describe(*curve));
    return described;
  }();
  return *all;
}

const CurveDer& DerOf(const Curve& curve) {
  const std::span<const CurveDer> all = AllCurveDer();
  const auto found = std::ranges::find(all, &curve, &CurveDer::curve);
  CHECK(found != all.end()) << curve.name << " is not in the registry";
  return *found;
}

absl::StatusOr<const Curve*> ParseAlgorithm(ByteView contents) {
  der::Reader reader(contents);
  const std::optional<ByteView> oid = reader.Read(der::kOid);
  if (!oid) return absl::InvalidArgumentError("the key's algorithm identifier is malformed");
  // Some writers of SM2 keys give its curve's OID for the algorithm too.
  const auto is_sm2 = [&](const CurveDer& known) {
    return known.curve->scheme == Scheme::kSm2 &&
           AsString(contents) == known.parameters + known.parameters;
  };
  // A key for ECDH alone may say so (RFC 5480, section 2.1.2). Like a certificate's key usage, that
  // is not enforced.
  constexpr std::string_view kIdEcDh = "\x2b\x81\x04\x01\x0c";
  if (!AsString(contents).starts_with(AsString(EcPublicKeyOid())) && AsString(*oid) != kIdEcDh &&
      std::ranges::none_of(AllCurveDer(), is_sm2)) {
    return absl::InvalidArgumentError(absl::StrCat("the key's algorithm is ", AlgorithmName(*oid),
                                                   "; Pathseal takes EC keys on ",
                                                   SupportedCurves()));
  }
  return ParseCurveParameters(reader.rest());
}

absl::StatusOr<const Curve*> ParseCurveParameters(ByteView element) {
  for (const CurveDer& known : AllCurveDer()) {
    if (AsString(element) == known.parameters) return known.curve;
  }
  if (const std::optional<ByteView> fields = der::SoleSequence(element)) {
    for (const Curve* curve : AllCurves()) {
      if (SpellsOut(*fields, *curve)) return curve;
    }
    return absl::InvalidArgumentError(absl::StrCat(
        "the key spells out parameters that are those of no known curve; Pathseal supports ",
        SupportedCurves()));
  }
  der::Reader reader(element);
  const std::optional<ByteView> oid = reader.Read(der::kOid);
  if (!oid || !reader.rest().empty()) return absl::InvalidArgumentError("the key names no curve");
  return absl::InvalidArgumentError(absl::StrCat("the key's curve is ", der::OidName(*oid),
                                                 "; Pathseal supports ", SupportedCurves()));
}

}  // namespace pathseal::crypto
