// The inputs that Pathseal and its peers are all measured on.
#pragma once

#include <cstddef>
#include <vector>

#include "crypto/scheme/hash.h"
#include "crypto/scheme/keys.h"
#include "crypto/scheme/signature.h"

namespace pathseal::bench {

inline constexpr size_t kBatch = 256;  // One slice of the engine's.
inline constexpr size_t kSamples = 16 * kBatch;

// Sample i is a SHA-256 digest signed by key i modulo the number of keys.
struct Workload {
  // Made on first use.
  static const Workload& Of(const crypto::Curve& curve, size_t key_count = kSamples);

  Workload(const crypto::Curve& curve, size_t key_count);

  const crypto::PrivateKey& key_of(size_t sample) const { return keys[sample % keys.size()]; }
  crypto::Signature parsed(size_t sample) const;

  const crypto::Curve& curve;
  std::vector<crypto::PrivateKey> keys;
  std::vector<crypto::Digest> digests;
  std::vector<crypto::EncodedSignature> signatures;  // DER.
};

}  // namespace pathseal::bench
