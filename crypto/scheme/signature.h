// The two encodings of a signature.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "base/bytes.h"
#include "crypto/base/integer.h"
#include "crypto/curves/curve.h"

namespace pathseal::crypto {

enum class SignatureEncoding {
  kDer,    // Strict: one encoding per (r, s).
  kP1363,  // r || s, each as wide as the order.
};

struct Signature {
  Integer r, s;
};

struct EncodedSignature {
  std::array<uint8_t, 2 * kMaxBytes + 9> bytes;
  uint8_t size;

  ByteView view() const { return {bytes.data(), size}; }
};

size_t MaxSignatureSize(const Curve& curve, SignatureEncoding encoding);

EncodedSignature EncodeSignature(const Curve& curve, const Signature& signature,
                                 SignatureEncoding encoding);

// Empty unless the encoding is strict and both r and s lie in [1, n-1].
std::optional<Signature> ParseSignature(const Curve& curve, ByteView bytes,
                                        SignatureEncoding encoding);

// Why ParseSignature refuses `bytes`, with the likely cause where one shows.
std::string ExplainMalformedSignature(const Curve& curve, ByteView bytes,
                                      SignatureEncoding encoding);

// Whether s > n/2.
bool HasHighS(const Curve& curve, const Signature& signature);

}  // namespace pathseal::crypto
