#include "crypto/encoding/explicit_curve.h"

#include <algorithm>
#include <optional>

#include "base/wiping.h"
#include "crypto/encoding/der.h"
#include "crypto/scheme/keys.h"

namespace pathseal::crypto {
namespace {

SecretBytes FieldId(const Curve& curve) {
  using der::Element, der::kSequence, der::Number, der::Oid;
  if (!curve.is_binary()) return Element(kSequence, {Oid("1.2.840.10045.1.1"), Number(curve.p)});
  const auto term = [&](size_t i) { return Number({curve.terms[i]}); };
  const bool trinomial = curve.terms.size() == 2;
  const SecretBytes polynomial =
      Element(kSequence, {Number({curve.field_bits}),
                          Oid(trinomial ? "1.2.840.10045.1.2.3.2" : "1.2.840.10045.1.2.3.3"),
                          trinomial ? term(1) : Element(kSequence, {term(1), term(2), term(3)})});
  return Element(kSequence, {Oid("1.2.840.10045.1.2"), polynomial});
}

// Old writers drop a coefficient's leading zeros.
bool HasValue(std::optional<ByteView> bytes, const Integer& value) {
  return bytes && bytes->size() <= kMaxBytes && FromBigEndian(*bytes) == value;
}

}  // namespace

SecretBytes SpellOut(const Curve& curve) {
  const auto wide = [&](const Integer& value) {
    SecretBytes bytes(curve.field_bytes());
    ToBigEndian(value, bytes);
    return bytes;
  };
  using der::Element, der::kOctetString, der::kSequence, der::Number;
  return Element(
      kSequence,
      {Number({1}), FieldId(curve),
       Element(kSequence,
               {Element(kOctetString, {wide(curve.a)}), Element(kOctetString, {wide(curve.b)})}),
       Element(kOctetString, {AsBytes("\4"), wide(curve.generator.x), wide(curve.generator.y)}),
       Number(curve.n), Number({curve.cofactor})});
}

bool SpellsOut(ByteView fields, const Curve& curve) {
  der::Reader reader(fields);
  const std::optional<ByteView> version = reader.Read(der::kInteger);
  const std::optional<ByteView> field = reader.Read(der::kSequence);
  der::Reader equation(reader.Read(der::kSequence).value_or(ByteView()));
  const std::optional<ByteView> base = reader.Read(der::kOctetString);
  if (!HasValue(version, {1}) || !field || !base || !HasValue(reader.Read(der::kInteger), curve.n))
    return false;
  if (!reader.rest().empty() && !std::ranges::equal(reader.rest(), der::Number({curve.cofactor})))
    return false;
  // The seed that may follow the coefficients changes nothing.
  const absl::StatusOr<PublicKey> generator = PublicKey::FromSec1(curve, *base);
  return der::Element(der::kSequence, {*field}) == FieldId(curve) &&
         HasValue(equation.Read(der::kOctetString), curve.a) &&
         HasValue(equation.Read(der::kOctetString), curve.b) && generator.ok() &&
         generator->point() == curve.generator;
}

}  // namespace pathseal::crypto
