#include "crypto/scheme/random.h"

#include <openssl/evp.h>
#include <openssl/rand.h>
#include <x86intrin.h>

#include <array>
#include <chrono>

#include "crypto/scheme/internal.h"

namespace pathseal::crypto {
namespace {

// Zero if the CPU has none to give.
[[gnu::target("rdrnd")]] uint64_t CpuRandom() {
  unsigned long long value = 0;
  if (__builtin_cpu_supports("rdrnd")) _rdrand64_step(&value);
  return value;
}

}  // namespace

// Each thread's generator reseeds from the primary one when it finds that that has.
void Reseed() {
  // Without a generation ID, the kernel's generator may have been cloned too.
  const std::array<uint64_t, 4> own = {
      __rdtsc(), static_cast<uint64_t>(std::chrono::system_clock::now().time_since_epoch().count()),
      CpuRandom(), CpuRandom()};
  Require(EVP_RAND_reseed(RAND_get0_primary(nullptr), /*prediction_resistance=*/1, nullptr, 0,
                          reinterpret_cast<const uint8_t*>(own.data()), sizeof own) == 1,
          "the random generator could not be reseeded");
}

void FillWithSecretBytes(std::span<uint8_t> out) {
  Require(RAND_priv_bytes_ex(nullptr, out.data(), out.size(), 0) == 1,
          "the random generator failed");
  MarkSecret(out.data(), out.size());
}

SecretVector<Integer> RandomScalars(const Integer& limit, size_t count) {
  const size_t bits = BitLengthVartime(limit), width = (bits + 7) / 8;
  SecretVector<Integer> scalars;
  scalars.reserve(count);
  while (scalars.size() < count) {
    SecretBytes bytes((count - scalars.size()) * width);
    FillWithSecretBytes(bytes);
    for (size_t at = 0; at < bytes.size(); at += width) {
      scalars.push_back(LeadingBits(ByteView(bytes).subspan(at, width), bits));
      // Safe to reveal: a refused candidate says nothing about the others.
      if (Declassify(IsInRange(scalars.back(), limit)) == 0) scalars.pop_back();
    }
  }
  return scalars;
}

}  // namespace pathseal::crypto
