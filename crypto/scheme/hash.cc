#include "crypto/scheme/hash.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include <algorithm>
#include <memory>

#include "crypto/scheme/internal.h"

namespace pathseal::crypto {
namespace {

using Parts = std::initializer_list<ByteView>;

// The EVP functions allocate and look up a provider, which costs as much as a short hash.
template <class State, auto kInit, auto kUpdate, auto kFinal>
void Sha(Parts parts, uint8_t* out) {
  State state;
  kInit(&state);
  for (const ByteView part : parts) kUpdate(&state, part.data(), part.size());
  kFinal(out, &state);
}

void Sm3(Parts parts, uint8_t* out) {
  static const EVP_MD* const sm3 = EVP_MD_fetch(nullptr, "SM3", nullptr);
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> state(EVP_MD_CTX_new(),
                                                                      EVP_MD_CTX_free);
  bool ok = state != nullptr && EVP_DigestInit_ex(state.get(), sm3, nullptr) == 1;
  for (const ByteView part : parts)
    ok = ok && EVP_DigestUpdate(state.get(), part.data(), part.size()) == 1;
  Require(ok && EVP_DigestFinal_ex(state.get(), out, nullptr) == 1,
          "OpenSSL could not compute SM3");
}

struct Algorithm {
  std::string_view name;
  size_t digest_size, block_size;
  void (*compute)(Parts parts, uint8_t* out);
};

const Algorithm& AlgorithmOf(Hash hash) {
  // In the enum's order.
  static constexpr Algorithm kAlgorithms[] = {
      {"SHA-1", 20, 64, Sha<SHA_CTX, SHA1_Init, SHA1_Update, SHA1_Final>},
      {"SHA-224", 28, 64, Sha<SHA256_CTX, SHA224_Init, SHA224_Update, SHA224_Final>},
      {"SHA-256", 32, 64, Sha<SHA256_CTX, SHA256_Init, SHA256_Update, SHA256_Final>},
      {"SHA-384", 48, 128, Sha<SHA512_CTX, SHA384_Init, SHA384_Update, SHA384_Final>},
      {"SHA-512", 64, 128, Sha<SHA512_CTX, SHA512_Init, SHA512_Update, SHA512_Final>},
      {"SM3", 32, 64, Sm3},
  };
  return kAlgorithms[static_cast<size_t>(hash)];
}

}  // namespace

std::string_view HashName(Hash hash) { return AlgorithmOf(hash).name; }

size_t DigestSize(Hash hash) { return AlgorithmOf(hash).digest_size; }

Hash DefaultHash(const Curve& curve) {
  if (curve.scheme == Scheme::kSm2) return Hash::kSm3;
  if (curve.field_bits > 409) return Hash::kSha512;
  return curve.field_bits > 283 ? Hash::kSha384 : Hash::kSha256;
}

Digest ComputeDigest(Hash hash, Parts parts) {
  Digest digest;
  digest.size = DigestSize(hash);
  AlgorithmOf(hash).compute(parts, digest.bytes.data());
  return digest;
}

// OpenSSL's own is slow to take a new key, and its threads contend as they do.
Digest ComputeHmac(Hash hash, ByteView key, ByteView message) {
  std::array<uint8_t, 128> buffer{};
  const std::span pad(buffer.data(), AlgorithmOf(hash).block_size);
  Require(key.size() <= pad.size(), "an HMAC key must fit a block");
  std::ranges::copy(key, pad.begin());
  for (uint8_t& byte : pad) byte ^= 0x36;
  const Digest inner = ComputeDigest(hash, {pad, message});
  for (uint8_t& byte : pad) byte ^= 0x36 ^ 0x5c;
  return ComputeDigest(hash, {pad, inner.view()});
}

}  // namespace pathseal::crypto
