// Verification and the parsing of points and signatures, against OpenSSL.
#include "tests/differential/verification.h"

namespace pathseal::crypto {
namespace {

class Verification : public VerificationFixture {};

TEST_P(Verification, EveryBatchSizeGivesExactVerdicts) {
  std::vector<Case> cases;
  for (size_t i = 0; i < kLargestBatch; ++i) {
    const Big d = oracle_.RandomScalar();
    const std::string digest = RandomDigest(i);
    Case c = {oracle_.Multiply(d), digest, oracle_.Sign(d, digest),
              i % 3 != 1 ? Verdict::kValid : Verdict::kInvalid};
    if (c.verdict != Verdict::kValid) (i % 2 == 0 ? c.digest.front() : c.signature.back()) ^= 1;
    cases.push_back(Checked(c));
  }
  for (size_t size = 1; size <= kLargestBatch; ++size) {
    std::ranges::rotate(cases, cases.begin() + 1);
    const std::vector batch(cases.begin(), cases.begin() + size);
    for (const TableLayout layout : {kNoTable, kRows, kComb}) ExpectVerdicts(batch, {layout}, size);
    ExpectVerdicts(batch, {kNoTable, kRows, {4, 2}, {2}}, size);
  }
}

TEST_P(Verification, EveryLayoutAndALargeBatch) {
  const Big d = oracle_.RandomScalar();
  std::vector<Case> cases(11);
  for (Case& c : cases) c = Crafted(d, oracle_.RandomScalar(), oracle_.RandomScalar());
  cases[5].key = oracle_.Multiply(d + 1);
  cases[5].verdict = Verdict::kInvalid;
  for (int window = kMinWindow; window <= 10; ++window) {
    for (const int combs : {0, 1, 2, 3}) ExpectVerdicts(cases, {{window, combs}}, cases.size());
  }
  while (cases.size() < 530) cases.push_back(cases[cases.size() - 11]);
  ExpectVerdicts(cases, {TableLayout{10}}, cases.size());
  if (curve_.order_bits > 256) return;  // The code is the same, and far slower.
  cases.resize(270);
  ExpectVerdicts(cases, {kNoTable}, cases.size());
}

TEST_P(Verification, ManyCombsBuiltTogether) {
  std::vector<Case> cases(41);
  for (Case& c : cases) c = Crafted(oracle_.RandomScalar(), 1, oracle_.RandomScalar());
  ExpectVerdicts(cases, {{3, 2}}, cases.size());
}

TEST_P(Verification, AHighSIsValidUnlessRefused) {
  if (is_sm2_) GTEST_SKIP() << "an SM2 signature has only one s";
  const Big d = oracle_.RandomScalar(), k = oracle_.RandomScalar(), &n = oracle_.n();
  const Big r = Oracle::XOf(oracle_.Multiply(k)) % n;
  const PublicKey key = Public(oracle_.Multiply(d));
  for (const int above_half : {0, 1}) {
    const Big s = (n >> 1) + above_half;
    const std::string digest = oracle_.DigestFor((s * k - r * d) % n),
                      signature = ScalarBytes(r) + ScalarBytes(s);
    std::array<VerifyItem, 2> items;
    items.fill({&key, {}, AsBytes(digest), AsBytes(signature), SignatureEncoding::kP1363});
    items[1].require_low_s = true;
    std::array<Verdict, 2> verdicts;
    VerifyBatchVartime(backend_, items, verdicts);
    EXPECT_EQ(verdicts,
              (std::array{Verdict::kValid, above_half ? Verdict::kInvalid : Verdict::kValid}));
  }
}

// OpenSSL refuses any encoding but the one that it would write.
TEST_P(Verification, EveryChangeToADerSignatureIsJudgedAsOpenSslDoes) {
  const Case good = Crafted(7, oracle_.RandomScalar(), oracle_.RandomScalar());
  std::vector<std::string> signatures = {good.signature};
  for (size_t at = 0; at <= good.signature.size();
       at += at < 6 || at + 2 > good.signature.size() ? 1 : 5) {
    signatures.push_back(good.signature.substr(0, at));
    for (const char byte : {'\x00', '\x80', '\x81'}) {
      signatures.push_back(std::string(good.signature).replace(at, 1, 1, byte));
      signatures.push_back(std::string(good.signature).insert(at, 1, byte));
    }
  }
  const PublicKey key = Public(good.key);
  std::vector<VerifyItem> items(signatures.size());
  for (size_t i = 0; i < items.size(); ++i)
    items[i] = {&key, {}, AsBytes(good.digest), AsBytes(signatures[i])};
  std::vector<Verdict> verdicts(items.size());
  VerifyBatchVartime(backend_, items, verdicts);
  for (size_t i = 0; i < items.size(); ++i)
    EXPECT_EQ(verdicts[i] == Verdict::kValid, oracle_.Verify(good.key, good.digest, signatures[i]))
        << i;
}

TEST_P(Verification, KernelsCheckAndDecompressPoints) {
  const KernelTable& kernels = curve_.kernels(backend_);
  const size_t width = curve_.field_bytes();
  for (int i = 0; i < 40; ++i) {
    const Big x = i < 8    ? Big(i / 2)
                  : i < 16 ? oracle_.p() - i + 7
                           : oracle_.RandomScalar() * 5 % oracle_.p();
    const std::optional<std::string> expected = oracle_.PointWithX(x, i % 2 == 1);
    Point point = {ToInteger(x)};
    ASSERT_EQ(kernels.decompress_vartime(i % 2 == 1, point), expected ? Membership::kInGroup
                                                             : oracle_.Decompress(x, false)
                                                                 ? Membership::kOutsideSubgroup
                                                                 : Membership::kOffCurve)
        << i;
    if (!expected) continue;
    EXPECT_EQ(point, Public(*expected).point());
    EXPECT_EQ(Public(static_cast<char>(2 + i % 2) + x.ToBytes(width)).ToSec1(), *expected);
    point.y[1] ^= 2;
    EXPECT_EQ(kernels.membership_vartime(point), Membership::kOffCurve);
  }
}

INSTANTIATE_TEST_SUITE_P(All, Verification, AllSubjects(), SubjectName);

}  // namespace
}  // namespace pathseal::crypto
