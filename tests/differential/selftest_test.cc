// The self-test's known answers are OpenSSL's.
#include "engine/selftest.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <array>
#include <string>

#include "absl/strings/str_format.h"
#include "crypto/curves/registry.h"
#include "tests/differential/fixture.h"

namespace pathseal::crypto {
namespace {

std::string Hashed(const EVP_MD* hash, std::string_view bytes) {
  std::array<uint8_t, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  EVP_Digest(bytes.data(), bytes.size(), digest.data(), &size, hash, nullptr);
  return std::string(AsString({digest.data(), size}));
}

std::string Mac(const std::string& key, const std::string& bytes) {
  std::array<uint8_t, 32> mac{};
  HMAC(EVP_sha256(), key.data(), key.size(), AsBytes(bytes).data(), bytes.size(), mac.data(),
       nullptr);
  return std::string(AsString(mac));
}

Big Leftmost(const std::string& bytes, size_t bits) {
  return Big::FromBytes(bytes) >> (8 * bytes.size() - std::min(bits, 8 * bytes.size()));
}

Big Rfc6979Nonce(const Curve& curve, const Big& n, const Big& d, const Big& e) {
  const std::string seed = d.ToBytes(curve.order_bytes()) + e.ToBytes(curve.order_bytes());
  std::string key(32, 0), v(32, 1);
  const auto stir = [&](const std::string& input) {
    key = Mac(key, v + input);
    v = Mac(key, v);
  };
  stir('\0' + seed);
  stir('\1' + seed);
  for (;; stir({'\0'})) {
    std::string stream;
    while (8 * stream.size() < curve.order_bits) stream += v = Mac(key, v);
    if (Big k = Leftmost(stream, curve.order_bits); k < n) return k;
  }
}

TEST(KnownAnswers, AreWhatOpenSslComputes) {
  for (const Curve* curve : AllCurves()) {
    const Oracle oracle(curve->name);
    const Big& n = oracle.n();
    const Big d = Big::FromBytes(
        Hashed(EVP_sha512(), engine::kSelfTestText).substr(0, (curve->order_bits - 1) / 8));
    const Big e = Leftmost(Hashed(EVP_sha256(), engine::kSelfTestText), curve->order_bits) % n;
    const Big k = Rfc6979Nonce(*curve, n, d, e), x = Oracle::XOf(oracle.Multiply(k));
    const bool is_sm2 = curve->scheme == Scheme::kSm2;
    const Big r = (is_sm2 ? e + x : x) % n;
    Big s = (is_sm2 ? (k - r * d) * Inverse(1 + d, n) : (e + r * d) * Inverse(k, n)) % n;
    if (curve->always_low_s && n - s < s) s = n - s;
    const std::string results =
        r.ToBytes(curve->order_bytes()) + s.ToBytes(curve->order_bytes()) +
        Oracle::XOf(oracle.Multiply(d * d % n)).ToBytes(curve->field_bytes());
    const uint64_t answer = ToInteger(Leftmost(Hashed(EVP_sha256(), results), 64))[0];
    EXPECT_EQ(engine::KnownAnswerFor(*curve), answer) << absl::StrFormat(
        "engine/known_answers.cc needs the row {\"%s\", 0x%016x},", curve->name, answer);
  }
}

class SelfTesting : public Differential {};

TEST_P(SelfTesting, Passes) {
  EXPECT_EQ(engine::SelfTest(backend_, curve_, engine::KnownAnswerFor(curve_)), absl::OkStatus());
}

INSTANTIATE_TEST_SUITE_P(All, SelfTesting, AllSubjects(), SubjectName);

}  // namespace
}  // namespace pathseal::crypto
