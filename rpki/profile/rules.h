// The rules, and what certificates and requests share of them. Private to the package.
#pragma once

#include <openssl/x509v3.h>

#include <span>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "crypto/encoding/x509.h"
#include "rpki/profile/profile.h"

namespace pathseal::rpki {

using crypto::Owned;
using Extensions = STACK_OF(X509_EXTENSION);

class Inspector {
 public:
  // Both return `holds`.
  template <class... Parts>
  bool Require(bool holds, std::string_view rule, const Parts&... otherwise) {
    if (!holds) result.findings.emplace_back(true, rule, absl::StrCat(otherwise...));
    return holds;
  }
  template <class... Parts>
  bool Advise(bool holds, std::string_view rule, const Parts&... otherwise) {
    if (!holds) result.findings.emplace_back(false, rule, absl::StrCat(otherwise...));
    return holds;
  }

  void CheckSubject(const X509_NAME& name);
  void CheckKey(const X509_PUBKEY& key);

  // Each may be there once, and no other at all.
  void CheckAllowed(const Extensions* extensions, std::span<const int> allowed,
                    std::string_view rule);

  void CheckRouterUsage(const EXTENDED_KEY_USAGE& usages, std::string_view rule);

  Inspection result;
};

// Null if the extension is absent, repeated or damaged.
template <class T, auto kFree>
Owned<T, kFree> Decoded(const Extensions* extensions, int nid) {
  return Owned<T, kFree>(static_cast<T*>(X509V3_get_d2i(extensions, nid, nullptr, nullptr)));
}

inline bool Has(const Extensions* extensions, int nid) {
  return X509v3_get_ext_by_NID(extensions, nid, -1) >= 0;
}

inline std::string_view TextOf(const ASN1_STRING* text) {
  return AsString({ASN1_STRING_get0_data(text), static_cast<size_t>(ASN1_STRING_length(text))});
}

std::string NameOfObject(const ASN1_OBJECT* object);

Inspection InspectCertificate(X509& certificate, absl::Time now);
Inspection InspectRequest(X509_REQ& request);

}  // namespace pathseal::rpki
