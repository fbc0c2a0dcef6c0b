#include "rpki/files/certificate.h"

#include <openssl/err.h>
#include <openssl/x509.h>
#include <openssl/x509v3.h>

#include <string>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "crypto/encoding/public_key.h"
#include "crypto/encoding/x509.h"

namespace pathseal::rpki {
namespace {

using crypto::AsRange, crypto::AsRangesOf, crypto::ExpiryOf, crypto::ForEachCertificate,
    crypto::NameOf, crypto::SpkiOf, crypto::StartOf;

// From the extension, or else from the key.
std::string SkiOf(X509& certificate, std::string_view spki) {
  if (const ASN1_OCTET_STRING* ski = X509_get0_subject_key_id(&certificate)) {
    return std::string(
        AsString({ASN1_STRING_get0_data(ski), static_cast<size_t>(ASN1_STRING_length(ski))}));
  }
  const absl::StatusOr<crypto::PublicKey> key = crypto::ParseSpki(AsBytes(spki));
  return key.ok() ? std::string(AsString(key->ComputeSki())) : "";
}

absl::Status AddCertificate(X509& certificate, KeyList& list) {
  const std::string spki = SpkiOf(certificate);
  const absl::StatusOr<RouterKey> key =
      RouterKey::Create(/*asn=*/0, AsBytes(SkiOf(certificate, spki)), AsBytes(spki));
  const absl::StatusOr<std::vector<AsRange>> ranges = AsRangesOf(certificate);
  if (!key.ok() || !ranges.ok()) {
    list.Skip(NameOf(certificate), (key.ok() ? ranges.status() : key.status()).message());
    return absl::OkStatus();
  }
  uint64_t count = 0;
  for (const AsRange& range : *ranges) count += range.last - range.first + 1;
  if (count > kMaxAsesPerCertificate) {
    return absl::InvalidArgumentError(
        absl::StrCat(NameOf(certificate), " covers ", count, " ASes; the limit is 65,536"));
  }
  RETURN_IF_ERROR(list.CheckRoom(count));
  ListedKey listed = {*key, ExpiryOf(certificate), StartOf(certificate)};
  for (const AsRange& range : *ranges) {
    for (uint64_t asn = range.first; asn <= range.last; ++asn) {
      listed.key.asn = asn;
      list.keys.push_back(listed);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ParseCertificates(ByteView file, KeyList& list,
                               const std::optional<Listing>& listing) {
  const absl::Cleanup forget_errors = ERR_clear_error;
  const size_t before = list.keys.size();
  absl::Status status = ForEachCertificate(file, [&](X509& certificate) {
    if (!listing) return AddCertificate(certificate, list);
    list.Add(listing->asn, listing->ski, AsBytes(SpkiOf(certificate)), ExpiryOf(certificate),
             StartOf(certificate));
    return absl::OkStatus();
  });
  if (!status.ok()) list.keys.erase(list.keys.begin() + before, list.keys.end());
  return status;
}

}  // namespace pathseal::rpki
