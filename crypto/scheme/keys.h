// Public and private keys. Holding one means that it has been checked.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "base/wiping.h"
#include "crypto/base/backend.h"
#include "crypto/base/secret.h"
#include "crypto/curves/curve.h"

namespace pathseal::crypto {

// A subject key identifier: the SHA-1 of the uncompressed point (RFC 6487, section 4.8.2).
using Ski = std::array<uint8_t, 20>;

using Fingerprint = std::array<uint8_t, 32>;

class PublicKey {
 public:
  // Takes a SEC 1 point, compressed or not. Checks range, curve and subgroup.
  static absl::StatusOr<PublicKey> FromSec1(const Curve& curve, ByteView encoded);

  std::string ToSec1() const;  // Uncompressed.
  Ski ComputeSki() const;

  const Curve& curve() const { return *curve_; }
  const Point& point() const { return point_; }

  bool operator==(const PublicKey&) const = default;

  template <class State>
  friend State AbslHashValue(State state, const PublicKey& key) {
    // Keys with the same 128 bits of x can be found, so all of x goes in.
    return State::combine_contiguous(std::move(state), key.point_.x.data(),
                                     (key.curve_->field_bits + 63) / 64);
  }

 private:
  friend class PackedKey;
  friend class PrivateKey;
  PublicKey(const Curve& curve, const Point& point) : curve_(&curve), point_(point) {}

  const Curve* curve_;
  Point point_;
};

// Move-only, and wiped when moved from or destroyed.
class PrivateKey {
 public:
  static PrivateKey Generate(const Curve& curve, Backend backend);
  static std::vector<PrivateKey> GenerateBatch(const Curve& curve, Backend backend, size_t count);

  // Takes a big-endian scalar with any number of leading zeros. Refuses one outside [1, n-1],
  // and on SM2 n - 1 too.
  static absl::StatusOr<PrivateKey> FromBytes(const Curve& curve, Backend backend, ByteView scalar);

  // The scalar, big-endian and as wide as the order. For the key store alone.
  SecretBytes ExportSecret() const;

  // A hash that is the same for one scalar on any curve. It tells no more than the public key does.
  Fingerprint ComputeFingerprint() const;

  const Curve& curve() const { return public_key_.curve(); }
  const PublicKey& public_key() const { return public_key_; }
  const Integer& secret_scalar() const { return *d_; }

 private:
  PrivateKey(const Curve& curve, const Integer& d, const Point& point);
  static std::vector<PrivateKey> FromScalars(const Curve& curve, Backend backend,
                                             std::span<const Integer> scalars);

  Secret<Integer> d_;
  PublicKey public_key_;
};

}  // namespace pathseal::crypto
