// Message digests, from OpenSSL.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "base/bytes.h"
#include "crypto/curves/curve.h"

namespace pathseal::crypto {

enum class Hash { kSha1, kSha224, kSha256, kSha384, kSha512, kSm3 };

struct Digest {
  std::array<uint8_t, 64> bytes;
  size_t size;

  ByteView view() const { return {bytes.data(), size}; }
};

// As standards print it, such as "SHA-256".
std::string_view HashName(Hash hash);
size_t DigestSize(Hash hash);

// SHA-256; SHA-384 above 283 bits; SHA-512 above 409; SM3 on SM2.
Hash DefaultHash(const Curve& curve);

// Hashes the concatenation of `parts`.
Digest ComputeDigest(Hash hash, std::initializer_list<ByteView> parts);

// RFC 2104. It leaves traces of the key on the stack, for the caller to wipe.
Digest ComputeHmac(Hash hash, ByteView key, ByteView message);

}  // namespace pathseal::crypto
