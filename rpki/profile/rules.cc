#include "rpki/profile/rules.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "base/escape.h"
#include "crypto/encoding/public_key.h"

namespace pathseal::rpki {
namespace {

bool IsEightHexDigits(std::string_view text) {
  return text.size() == 8 && std::ranges::all_of(text, absl::ascii_isxdigit);
}

}  // namespace

std::string NameOfObject(const ASN1_OBJECT* object) {
  std::array<char, 100> name{};
  OBJ_obj2txt(name.data(), name.size(), object, 0);
  return name.data();
}

void Inspector::CheckSubject(const X509_NAME& name) {
  int common_names = 0, serial_numbers = 0;
  for (int i = 0; i < X509_NAME_entry_count(&name); ++i) {
    const X509_NAME_ENTRY* entry = X509_NAME_get_entry(&name, i);
    const ASN1_OBJECT* type = X509_NAME_ENTRY_get_object(entry);
    const int form = ASN1_STRING_type(X509_NAME_ENTRY_get_data(entry));
    const std::string_view text = TextOf(X509_NAME_ENTRY_get_data(entry));
    if (OBJ_obj2nid(type) == NID_commonName) {
      ++common_names;
      Require(form == V_ASN1_PRINTABLESTRING || form == V_ASN1_UTF8STRING, "RFC 8209 3.1.1",
              "the common name is no PrintableString or UTF8String");
      Advise(text.starts_with("ROUTER-") && IsEightHexDigits(absl::StripPrefix(text, "ROUTER-")),
             "RFC 8209 3.1.1", "the common name ", Quote(text),
             " should be ROUTER- and the AS in eight hex digits");
    } else if (Require(OBJ_obj2nid(type) == NID_serialNumber, "RFC 6487 4.5", "the subject has ",
                       NameOfObject(type), "; only commonName and serialNumber may be there")) {
      ++serial_numbers;
      Advise(IsEightHexDigits(text), "RFC 8209 3.1.1", "the subject's serialNumber ", Quote(text),
             " should be the router's ID in eight hex digits");
    }
  }
  Require(common_names == 1 && serial_numbers <= 1, "RFC 6487 4.5",
          "the subject needs one commonName, and at most one serialNumber");
}

void Inspector::CheckKey(const X509_PUBKEY& key) {
  ASN1_OBJECT* kind = nullptr;
  const uint8_t* point = nullptr;
  int size = 0, parameter_type = 0;
  X509_ALGOR* algorithm = nullptr;
  const void* parameter = nullptr;
  X509_PUBKEY_get0_param(&kind, &point, &size, &algorithm, &key);
  X509_ALGOR_get0(nullptr, &parameter_type, &parameter, algorithm);
  if (!Require(OBJ_obj2nid(kind) == NID_X9_62_id_ecPublicKey, "RFC 8608 3.1.1", "the key is ",
               NameOfObject(kind), ", not id-ecPublicKey"))
    return;
  if (!Require(parameter_type == V_ASN1_OBJECT &&
                   OBJ_obj2nid(static_cast<const ASN1_OBJECT*>(parameter)) == NID_X9_62_prime256v1,
               "RFC 8608 3.1.1", "the key does not name the curve secp256r1"))
    return;
  if (!Require(size > 0 && point[0] == POINT_CONVERSION_UNCOMPRESSED, "RFC 8608 3.1",
               "the key's point is not in the uncompressed form"))
    return;
  const auto parsed = crypto::ParseSpki(AsBytes(crypto::ToDer<X509_PUBKEY>(i2d_X509_PUBKEY, &key)));
  if (Require(parsed.ok(), "RFC 8608 3.1.1", parsed.status().message()))
    result.ski = AsString(parsed->ComputeSki());
}

void Inspector::CheckAllowed(const Extensions* extensions, std::span<const int> allowed,
                             std::string_view rule) {
  for (int i = 0; i < X509v3_get_ext_count(extensions); ++i) {
    const ASN1_OBJECT* type = X509_EXTENSION_get_object(X509v3_get_ext(extensions, i));
    if (!Require(std::ranges::count(allowed, OBJ_obj2nid(type)) > 0, rule, "the extension ",
                 NameOfObject(type), " is not allowed"))
      continue;
    Require(X509v3_get_ext_by_OBJ(extensions, type, -1) == i, "RFC 5280 4.2", "the extension ",
            NameOfObject(type), " is repeated");
  }
}

void Inspector::CheckRouterUsage(const EXTENDED_KEY_USAGE& usages, std::string_view rule) {
  bool is_router = false;
  for (int i = 0; i < sk_ASN1_OBJECT_num(&usages); ++i)
    is_router |= OBJ_obj2nid(sk_ASN1_OBJECT_value(&usages, i)) == NID_id_kp_bgpsec_router;
  Require(is_router, rule, "the extended key usage lacks id-kp-bgpsec-router");
}

}  // namespace pathseal::rpki
