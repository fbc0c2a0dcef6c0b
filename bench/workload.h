// The inputs that Pathseal and its peers are all measured on.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "crypto/scheme/hash.h"
#include "crypto/scheme/keys.h"
#include "crypto/scheme/signature.h"

namespace pathseal::bench {

inline constexpr size_t kBatch = 256;  // One slice of the engine's.
inline constexpr size_t kSamples = 16 * kBatch;

inline constexpr std::string_view kSm2Id = "1234567812345678";

// Sample i is a short message signed by key i modulo the number of keys.
struct Workload {
  // Made on first use.
  static const Workload& Of(const crypto::Curve& curve, size_t key_count = kSamples);

  Workload(const crypto::Curve& curve, size_t key_count);

  const crypto::PrivateKey& key_of(size_t sample) const { return keys[sample % keys.size()]; }
  crypto::Signature parsed(size_t sample) const;

  const crypto::Curve& curve;
  std::vector<crypto::PrivateKey> keys;
  std::vector<std::string> messages;
  std::vector<crypto::Digest> digests;
  std::vector<crypto::EncodedSignature> signatures;  // DER.
};

}  // namespace pathseal::bench
