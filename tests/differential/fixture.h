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

  // Scalars at the ends of the range and where they are folded, and with zero or extreme digits.
  std::vector<Big> EdgeScalars() const {
    const Big& n = oracle_.n();
    std::vector<Big> scalars;
    for (const int small : {1, 2, 3, 15, 16, 17, 31, 32, 33, 63, 64, 65}) {
      scalars.insert(scalars.end(), {small, n - small, (n >> 1) + small, (n >> 1) + 1 - small});
    }
    for (size_t bit = curve_.order_bits - 1; bit > 8;
         bit -= bit + 10 > curve_.order_bits ? 1 : 13) {
      const Big power = Big(1) << bit;
      scalars.insert(scalars.end(), {power, power - 1, n - power});
      if (bit < 22) break;
    }
    return scalars;
  }

  const Curve& curve_ = GetParam()->curve;
  const Backend backend_ = GetParam()->backend;
  Oracle oracle_{curve_.name};
};

inline auto AllSubjects() {
  std::vector<const Subject*> all;
  for (const Subject& subject : Subjects()) all.push_back(&subject);
  return testing::ValuesIn(all);
}

inline std::string SubjectName(const testing::TestParamInfo<const Subject*>& info) {
  return info.param->name;
}

}  // namespace pathseal::crypto
