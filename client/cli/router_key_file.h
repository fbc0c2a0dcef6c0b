// Router keys in the files that validators and pathseald read.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "crypto/scheme/keys.h"

namespace pathseal::cli {

// rpki-client's JSON, for --router-keys, with a key on each line.
class ValidatorJson {
 public:
  void Add(uint32_t asn, const crypto::PublicKey& key);
  std::string Finish() &&;

 private:
  std::string text_ = R"({"roas": [], "bgpsec_keys": [)";
};

// A whole SLURM file (RFC 8416) that asserts these keys.
std::string SlurmAssertions(uint32_t asn, std::span<const crypto::PublicKey> keys);

}  // namespace pathseal::cli
