// Runs a test on every curve and back end, with OpenSSL at its side.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "crypto/scheme/keys.h"
#include "tests/differential/oracle.h"
#include "tests/support/subjects.h"

namespace pathseal::crypto {

// Two full vectors and a tail.
inline constexpr size_t kLargestBatch = 17;

inline Integer ToInteger(const Big& value) {
  return FromBigEndian(AsBytes(value.ToBytes(kMaxBytes)));
}

inline Big ToBig(const Integer& value) {
  std::array<uint8_t, kMaxBytes> bytes;
  ToBigEndian(value, bytes);
  return Big::FromBytes(AsString(bytes));
}

class Differential : public testing::TestWithParam<const Subject*> {
 protected:
  void SetUp() override {
    if (!CpuSupports(backend_)) GTEST_SKIP() << "this CPU lacks " << BackendNeeds(backend_);
  }

  std::string ScalarBytes(const Big& scalar) const { return scalar.ToBytes(curve_.order_bytes()); }
  PrivateKey Private(const Big& d) const {
    return PrivateKey::FromBytes(curve_, backend_, AsBytes(ScalarBytes(d))).value();
  }
  PublicKey Public(const std::string& point) const {
    return PublicKey::FromSec1(curve_, AsBytes(point)).value();
  }

  // From 16 to 72 bytes as i grows, which is shorter and longer than every order. SM2 has one size.
  std::string RandomDigest(size_t i) { return oracle_.RandomBytes(is_sm2_ ? 32 : 16 + 7 * i / 2); }

  // Scalars at the ends of the range and where they are folded, and with zero or extreme digits.
  std::vector<Big> EdgeScalars() const {
    std::vector<Big> scalars;
    for (const int small : {1, 2, 3, 15, 16, 17, 31, 32, 33, 63, 64, 65}) {
      scalars.insert(scalars.end(), {small, n_ - small, (n_ >> 1) + small, (n_ >> 1) + 1 - small});
    }
    const size_t stride = curve_.order_bits > 256 ? 31 : 13;
    for (size_t bit = curve_.order_bits - 1; bit > 8 + stride;
         bit -= bit + 10 > curve_.order_bits ? 1 : stride) {
      const Big power = Big(1) << bit;
      scalars.insert(scalars.end(), {power, power - 1, n_ - power});
    }
    if (curve_.parts == 2) AddEdgesOfTheSplit(scalars);
    AddThoseThatEndInADoubling(scalars);
    return scalars;
  }

  const Curve& curve_ = GetParam()->curve;
  const Backend backend_ = GetParam()->backend;
  const bool is_sm2_ = curve_.scheme == Scheme::kSm2;
  Oracle oracle_{curve_.name, Oracle::kRemember};
  const Big n_ = oracle_.n();
  const Big glv_a_ = ToBig(GetParam()->glv.a), glv_b_ = ToBig(GetParam()->glv.b);
  const Big lambda_ = curve_.parts == 2 ? (0 - glv_a_) * Inverse(glv_b_, n_) % n_ : 0;

 private:
  // In MulBase, the last row's term equals the sum of the others if k is twice that term modulo n.
  void AddThoseThatEndInADoubling(std::vector<Big>& scalars) const {
    for (const size_t window : {6, 7}) {
      const size_t shift = (curve_.order_bits - 1) / window * window;
      for (int digit = 1; digit < 1 << window; digit += 2) {
        const Big k = (Big(2 * digit) << shift) % n_;
        if (k % 2 == 1 && k >> (shift + 1) == digit / 2) scalars.insert(scalars.end(), {k, n_ - k});
      }
    }
  }

  // Parts that are zero or equal, and those on either side of each corner and edge of their range.
  void AddEdgesOfTheSplit(std::vector<Big>& scalars) const {
    const auto add = [&](const Big& k0, const Big& k1) {
      if (const Big k = (k0 + k1 * lambda_) % n_; !(k == 0)) scalars.push_back(k);
    };
    for (const int i : {-1, 0, 1}) {
      for (const int j : {-1, 0, 1}) {
        for (const int size : {1, 16, 32}) add(i * size, j * size);
        for (const Big& off : {Big(0), Big(1), glv_a_ >> 28, 0 - (glv_a_ >> 28)})
          add(((glv_a_ * i + glv_b_ * j) >> 1) + off, (glv_b_ * i + (glv_b_ - glv_a_) * j) >> 1);
      }
    }
  }
};

inline auto SubjectsWhere(bool (*wanted)(const Curve&)) {
  std::vector<const Subject*> all;
  for (const Subject& subject : Subjects()) {
    if (wanted(subject.curve)) all.push_back(&subject);
  }
  return testing::ValuesIn(all);
}

inline auto AllSubjects() {
  return SubjectsWhere([](const Curve&) { return true; });
}

inline std::string SubjectName(const testing::TestParamInfo<const Subject*>& info) {
  return info.param->name;
}

}  // namespace pathseal::crypto
