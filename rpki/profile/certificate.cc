// The rules for a router certificate.
#include <algorithm>

#include "absl/strings/match.h"
#include "rpki/profile/rules.h"

namespace pathseal::rpki {
namespace {

// Three of them are forbidden by rules of their own.
constexpr int kKnownExtensions[] = {
    NID_basic_constraints, NID_subject_key_identifier, NID_authority_key_identifier,
    NID_key_usage,         NID_ext_key_usage,          NID_crl_distribution_points,
    NID_info_access,       NID_sinfo_access,           NID_certificate_policies,
    NID_sbgp_ipAddrBlock,  NID_sbgp_autonomousSysNum};

bool IsRsyncUri(const GENERAL_NAME* name) {
  return name->type == GEN_URI &&
         absl::StartsWithIgnoreCase(TextOf(name->d.uniformResourceIdentifier), "rsync://");
}

class CertificateInspector : public Inspector {
 public:
  explicit CertificateInspector(X509& certificate)
      : certificate_(certificate), extensions_(X509_get0_extensions(&certificate)) {}

  void CheckFields(absl::Time now) {
    Require(X509_get_version(&certificate_) == X509_VERSION_3, "RFC 6487 4.1",
            "its version is not 3");
    const ASN1_INTEGER* serial = X509_get0_serialNumber(&certificate_);
    Require(ASN1_STRING_type(serial) == V_ASN1_INTEGER &&
                TextOf(serial).find_first_not_of('\0') != std::string_view::npos,
            "RFC 6487 4.2", "its serial number is not positive");
    const X509_ALGOR* algorithm = nullptr;
    X509_get0_signature(nullptr, &algorithm, &certificate_);
    Require(OBJ_obj2nid(algorithm->algorithm) == NID_sha256WithRSAEncryption, "RFC 8608 2",
            "it is signed with ", NameOfObject(algorithm->algorithm),
            ", not sha256WithRSAEncryption");
    Require(X509_ALGOR_cmp(algorithm, X509_get0_tbs_sigalg(&certificate_)) == 0, "RFC 5280 4.1.1.2",
            "it names two signature algorithms");
    CheckIssuer(*X509_get_issuer_name(&certificate_));
    CheckSubject(*X509_get_subject_name(&certificate_));
    const absl::Time start = crypto::StartOf(certificate_), end = crypto::ExpiryOf(certificate_);
    const auto day = [](absl::Time time) {
      return absl::FormatTime("%F", time, absl::UTCTimeZone());
    };
    if (Require(absl::InfinitePast() < start && start <= end, "RFC 6487 4.6",
                "its dates are unreadable or out of order")) {
      Advise(start <= now, "RFC 6487 7.2", "it is not valid until ", day(start));
      Advise(now <= end, "RFC 6487 7.2", "it expired on ", day(end));
    }
    CheckKey(*X509_get_X509_PUBKEY(&certificate_));
    const ASN1_BIT_STRING *issuer_id = nullptr, *subject_id = nullptr;
    X509_get0_uids(&certificate_, &issuer_id, &subject_id);
    Require(issuer_id == nullptr && subject_id == nullptr, "RFC 6487 4",
            "it has a unique identifier");
  }

  void CheckExtensions() {
    CheckAllowed(extensions_, kKnownExtensions, "RFC 6487 4.8");
    Require(!Has(extensions_, NID_basic_constraints), "RFC 8209 3.1.3.1",
            "it has basic constraints");
    Require(!Has(extensions_, NID_sinfo_access), "RFC 8209 3.1.3.3",
            "it has subject information access");
    Require(!Has(extensions_, NID_sbgp_ipAddrBlock), "RFC 8209 3.1.3.4", "it has IP resources");
    CheckIdentifiers();
    CheckUsages();
    CheckPointers();
    CheckPolicy();
    CheckAses();
    const auto constraints =
        Decoded<BASIC_CONSTRAINTS, BASIC_CONSTRAINTS_free>(extensions_, NID_basic_constraints);
    result.is_authority = constraints && constraints->ca != 0 && result.ski.empty() &&
                          !Has(extensions_, NID_ext_key_usage);
  }

 private:
  // An extension that must be there. Null if it is not, or cannot be read.
  template <class T, auto kFree>
  Owned<T, kFree> Needed(int nid, bool is_critical, std::string_view rule, std::string_view name) {
    const int place = X509v3_get_ext_by_NID(extensions_, nid, -1);
    if (!Require(place >= 0, rule, "it lacks the ", name)) return nullptr;
    X509_EXTENSION* extension = X509v3_get_ext(extensions_, place);
    Require((X509_EXTENSION_get_critical(extension) != 0) == is_critical, rule, "the ", name,
            is_critical ? " must" : " must not", " be critical");
    Owned<T, kFree> value(static_cast<T*>(X509V3_EXT_d2i(extension)));
    Require(value != nullptr, rule, "the ", name, " cannot be read");
    return value;
  }

  void CheckIssuer(const X509_NAME& name) {
    const auto count = [&](int nid) {
      int found = 0;
      for (int at = -1; (at = X509_NAME_get_index_by_NID(&name, nid, at)) >= 0;) ++found;
      return found;
    };
    const int serial_numbers = count(NID_serialNumber);
    Require(count(NID_commonName) == 1 && serial_numbers <= 1 &&
                X509_NAME_entry_count(&name) == 1 + serial_numbers,
            "RFC 6487 4.4",
            "the issuer needs one commonName, at most one serialNumber, and nothing else");
  }

