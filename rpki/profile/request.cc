// The rules for a router's certificate request.
#include "rpki/profile/rules.h"

namespace pathseal::rpki {
namespace {

void FreeExtensions(Extensions* extensions) {
  sk_X509_EXTENSION_pop_free(extensions, X509_EXTENSION_free);
}

void CheckRequested(const Extensions* extensions, Inspector& it) {
  constexpr int kAllowed[] = {NID_basic_constraints, NID_key_usage, NID_ext_key_usage,
                              NID_sinfo_access};
  it.CheckAllowed(extensions, kAllowed, "RFC 6487 6.3");
  const auto constraints =
      Decoded<BASIC_CONSTRAINTS, BASIC_CONSTRAINTS_free>(extensions, NID_basic_constraints);
  it.Advise(!constraints || constraints->ca == 0, "RFC 8209 3.2",
            "it asks to be a CA, which must not be granted");
  it.Advise(!Has(extensions, NID_sinfo_access), "RFC 8209 3.2",
            "it asks for subject information access, which must not be granted");
  if (!Has(extensions, NID_ext_key_usage)) return;
  const auto usages =
      Decoded<EXTENDED_KEY_USAGE, EXTENDED_KEY_USAGE_free>(extensions, NID_ext_key_usage);
  if (it.Require(usages != nullptr, "RFC 8209 3.2", "the extended key usage cannot be read"))
    it.CheckRouterUsage(*usages, "RFC 8209 3.2");
}

}  // namespace

Inspection InspectRequest(X509_REQ& request) {
  Inspector it{{.is_request = true}};
  it.Require(X509_REQ_get_version(&request) == X509_REQ_VERSION_1, "RFC 6487 6.1.1",
             "its version is not 0");
  // Without a subject, the CA chooses one.
  if (const X509_NAME* subject = X509_REQ_get_subject_name(&request);
      X509_NAME_entry_count(subject) > 0)
    it.CheckSubject(*subject);
  it.CheckKey(*X509_REQ_get_X509_PUBKEY(&request));

  const X509_ALGOR* algorithm = nullptr;
  X509_REQ_get0_signature(&request, nullptr, &algorithm);
  if (it.Require(OBJ_obj2nid(algorithm->algorithm) == NID_ecdsa_with_SHA256, "RFC 8608 2.2.1",
                 "it is signed with ", NameOfObject(algorithm->algorithm),
                 ", not ecdsa-with-SHA256"))
    it.Require(algorithm->parameter == nullptr, "RFC 5758 3.2",
               "its signature algorithm has parameters");
  EVP_PKEY* key = X509_REQ_get0_pubkey(&request);
  it.Require(key != nullptr && X509_REQ_verify(&request, key) == 1, "RFC 2986 3",
             "its signature does not verify");

  for (int i = 0; i < X509_REQ_get_attr_count(&request); ++i) {
    const ASN1_OBJECT* type = X509_ATTRIBUTE_get0_object(X509_REQ_get_attr(&request, i));
    it.Require(OBJ_obj2nid(type) == NID_ext_req, "RFC 6487 6.1.1", "the attribute ",
               NameOfObject(type), " is not allowed");
  }
  const Owned<Extensions, FreeExtensions> extensions(X509_REQ_get_extensions(&request));
  if (it.Require(extensions != nullptr, "RFC 6487 6.1.1", "its extensions cannot be read"))
    CheckRequested(extensions.get(), it);
  return it.result;
}

}  // namespace pathseal::rpki
