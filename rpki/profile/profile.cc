#include "rpki/profile/profile.h"

#include <openssl/err.h>

#include "absl/cleanup/cleanup.h"
#include "base/status.h"
#include "crypto/encoding/pem.h"
#include "rpki/profile/rules.h"

namespace pathseal::rpki {
namespace {

// Inspects the certificate or request that `der` starts with, and takes it off. False if none does.
bool InspectNext(ByteView& der, absl::Time now, std::vector<Inspection>& out) {
  const auto size = static_cast<long>(der.size());
  const uint8_t* end = der.data();
  if (const Owned<X509, X509_free> certificate{d2i_X509(nullptr, &end, size)}) {
    out.push_back(InspectCertificate(*certificate, now));
  } else if (const Owned<X509_REQ, X509_REQ_free> request{
                 d2i_X509_REQ(nullptr, &(end = der.data()), size)}) {
    out.push_back(InspectRequest(*request));
  } else {
    return false;
  }
  der = der.subspan(end - der.data());
  return true;
}

}  // namespace

absl::StatusOr<std::vector<Inspection>> Inspect(ByteView file, absl::Time now) {
  const absl::Cleanup forget_errors = ERR_clear_error;
  std::vector<Inspection> all;
  while (InspectNext(file, now, all)) {
  }
  if (!all.empty()) {
    if (!file.empty())
      all.back().findings.emplace_back(true, "RFC 5280 4.1",
                                       absl::StrCat("stray bytes follow its end: ", file.size()));
    return all;
  }
  ASSIGN_OR_RETURN(const std::vector<crypto::PemBlock> blocks, crypto::ParsePem(file));
  for (const crypto::PemBlock& block : blocks) {
    if (!block.label.ends_with("CERTIFICATE") && !block.label.ends_with("CERTIFICATE REQUEST"))
      continue;
    if (ByteView der = block.der; !InspectNext(der, now, all))
      return BadInput("a certificate or request is damaged");
  }
  if (all.empty())
    return absl::UnimplementedError("it holds no whole certificate or request, in DER or PEM");
  return all;
}

}  // namespace pathseal::rpki