  void CheckIdentifiers() {
    if (const auto ski = Needed<ASN1_OCTET_STRING, ASN1_OCTET_STRING_free>(
            NID_subject_key_identifier, false, "RFC 6487 4.8.2", "subject key identifier"))
      Require(result.ski.empty() || TextOf(ski.get()) == result.ski, "RFC 6487 4.8.2",
              "the subject key identifier is not the SHA-1 of the key");
    if (const auto aki = Needed<AUTHORITY_KEYID, AUTHORITY_KEYID_free>(
            NID_authority_key_identifier, false, "RFC 6487 4.8.3", "authority key identifier")) {
      Require(aki->keyid != nullptr && TextOf(aki->keyid).size() == sizeof(crypto::Ski) &&
                  aki->issuer == nullptr && aki->serial == nullptr,
              "RFC 6487 4.8.3", "the authority key identifier must be a key's SHA-1, and no more");
    }
  }

  void CheckUsages() {
    if (const auto usage = Needed<ASN1_BIT_STRING, ASN1_BIT_STRING_free>(
            NID_key_usage, true, "RFC 6487 4.8.4", "key usage"))
      Require(TextOf(usage.get()) == "\x80", "RFC 6487 4.8.4",
              "the key usage must be digitalSignature alone");
    if (const auto usages = Needed<EXTENDED_KEY_USAGE, EXTENDED_KEY_USAGE_free>(
            NID_ext_key_usage, false, "RFC 8209 3.1.3.2", "extended key usage"))
      CheckRouterUsage(*usages, "RFC 8209 3.1.3.2");
  }

  void CheckPointers() {
    if (const auto points = Needed<CRL_DIST_POINTS, CRL_DIST_POINTS_free>(
            NID_crl_distribution_points, false, "RFC 6487 4.8.6", "CRL distribution point")) {
      const DIST_POINT* point =
          sk_DIST_POINT_num(points.get()) == 1 ? sk_DIST_POINT_value(points.get(), 0) : nullptr;
      const bool is_plain = point != nullptr && point->reasons == nullptr &&
                            point->CRLissuer == nullptr && point->distpoint != nullptr &&
                            point->distpoint->type == 0;
      const GENERAL_NAMES* names = is_plain ? point->distpoint->name.fullname : nullptr;
      bool has_rsync = false;
      for (int i = 0; i < sk_GENERAL_NAME_num(names); ++i)
        has_rsync |= IsRsyncUri(sk_GENERAL_NAME_value(names, i));
      Require(has_rsync, "RFC 6487 4.8.6",
              "it needs one CRL distribution point, with an rsync URI and no reasons or issuer");
    }
    if (const auto access = Needed<AUTHORITY_INFO_ACCESS, AUTHORITY_INFO_ACCESS_free>(
            NID_info_access, false, "RFC 6487 4.8.7", "authority information access")) {
      bool has_rsync = false;
      for (int i = 0; i < sk_ACCESS_DESCRIPTION_num(access.get()); ++i) {
        const ACCESS_DESCRIPTION* each = sk_ACCESS_DESCRIPTION_value(access.get(), i);
        has_rsync |= OBJ_obj2nid(each->method) == NID_ad_ca_issuers && IsRsyncUri(each->location);
      }
      Require(has_rsync, "RFC 6487 4.8.7",
              "the authority information access has no rsync URI for caIssuers");
    }
  }

  void CheckPolicy() {
    const auto policies = Needed<CERTIFICATEPOLICIES, CERTIFICATEPOLICIES_free>(
        NID_certificate_policies, true, "RFC 6487 4.8.9", "certificate policy");
    if (!policies) return;
    Require(
        sk_POLICYINFO_num(policies.get()) == 1 &&
            OBJ_obj2nid(sk_POLICYINFO_value(policies.get(), 0)->policyid) == NID_ipAddr_asNumber,
        "RFC 6487 4.8.9", "its one policy must be the RPKI's, 1.3.6.1.5.5.7.14.2");
  }

  void CheckAses() {
    const auto ases = Needed<ASIdentifiers, ASIdentifiers_free>(
        NID_sbgp_autonomousSysNum, true, "RFC 8209 3.1.3.5", "list of AS resources");
    if (!ases) return;
    Require(ases->rdi == nullptr, "RFC 6487 4.8.11", "it has routing domain identifiers");
    if (!Require(X509v3_asid_inherits(ases.get()) == 0, "RFC 8209 3.1.3.5",
                 "it inherits its AS numbers"))
      return;
    const absl::Status listed = crypto::AsRangesOf(certificate_).status();
    if (Require(listed.ok(), "RFC 8209 3.1.3.5", listed.message()))
      Require(X509v3_asid_is_canonical(ases.get()) != 0, "RFC 3779 3.2.3.4",
              "its AS numbers are not sorted and merged");
  }

  X509& certificate_;
  const Extensions* const extensions_;
};

}  // namespace

Inspection InspectCertificate(X509& certificate, absl::Time now) {
  CertificateInspector inspector(certificate);
  inspector.CheckFields(now);
  inspector.CheckExtensions();
  return inspector.result;
}

}  // namespace pathseal::rpki
