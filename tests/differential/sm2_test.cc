// What SM2 adds: the signer's ID, and its own cases of nonces and signatures to refuse.
#include "crypto/scheme/sm2.h"

#include "absl/strings/escaping.h"
#include "crypto/scheme/internal.h"
#include "crypto/scheme/sign.h"
#include "tests/differential/verification.h"

namespace pathseal::crypto {
namespace {

Big Hex(std::string_view hex) {
  std::string bytes;
  EXPECT_TRUE(absl::HexStringToBytes(hex, &bytes));
  return Big::FromBytes(bytes);
}

class Sm2 : public VerificationFixture {
 protected:
  std::string Sign(const Big& d, const Big& k, ByteView digest) const {
    const Integer scalar = ToInteger(k);
    Nonce nonce;
    NonceAccess::Make(curve_, backend_, {&scalar, 1}, {&nonce, 1});
    EncodedSignature signature;
    SignBatch(Private(d), backend_, {}, {&digest, 1}, {&nonce, 1}, {&signature, 1});
    return std::string(AsString(signature.view()));
  }

  Digest DigestOf(const Big& d, std::string_view id, std::string_view message) const {
    const Digest identity = Sm2Identity(Private(d).public_key(), AsBytes(id));
    return ComputeDigest(Hash::kSm3, {identity.view(), AsBytes(message)});
  }
};

// GB/T 32918.5, annex A.
TEST_P(Sm2, TheStandardsExample) {
  const Big d = Hex("3945208f7b2144b13f36e38ac6d39f95889393692860b51a42fb81ef4df7c5b8");
  const Big k = Hex("59276e27d506861a16680f3ad9c02dccef3cc1fa3cdbe4ce6d54b80deac1bc21");
  const Big r = Hex("f5a03b0648d2c4630eeac513e1bb81a15944da3827d5b74143ac7eaceee720b3");
  const Big s = Hex("b1b6aa29df212fd8763182bc0d421ca1bb9038fd1f7f42d4840b69c485bbc1aa");
  EXPECT_EQ(Sign(d, k, DigestOf(d, kDefaultSm2Id, "message digest").view()), Oracle::Der(r, s));
}

TEST_P(Sm2, OpenSslAgreesOnIdsOfAnyLength) {
  const Big d = oracle_.RandomScalar();
  // OpenSSL stops one byte short of the standard's limit.
  for (const size_t size : {1, 31, 32, 256, 8190}) {
    const std::string id = oracle_.RandomBytes(size);
    const std::string signature = Sign(d, oracle_.RandomScalar(), DigestOf(d, id, "text").view());
    EXPECT_TRUE(oracle_.VerifySm2Message(oracle_.Multiply(d), id, "text", signature)) << size;
    EXPECT_FALSE(oracle_.VerifySm2Message(oracle_.Multiply(d), "other", "text", signature));
  }
  EXPECT_TRUE(CheckSm2Id(AsBytes(std::string(8191, 'a'))).ok());
  EXPECT_FALSE(CheckSm2Id(AsBytes(std::string(8192, 'a'))).ok());
}

TEST_P(Sm2, NoncesThatTheStandardRefusesAreReplaced) {
  const Big d = oracle_.RandomScalar(), k = oracle_.RandomScalar();
  const Big x = Oracle::XOf(oracle_.Multiply(k));
  // r = 0, r + k = n, and s = 0.
  for (const Big& r : {Big(0), n_ - k, k * Inverse(d, n_)}) {
    const std::string digest = ScalarBytes((r - x) % n_);
    EXPECT_TRUE(oracle_.Verify(oracle_.Multiply(d), digest, Sign(d, k, AsBytes(digest))));
  }
}

// The key would drop out of the check, so anyone could make one.
TEST_P(Sm2, ASignatureWhoseRAndSCancelIsInvalid) {
  const Case forged = Crafted(oracle_.Multiply(5), 7, 0, Oracle::XOf(oracle_.Multiply(7)), false);
  for (const TableLayout layout : {kNoTable, kRows, kComb}) ExpectVerdicts({forged}, {layout}, 1);
}

INSTANTIATE_TEST_SUITE_P(All, Sm2,
                         SubjectsWhere([](const Curve& c) { return c.scheme == Scheme::kSm2; }),
                         SubjectName);

}  // namespace
}  // namespace pathseal::crypto
