#include "plugins/pkcs11/objects.h"

#include <openssl/ec.h>
#include <openssl/x509.h>

#include <array>

#include "base/status.h"
#include "crypto/encoding/der.h"
#include "crypto/encoding/x509.h"
#include "crypto/scheme/hash.h"
#include "plugins/host.h"

namespace pathseal::pkcs11 {
namespace {

namespace der = crypto::der;
using blocking::Key;
using crypto::Owned;
using plugins::Refusal;

constexpr std::string_view kEcPublicKey = "1.2.840.10045.2.1";

Attributes Common(CK_OBJECT_CLASS kind, bool is_stored, std::string_view label,
                  std::string_view id) {
  Attributes made;
  made.SetNumber(CKA_CLASS, kind);
  made.SetFlags({CKA_TOKEN}, is_stored);
  made.SetFlags({CKA_PRIVATE, CKA_MODIFIABLE, CKA_COPYABLE}, false);
  made.Set(CKA_LABEL, label);
  made.Set(CKA_ID, id);
  for (const CK_ATTRIBUTE_TYPE type : {CKA_SUBJECT, CKA_START_DATE, CKA_END_DATE})
    made.Set(type, "");
  return made;
}

Attributes OfSession(CK_OBJECT_CLASS kind, const Attributes& wanted) {
  return Common(kind, false, wanted.Get(CKA_LABEL).value_or(""), wanted.Get(CKA_ID).value_or(""));
}

// Null for a curve that is not known.
Owned<EC_GROUP, EC_GROUP_free> GroupOf(ByteView parameters) {
  const uint8_t* at = parameters.data();
  return Owned<EC_GROUP, EC_GROUP_free>(d2i_ECPKParameters(nullptr, &at, parameters.size()));
}

// Sets what the two halves of a key share.
absl::Status DescribeKey(std::string_view spki, Object& object) {
  der::Reader fields(der::SoleSequence(AsBytes(spki)).value_or(ByteView()));
  der::Reader algorithm(fields.Read(der::kSequence).value_or(ByteView()));
  const std::optional<ByteView> point = fields.ReadBits();
  if (!algorithm.Read(der::kOid) || !point)
    return absl::InternalError("a public key cannot be read");
  const auto group = GroupOf(algorithm.rest());
  if (group == nullptr)
    return Refusal(CKR_CURVE_NOT_SUPPORTED, "CKA_EC_PARAMS is not a known curve");
  object.public_key = spki;
  object.order_bytes = (EC_GROUP_order_bits(group.get()) + 7) / 8;
  Attributes& attributes = object.attributes;
  attributes.SetNumber(CKA_KEY_TYPE, CKK_EC);
  attributes.SetNumber(CKA_KEY_GEN_MECHANISM, CK_UNAVAILABLE_INFORMATION);
  attributes.Set(CKA_EC_PARAMS, AsString(algorithm.rest()));
  attributes.Set(CKA_EC_POINT, AsString(der::Element(der::kOctetString, {*point})));
  attributes.Set(CKA_PUBLIC_KEY_INFO, spki);
  attributes.SetFlags({CKA_LOCAL, CKA_DERIVE}, false);
  if (object.Is(CKO_PRIVATE_KEY)) return absl::OkStatus();
  // SM2 signs by another scheme than ECDSA.
  attributes.SetFlags({CKA_VERIFY}, EC_GROUP_get_curve_name(group.get()) != NID_sm2);
  attributes.SetFlags({CKA_ENCRYPT, CKA_VERIFY_RECOVER, CKA_WRAP, CKA_TRUSTED}, false);
  return absl::OkStatus();
}

absl::Status DescribeCertificate(std::string_view saved, Attributes& attributes) {
  attributes.SetNumber(CKA_CERTIFICATE_TYPE, CKC_X_509);
  attributes.SetNumber(CKA_CERTIFICATE_CATEGORY, 0);
  attributes.SetFlags({CKA_TRUSTED}, false);
  attributes.Set(CKA_VALUE, saved);
  return crypto::ForEachCertificate(AsBytes(saved), [&](const X509& certificate) {
    attributes.Set(CKA_SUBJECT,
                   crypto::ToDer<X509_NAME>(i2d_X509_NAME, X509_get_subject_name(&certificate)));
    attributes.Set(CKA_ISSUER,
                   crypto::ToDer<X509_NAME>(i2d_X509_NAME, X509_get_issuer_name(&certificate)));
    attributes.Set(CKA_SERIAL_NUMBER, crypto::ToDer<ASN1_INTEGER>(
                                          i2d_ASN1_INTEGER, X509_get0_serialNumber(&certificate)));
    return absl::OkStatus();
  });
}

absl::Status CheckIsOfSession(const Attributes& wanted) {
  if (wanted.Flag(CKA_TOKEN) != true) return absl::OkStatus();
  return Refusal(
      CKR_TEMPLATE_INCONSISTENT,
      "only key pairs that are made here are stored; for others, use `pathseal key import`");
}

}  // namespace

absl::StatusOr<std::vector<Object>> ObjectsOf(const Key& key, const blocking::KeyVersion& version) {
  const std::string_view id = IdOf(version);
  std::vector<Object> objects;
  const auto add = [&](Attributes attributes) -> Object& {
    return objects.emplace_back(std::move(attributes), key.name, version.ski, objects.size());
  };
  if (key.purpose != Key::kVerify) {
    Object& object = add(Common(CKO_PRIVATE_KEY, true, key.name, id));
    RETURN_IF_ERROR(DescribeKey(version.public_key, object));
    // A router key signs paths, and never a caller's digest.
    object.attributes.SetFlags({CKA_SIGN}, key.purpose == Key::kSign && key.curve != "SM2");
    object.attributes.SetFlags({CKA_DERIVE}, key.purpose == Key::kEcdh);
    object.attributes.SetFlags({CKA_SENSITIVE, CKA_ALWAYS_SENSITIVE, CKA_NEVER_EXTRACTABLE}, true);
    object.attributes.SetFlags({CKA_EXTRACTABLE, CKA_ALWAYS_AUTHENTICATE, CKA_DECRYPT,
                                CKA_SIGN_RECOVER, CKA_UNWRAP, CKA_WRAP_WITH_TRUSTED},
                               false);
  }
  RETURN_IF_ERROR(DescribeKey(version.public_key, add(Common(CKO_PUBLIC_KEY, true, key.name, id))));
  objects[0].is_whole_key = true;
  for (size_t i = 0; i < version.certificates.size(); ++i) {
    // An issuer's has another label and id, or callers would take it for the key's own.
    const std::string& saved = version.certificates[i];
    const crypto::Digest hash = crypto::ComputeDigest(crypto::Hash::kSha1, {AsBytes(saved)});
    Object& object =
        add(i == 0 ? Common(CKO_CERTIFICATE, true, key.name, id)
                   : Common(CKO_CERTIFICATE, true, absl::StrCat(key.name, " issuer ", i),
                            AsString(hash.view())));
    RETURN_IF_ERROR(DescribeCertificate(saved, object.attributes));
  }
  return objects;
}

absl::StatusOr<Object> PublicKeyFrom(const Attributes& wanted) {
  if (wanted.Number(CKA_CLASS) != CKO_PUBLIC_KEY || wanted.Number(CKA_KEY_TYPE) != CKK_EC)
    return Refusal(CKR_ATTRIBUTE_VALUE_INVALID,
                   "only an EC public key can be created; see `pathseal key import` and `certify`");
  RETURN_IF_ERROR(CheckIsOfSession(wanted));
  const auto parameters = wanted.Get(CKA_EC_PARAMS), point = wanted.Get(CKA_EC_POINT);
  if (!parameters || !point)
    return Refusal(CKR_TEMPLATE_INCOMPLETE, "a public key needs CKA_EC_PARAMS and CKA_EC_POINT");
  Object object{OfSession(CKO_PUBLIC_KEY, wanted)};
  RETURN_IF_ERROR(DescribeKey(SpkiOf(*parameters, AsBytes(*point)), object));
  return object;
}

absl::StatusOr<Object> SecretFrom(const Attributes& wanted, ByteView secret) {
  RETURN_IF_ERROR(CheckIsOfSession(wanted));
  const CK_ULONG asked = wanted.Number(CKA_VALUE_LEN).value_or(0),
                 size = asked != 0 ? asked : secret.size();
  if (wanted.Number(CKA_CLASS).value_or(CKO_SECRET_KEY) != CKO_SECRET_KEY || size > secret.size())
    return Refusal(CKR_TEMPLATE_INCONSISTENT, "ECDH gives a secret key of at most ", secret.size(),
                   " bytes on this curve");
  Object object{OfSession(CKO_SECRET_KEY, wanted)};
  Attributes& attributes = object.attributes;
  attributes.SetNumber(CKA_KEY_TYPE, wanted.Number(CKA_KEY_TYPE).value_or(CKK_GENERIC_SECRET));
  attributes.Set(CKA_VALUE, AsString(secret.last(size)));  // The standard cuts the leading end.
  attributes.SetNumber(CKA_VALUE_LEN, size);
  attributes.SetFlags({CKA_SENSITIVE}, wanted.Flag(CKA_SENSITIVE).value_or(false));
  attributes.SetFlags({CKA_EXTRACTABLE}, wanted.Flag(CKA_EXTRACTABLE).value_or(true));
  attributes.SetFlags({CKA_LOCAL, CKA_ALWAYS_SENSITIVE, CKA_NEVER_EXTRACTABLE, CKA_DERIVE,
                       CKA_ENCRYPT, CKA_DECRYPT, CKA_SIGN, CKA_VERIFY, CKA_WRAP, CKA_UNWRAP},
                      false);
  return object;
}

absl::StatusOr<std::string> CurveOf(const Attributes& wanted) {
  const std::optional<std::string_view> parameters = wanted.Get(CKA_EC_PARAMS);
  if (!parameters)
    return Refusal(CKR_TEMPLATE_INCOMPLETE, "the public key's template needs CKA_EC_PARAMS");
  if (const auto name = der::Reader(AsBytes(*parameters)).Read(der::kPrintableString))
    return std::string(AsString(*name));
  const uint8_t* at = AsBytes(*parameters).data();
  const Owned<ASN1_OBJECT, ASN1_OBJECT_free> oid(d2i_ASN1_OBJECT(nullptr, &at, parameters->size()));
  std::array<char, 100> dotted{};
  if (oid == nullptr || OBJ_obj2txt(dotted.data(), dotted.size(), oid.get(), /*no_name=*/1) <= 0)
    return Refusal(CKR_CURVE_NOT_SUPPORTED, "CKA_EC_PARAMS must name a curve");
  return dotted.data();
}

std::string SpkiOf(std::string_view parameters, ByteView point) {
  // A bare point starts as an OCTET STRING does, so only its size tells.
  const auto group = GroupOf(AsBytes(parameters));
  const size_t width = group != nullptr ? (EC_GROUP_get_degree(group.get()) + 7) / 8 : 0;
  if (der::Reader reader(point); point.size() != 1 + 2 * width) {
    if (const auto inner = reader.Read(der::kOctetString); inner && reader.rest().empty())
      point = *inner;
  }
  const SecretBytes algorithm =
      der::Element(der::kSequence, {der::Oid(kEcPublicKey), AsBytes(parameters)});
  return std::string(AsString(der::Element(der::kSequence, {algorithm, der::Bits(point)})));
}

}  // namespace pathseal::pkcs11
