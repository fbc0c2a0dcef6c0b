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

// Fills `out` from the system's generator. A batch shares its inversions: prefer 64 or more.
void MakeRandomNonces(const Curve& curve, Backend backend, std::span<Nonce> out);

enum class Derivation {
  kDeterministic,  // RFC 6979.
  kHedged,         // The same, with fresh randomness as the extra input of its section 3.6.
};

// out[i] may sign digests[i] with `key`, and nothing else.
void DeriveNonces(const PrivateKey& key, Backend backend, Derivation derivation, Hash hash,
                  std::span<const ByteView> digests, std::span<Nonce> out);

}  // namespace pathseal::crypto
