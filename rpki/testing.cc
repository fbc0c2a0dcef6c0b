#include "rpki/testing.h"

#include <openssl/x509v3.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <memory>

#include "absl/log/check.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"

namespace pathseal::rpki {

std::filesystem::path MakeFolder() {
  const char* base = std::getenv("TEST_TMPDIR");
  std::string name = absl::StrCat(base == nullptr ? "/tmp" : base, "/keysXXXXXX");
  PCHECK(mkdtemp(name.data()) != nullptr);
  return name;
}

std::string WriteFile(const std::filesystem::path& path, std::string_view bytes) {
  std::filesystem::create_directories(path.parent_path());
  const std::filesystem::path draft = path.parent_path() / ".draft";
  std::ofstream(draft) << bytes;
  std::filesystem::rename(draft, path);
  return path;
}

std::vector<RouterKey> KeysOf(const std::vector<Router>& routers) {
  std::vector<RouterKey> keys;
  keys.reserve(routers.size());
  for (const Router& router : routers) {
    keys.push_back(
        RouterKey::Create(router.asn, AsBytes(router.ski), AsBytes(router.spki)).value());
  }
  std::ranges::sort(keys);
  return keys;
}

std::string JsonEntry(const Router& router, std::string_view more) {
  return absl::Substitute(R"({"asn": $0, "ski": "$1", "pubkey": "$2"$3})", router.asn,
                          absl::BytesToHexString(router.ski), absl::Base64Escape(router.spki),
                          more);
}

std::string JsonFeed(std::string_view entries) {
  return absl::Substitute(R"({
  "metadata": {"buildmachine": "validator.example"},
  "roas": [{"asn": 64496, "prefix": "192.0.2.0/24", "maxLength": 24, "ta": "a \"]}\\"}],
  "bgpsec_keys": [$0]
})",
                          entries);
}

std::string FeedOf(const std::vector<Router>& routers) {
  return JsonFeed(absl::StrJoin(
      routers, ",\n", [](std::string* out, const Router& router) { *out += JsonEntry(router); }));
}

std::string CsvOf(const std::vector<Router>& routers) {
  std::string csv = "ASN,Subject Key Identifier,Subject Public Key Info\n";
  for (const Router& router : routers) {
    absl::StrAppend(&csv, "AS", router.asn, ",", absl::WebSafeBase64Escape(router.ski), ",",
                    absl::WebSafeBase64Escape(router.spki), "\n");
  }
  return csv;
}

std::string SlurmOf(std::string_view filters, const std::vector<Router>& assertions) {
  const auto append = [](std::string* out, const Router& router) {
    absl::SubstituteAndAppend(out, R"({"asn": $0, "SKI": "$1", "routerPublicKey": "$2"})",
                              router.asn, absl::WebSafeBase64Escape(router.ski),
                              absl::WebSafeBase64Escape(router.spki));
  };
  return absl::Substitute(R"({
  "slurmVersion": 1,
  "validationOutputFilters": {"prefixFilters": [{"asn": 7, "comment": ""}], "bgpsecFilters": [$0]},
  "locallyAddedAssertions": {"prefixAssertions": [], "bgpsecAssertions": [$1]}
})",
                          filters, absl::StrJoin(assertions, ",", append));
}

std::string CertificateOf(const Router& router, const std::string& ases) {
  const std::unique_ptr<X509, decltype(&X509_free)> certificate(X509_new(), X509_free);
  X509_set_version(certificate.get(), X509_VERSION_3);
  X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate.get()), "CN", MBSTRING_ASC,
                             AsBytes("ROUTER\n1").data(), -1, -1, 0);
  X509_set_issuer_name(certificate.get(), X509_get_subject_name(certificate.get()));
  ASN1_TIME_set_string(X509_getm_notBefore(certificate.get()), "20170101000000Z");
  ASN1_TIME_set_string(X509_getm_notAfter(certificate.get()), "20180701000000Z");
  X509_set_pubkey(certificate.get(), router.key.get());
  const auto add = [&](int nid, const std::string& value) {
    X509_EXTENSION* extension = X509V3_EXT_conf_nid(nullptr, nullptr, nid, value.c_str());
    CHECK(extension != nullptr && X509_add_ext(certificate.get(), extension, -1) == 1);
    X509_EXTENSION_free(extension);
  };
  add(NID_subject_key_identifier, absl::BytesToHexString(router.ski));
  if (!ases.empty()) add(NID_sbgp_autonomousSysNum, "critical," + ases);
  CHECK_GT(X509_sign(certificate.get(), router.key.get(), EVP_sha256()), 0);

  std::string der(i2d_X509(certificate.get(), nullptr), '\0');
  auto* at = reinterpret_cast<uint8_t*>(der.data());
  i2d_X509(certificate.get(), &at);
  return der;
}

}  // namespace pathseal::rpki
