#include "client/cli/router_key_file.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "crypto/encoding/public_key.h"

namespace pathseal::cli {

void ValidatorJson::Add(uint32_t asn, const crypto::PublicKey& key) {
  text_ += text_.back() == '[' ? "\n  " : ",\n  ";
  absl::StrAppendFormat(&text_, R"({"asn": %u, "ski": "%s", "pubkey": "%s"})", asn,
                        absl::AsciiStrToUpper(absl::BytesToHexString(AsString(key.ComputeSki()))),
                        absl::Base64Escape(crypto::EncodeSpki(key)));
}

std::string ValidatorJson::Finish() && { return std::move(text_) + "\n]}\n"; }

std::string SlurmAssertions(uint32_t asn, std::span<const crypto::PublicKey> keys) {
  const auto write = [asn](std::string* out, const crypto::PublicKey& key) {
    absl::StrAppendFormat(out, R"(
      {
        "asn": %u,
        "SKI": "%s",
        "routerPublicKey": "%s"
      })",
                          asn, absl::WebSafeBase64Escape(AsString(key.ComputeSki())),
                          absl::WebSafeBase64Escape(crypto::EncodeSpki(key)));
  };
  return absl::StrFormat(R"({
  "slurmVersion": 1,
  "validationOutputFilters": {"prefixFilters": [], "bgpsecFilters": []},
  "locallyAddedAssertions": {
    "prefixAssertions": [],
    "bgpsecAssertions": [%s
    ]
  }
}
)",
                         absl::StrJoin(keys, ",", write));
}

}  // namespace pathseal::cli
