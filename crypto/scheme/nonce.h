// The one-time secret of a signature, with all the work that needs no message done.
#pragma once

#include <span>
#include <utility>

#include "base/bytes.h"
#include "crypto/base/backend.h"
#include "crypto/base/secret.h"
#include "crypto/curves/curve.h"
#include "crypto/scheme/hash.h"
#include "crypto/scheme/keys.h"
#include "crypto/scheme/random.h"

namespace pathseal::crypto {

// Holds (1/k, r), or for SM2 (k, x). Two signatures from one nonce reveal the private key, so it
// cannot be copied, and moving or signing leaves it wiped and spent. Zeroed memory is a spent nonce
// too.
class Nonce {
 public:
  Nonce() = default;  // Spent.
  Nonce(Nonce&& other) noexcept
      : curve_(std::exchange(other.curve_, nullptr)), values_(std::move(other.values_)) {}
  Nonce& operator=(Nonce&& other) noexcept {
    if (this != &other) {
      curve_ = std::exchange(other.curve_, nullptr);
      values_ = std::move(other.values_);
    }
    return *this;
  }

  bool spent() const { return curve_ == nullptr; }

 private:
  friend class NonceAccess;

  const Curve* curve_ = nullptr;
  Secret<NonceValues> values_;
};

// In all three, a batch shares its inversions: prefer 64 or more.

// For any key and digest. So a copy of the process that holds them would use them again.
void MakeRandomNonces(const Curve& curve, Backend backend, std::span<Nonce> out);

// out[i] may sign digests[i] with `key`, and nothing else. It is a hash of the key, the curve, the
// digest and `entropy`, so even entropy that repeats gives no two messages one nonce.
void MakeHedgedNonces(const PrivateKey& key, Backend backend, std::span<const ByteView> digests,
                      std::span<Nonce> out, const Entropy& entropy = DrawEntropy());

// Likewise, by RFC 6979. A faulty signature beside the right one reveals the key: verify each.
void MakeDeterministicNonces(const PrivateKey& key, Backend backend, Hash hash,
                             std::span<const ByteView> digests, std::span<Nonce> out);

}  // namespace pathseal::crypto
