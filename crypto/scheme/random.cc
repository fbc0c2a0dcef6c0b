#include "crypto/scheme/random.h"

#include <sys/random.h>
#include <unistd.h>
#include <x86intrin.h>

#include <algorithm>
#include <cerrno>

#include "base/wiping.h"
#include "crypto/scheme/internal.h"

namespace pathseal::crypto {
namespace {

// Intel's guide takes ten failures in a row for a broken CPU. That gives zero here.
[[gnu::target("rdrnd")]] uint64_t CpuRandom() {
  unsigned long long value = 0;
  for (int tries = 0; tries < 10; ++tries) {
    if (_rdrand64_step(&value) == 1) break;
  }
  return value;
}

}  // namespace

// Some AMD CPUs report success, and give the same number every time.
bool CpuHasRandom() {
  static const bool works = [] {
    if (!__builtin_cpu_supports("rdrnd")) return false;
    const uint64_t first = CpuRandom();
    return CpuRandom() != first;
  }();
  return works;
}

Entropy DrawEntropy() {
  Entropy entropy;
  // Up to 256 bytes always come whole.
  Require(TEMP_FAILURE_RETRY(getrandom(&entropy->kernel, sizeof entropy->kernel, 0)) ==
              sizeof entropy->kernel,
          "the kernel gave no random bytes");
  if (CpuHasRandom()) std::ranges::generate(entropy->cpu, CpuRandom);
  entropy->cycles = __rdtsc();
  MarkSecret(&*entropy, sizeof *entropy);
  return entropy;
}

ScalarStream::ScalarStream(const Entropy& entropy, ByteView secret, ByteView label) {
  *key_ = ComputeDigest(Hash::kSha256, {BytesOf(*entropy), secret, label});
}

Integer ScalarStream::Next(const Integer& limit, ByteView input) {
  constexpr size_t kBlock = 32;
  const size_t bits = BitLengthVartime(limit);
  std::array<uint8_t, kMaxBytes + kBlock> blocks;
  while (true) {
    for (size_t at = 0; 8 * at < bits; at += kBlock, ++counter_) {
      const Digest block = ComputeDigest(Hash::kSha256, {key_->view(), BytesOf(counter_), input});
      std::copy_n(block.bytes.begin(), kBlock, &blocks[at]);
    }
    const Integer candidate = LeadingBits(blocks, bits);
    // Safe to reveal: a refused candidate says nothing about the others.
    if (Declassify(IsInRange(candidate, limit)) != 0) return candidate;
  }
}

SecretVector<Integer> RandomScalars(const Integer& limit, size_t count) {
  ScalarStream stream(DrawEntropy());
  SecretVector<Integer> scalars(count);
  for (Integer& scalar : scalars) scalar = stream.Next(limit);
  return scalars;
}

}  // namespace pathseal::crypto
