// What only binary curves have: a cofactor, and a sum that two threads can share.
#include <set>

#include "crypto/scheme/ecdh.h"
#include "tests/differential/verification.h"

namespace pathseal::crypto {
namespace {

class Binary : public VerificationFixture {
 protected:
  void ExpectOutside(const std::string& point) const {
    const Point raw = {ToInteger(Oracle::XOf(point)),
                       FromBigEndian(AsBytes(point).last(curve_.field_bytes()))};
    EXPECT_EQ(curve_.kernels(backend_).membership_vartime(raw), Membership::kOutsideSubgroup);
    for (const std::string& form : {point, oracle_.Compress(point)})
      EXPECT_TRUE(PublicKey::FromSec1(curve_, AsBytes(form))
                      .status()
                      .message()
                      .ends_with("outside its subgroup of prime order"));
  }
};

TEST_P(Binary, PointsOfSmallOrderAndTheirSumsWithGoodOnesAreRefused) {
  std::set<std::string> small = {oracle_.Decompress(0, false).value()};
  while (small.size() + 1 < curve_.cofactor) {
    const auto point = oracle_.Decompress(oracle_.RandomScalar(), false);
    if (point && oracle_.SmallOrderPart(*point).size() > 1)
      small.insert(oracle_.SmallOrderPart(*point));
  }
  for (const std::string& point : small) {
    ExpectOutside(point);
    for (int i = 0; i < 8; ++i)
      ExpectOutside(oracle_.Add(point, oracle_.Multiply(oracle_.RandomScalar())));
  }
}

TEST_P(Binary, CofactorEcdh) {
  const std::string point = oracle_.Multiply(oracle_.RandomScalar());
  const PublicKey peer = Public(point);
  for (const Big& d : {Big(1), n_ >> 2, (n_ >> 1) + 1, n_ - 1, oracle_.RandomScalar()}) {
    const PrivateKey key = Private(d);
    std::vector<uint8_t> shared(curve_.field_bytes());
    const EcdhItem item = {&key, &peer, shared};
    EcdhBatch(backend_, {&item, 1}, EcdhVariant::kCofactor);
    EXPECT_EQ(AsString(shared), oracle_.CofactorEcdh(d, point));
  }
}

// An exception would hide a wrong share, since one thread then does all the work again.
TEST_P(Binary, SharesOfAUsualSumAreFinite) {
  const auto share = curve_.kernels(backend_).share_vartime;
  if (share == nullptr) GTEST_SKIP() << "these kernels do not share";
  for (size_t i = 0; i < 40; ++i) {
    const Integer u = ToInteger(oracle_.RandomScalar());
    EXPECT_NE(share({u, u, {1}, {1}, &curve_.generator}, i % 2).back(), Integer{}) << i;
  }
}

INSTANTIATE_TEST_SUITE_P(All, Binary, SubjectsWhere([](const Curve& c) { return c.is_binary(); }),
                         SubjectName);

}  // namespace
}  // namespace pathseal::crypto
