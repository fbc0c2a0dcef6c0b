#include "crypto/scheme/random.h"

#include <openssl/evp.h>
#include <openssl/rand.h>

#include "crypto/scheme/internal.h"

namespace pathseal::crypto {

// Each thread's generator reseeds from the primary one when it finds that that has.
void Reseed() {
  Require(EVP_RAND_reseed(RAND_get0_primary(nullptr), /*prediction_resistance=*/1, nullptr, 0,
                          nullptr, 0) == 1,
          "the random generator could not be reseeded");
}

void FillWithSecretBytes(std::span<uint8_t> out) {
  Require(RAND_priv_bytes_ex(nullptr, out.data(), out.size(), 0) == 1,
          "the random generator failed");
  MarkSecret(out.data(), out.size());
}

SecretVector<Integer> RandomScalars(const Curve& curve, size_t count) {
  const size_t width = curve.order_bytes();
  SecretVector<Integer> scalars;
  scalars.reserve(count);
  while (scalars.size() < count) {
    SecretBytes bytes((count - scalars.size()) * width);
    FillWithSecretBytes(bytes);
    for (size_t at = 0; at < bytes.size(); at += width) {
      scalars.push_back(LeadingBits(curve, ByteView(bytes).subspan(at, width)));
      // Safe to reveal: a refused candidate says nothing about the others.
      if (Declassify(IsScalar(curve, scalars.back())) == 0) scalars.pop_back();
    }
  }
  return scalars;
}

}  // namespace pathseal::crypto
