// The randomness behind every key and nonce. No generator's state outlives a call, since a cloned
// machine would repeat it.
#pragma once

#include <array>
#include <cstdint>

#include "base/bytes.h"
#include "base/wiping.h"
#include "crypto/base/integer.h"
#include "crypto/base/secret.h"
#include "crypto/scheme/hash.h"

namespace pathseal::crypto {

// Whether the CPU has RDRAND, and it works. Without it, clones differ only if their kernel reseeds.
bool CpuHasRandom();

struct EntropySources {
  std::array<uint64_t, 4> kernel;  // From getrandom.
  std::array<uint64_t, 4> cpu;     // From RDRAND; zeros without it.
  uint64_t cycles;                 // No secret, but it seldom agrees between clones.
};
using Entropy = Secret<EntropySources>;

Entropy DrawEntropy();

// Secret scalars from one draw. With the key K = SHA-256(entropy || secret || label), its blocks
// are SHA-256(K || counter || input). It leaves traces on the stack, for the caller to wipe.
class ScalarStream {
 public:
  explicit ScalarStream(const Entropy& entropy, ByteView secret = {}, ByteView label = {});

  // Uniform in [1, limit-1]. All inputs of a stream must have one length.
  Integer Next(const Integer& limit, ByteView input = {});

 private:
  Secret<Digest> key_;
  uint64_t counter_ = 0;
};

// Fresh, and uniform in [1, limit-1].
SecretVector<Integer> RandomScalars(const Integer& limit, size_t count);

}  // namespace pathseal::crypto
