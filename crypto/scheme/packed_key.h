// A public key of P-256 in 64 bytes. A PublicKey has room for any curve, and takes 152.
#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <cstdint>

#include "absl/log/check.h"
#include "crypto/curves/registry.h"
#include "crypto/scheme/keys.h"

namespace pathseal::crypto {

// It comes only from a PublicKey, so it has been checked too.
class PackedKey {
 public:
  explicit PackedKey(const PublicKey& key) {
    CHECK(&key.curve() == &P256());
    std::copy_n(key.point().x.begin(), x_.size(), x_.begin());
    std::copy_n(key.point().y.begin(), y_.size(), y_.begin());
  }

  PublicKey Unpack() const {
    Point point{};
    std::ranges::copy(x_, point.x.begin());
    std::ranges::copy(y_, point.y.begin());
    return {P256(), point};
  }

  // These two tell keys apart, as in a compressed point.
  const std::array<uint64_t, 4>& x() const { return x_; }
  bool y_bit() const { return y_[0] % 2 != 0; }

  auto operator<=>(const PackedKey&) const = default;

 private:
  std::array<uint64_t, 4> x_, y_;
};

}  // namespace pathseal::crypto
