#include "crypto/encoding/names.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/escape.h"
#include "base/status.h"
#include "crypto/encoding/x509.h"

namespace pathseal::crypto {
namespace {

constexpr size_t kLongestSubject = 1024, kMostAlternativeNames = 100,
                 kLongestAlternativeName = 1024;

struct NameAttribute {
  std::string type, value;
};

// Takes a value off `text`, with its separator. Spaces around it count only if they are escaped.
absl::StatusOr<std::string> TakeValue(std::string_view& text, char separator) {
  const bool is_rfc4514 = separator == ',';
  text = absl::StripLeadingAsciiWhitespace(text);
  if (is_rfc4514 && (text.starts_with('"') || text.starts_with('#')))
    return BadInput(R"(a value starts with " or #; escape special characters with \ instead)");
  std::string value;
  size_t kept = 0;
  for (; !text.empty() && text[0] != separator; text.remove_prefix(1)) {
    if (text[0] == '+') return BadInput(R"(a + would join two attributes; write \+ for the sign)");
    const bool is_escaped = text[0] == '\\';
    if (is_escaped) text.remove_prefix(1);
    if (text.empty()) return BadInput(R"(it ends in a \)");
    std::string byte(1, text[0]);
    if (std::string decoded; is_escaped && is_rfc4514 && text.size() >= 2 &&
                             absl::HexStringToBytes(text.substr(0, 2), &decoded)) {
      byte = decoded;
      text.remove_prefix(1);
    }
    value += byte;
    if (is_escaped || byte != " ") kept = value.size();
  }
  text.remove_prefix(text.empty() ? 0 : 1);
  return value.substr(0, kept);
}

// In the order of DER.
absl::StatusOr<std::vector<NameAttribute>> SplitSubject(std::string_view text) {
  const char separator = absl::ConsumePrefix(&text, "/") ? '/' : ',';
  std::vector<NameAttribute> attributes;
  while (!text.empty()) {
    const size_t equals = text.find('=');
    if (equals == std::string_view::npos || text.find(separator) < equals)
      return BadInput(Quote(text), R"( does not start with TYPE=VALUE; write \)",
                      std::string(1, separator), " inside a value");
    const std::string type(absl::StripAsciiWhitespace(text.substr(0, equals)));
    text.remove_prefix(equals + 1);
    ASSIGN_OR_RETURN(std::string value, TakeValue(text, separator));
    attributes.emplace_back(type, std::move(value));
  }
  if (separator == ',') std::ranges::reverse(attributes);
  return attributes;
}

// NID_undef for a type that names seldom have.
int TypeOfAttribute(std::string_view type) {
  if (absl::EqualsIgnoreCase(type, "E") || absl::EqualsIgnoreCase(type, "email"))
    return NID_pkcs9_emailAddress;
  for (const int nid :
       {NID_commonName, NID_organizationName, NID_organizationalUnitName, NID_countryName,
        NID_stateOrProvinceName, NID_localityName, NID_streetAddress, NID_postalCode,
        NID_domainComponent, NID_userId, NID_serialNumber, NID_surname, NID_givenName, NID_title,
        NID_pseudonym, NID_dnQualifier, NID_businessCategory, NID_organizationIdentifier,
        NID_pkcs9_emailAddress}) {
    if (absl::EqualsIgnoreCase(type, OBJ_nid2sn(nid)) ||
        absl::EqualsIgnoreCase(type, OBJ_nid2ln(nid)))
      return nid;
  }
  return NID_undef;
}

// One of the GEN_ kinds. Takes its prefix off `name`.
absl::StatusOr<int> TakeKind(std::string_view& name) {
  using Kind = std::pair<std::string_view, int>;
  for (const auto& [prefix, kind] :
       {Kind{"DNS:", GEN_DNS}, {"IP:", GEN_IPADD}, {"URI:", GEN_URI}, {"email:", GEN_EMAIL}}) {
    if (!absl::StartsWithIgnoreCase(name, prefix)) continue;
    name.remove_prefix(prefix.size());
    return kind;
  }
  if (Owned<ASN1_OCTET_STRING, ASN1_OCTET_STRING_free>(a2i_IPADDRESS(std::string(name).c_str())))
    return GEN_IPADD;
  if (!name.empty() && name.find_first_not_of("0123456789.") == std::string_view::npos)
    return BadInput("it is neither an address nor a host");
  if (name.find_first_of(":@/") == std::string_view::npos) return GEN_DNS;
  return BadInput("start it with DNS:, IP:, URI: or email:");
}

absl::Status AddAlternativeName(std::string_view name, GENERAL_NAMES& names) {
  if (name.size() > kLongestAlternativeName || !std::ranges::all_of(name, absl::ascii_isgraph))
    return BadInput("it must be ASCII without spaces, of at most ", kLongestAlternativeName,
                    " bytes");
  ASSIGN_OR_RETURN(const int kind, TakeKind(name));
  const auto is_in_host = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("-._*", c);
  };
  const bool fits = kind == GEN_DNS
                        ? !name.empty() && std::ranges::all_of(name, is_in_host)
                        : kind == GEN_IPADD || absl::StrContains(name, kind == GEN_URI ? ':' : '@');
  GENERAL_NAME* made =
      fits ? a2i_GENERAL_NAME(nullptr, nullptr, nullptr, kind, std::string(name).c_str(), 0)
           : nullptr;
  if (made == nullptr) return BadInput("it is not a name of its kind");
  sk_GENERAL_NAME_push(&names, made);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> EncodeSubject(std::string_view text) {
  if (text.size() > kLongestSubject)
    return BadInput("the subject has ", text.size(), " bytes; the limit is ", kLongestSubject);
  const absl::Cleanup forget_errors = ERR_clear_error;
  ASSIGN_OR_RETURN(const auto attributes, At("the subject", SplitSubject(text)));
  const Owned<X509_NAME, X509_NAME_free> name(X509_NAME_new());
  for (const auto& [type, value] : attributes) {
    const int nid = TypeOfAttribute(type);
    if (nid == NID_undef)
      return BadInput("the subject has the unknown type ", Quote(type),
                      "; the usual ones are CN, O, OU, L, ST and C");
    if (value.empty() || std::ranges::any_of(value, absl::ascii_iscntrl) ||
        X509_NAME_add_entry_by_NID(name.get(), nid, MBSTRING_UTF8, AsBytes(value).data(),
                                   static_cast<int>(value.size()), -1, 0) != 1) {
      return BadInput("the subject's ", type, " cannot be ", Quote(value),
                      ": its length or characters do not fit that type");
    }
  }
  return ToDer<X509_NAME>(i2d_X509_NAME, name.get());
}

absl::StatusOr<std::string> EncodeAlternativeNames(std::span<const std::string_view> names) {
  if (names.size() > kMostAlternativeNames)
    return BadInput("there are ", names.size(), " alternative names; the limit is ",
                    kMostAlternativeNames);
  const absl::Cleanup forget_errors = ERR_clear_error;
  const Owned<GENERAL_NAMES, GENERAL_NAMES_free> all(GENERAL_NAMES_new());
  for (const std::string_view name : names)
    RETURN_IF_ERROR(At("the alternative name " + Quote(name), AddAlternativeName(name, *all)));
  return ToDer<GENERAL_NAMES>(i2d_GENERAL_NAMES, all.get());
}

}  // namespace pathseal::crypto
