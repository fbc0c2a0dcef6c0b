// Keys, signing and ECDH against OpenSSL and RFC 6979.
#include <algorithm>
#include <numeric>
#include <set>

#include "absl/strings/escaping.h"
#include "crypto/field/inverse.h"
#include "crypto/scheme/ecdh.h"
#include "crypto/scheme/internal.h"
#include "crypto/scheme/sign.h"
#include "tests/differential/fixture.h"
#include "tests/differential/rfc6979.h"

namespace pathseal::crypto {
namespace {

// Around the edges of four lanes and of eight.
constexpr auto kBatchSizes = std::to_array<size_t>({1, 2, 5, 8, 9, kLargestBatch});

class Secrets : public Differential {
 protected:
  std::vector<std::string> Sign(const PrivateKey& key, const std::vector<std::string>& digests,
                                std::span<Nonce> nonces, const SignOptions& options = {}) const {
    std::vector<EncodedSignature> encoded(digests.size());
    SignBatch(key, backend_, options, Views(digests), nonces, encoded);
    EXPECT_TRUE(std::ranges::all_of(nonces, &Nonce::spent));
    std::vector<std::string> out;
    out.reserve(encoded.size());
    for (const EncodedSignature& signature : encoded) out.emplace_back(AsString(signature.view()));
    return out;
  }

  std::vector<Nonce> NoncesFrom(const std::vector<Big>& scalars) const {
    std::vector<Integer> k(scalars.size());
    std::ranges::transform(scalars, k.begin(), ToInteger);
    std::vector<Nonce> nonces(k.size());
    NonceAccess::Make(curve_, backend_, k, nonces);
    return nonces;
  }

  void ExpectEcdh(const std::vector<Big>& scalars, const std::vector<std::string>& points) const {
    std::vector<PrivateKey> keys;
    std::vector<PublicKey> peers;
    for (size_t i = 0; i < scalars.size(); ++i) {
      keys.push_back(Private(scalars[i]));
      peers.push_back(Public(points[i]));
    }
    std::vector shared(keys.size(), std::vector<uint8_t>(curve_.field_bytes()));
    std::vector<EcdhItem> items(keys.size());
    for (size_t i = 0; i < keys.size(); ++i) items[i] = {&keys[i], &peers[i], shared[i]};
    EcdhBatch(backend_, items);
    for (size_t i = 0; i < keys.size(); ++i) {
      EXPECT_EQ(AsString(shared[i]),
                oracle_.Multiply(0, scalars[i], points[i]).substr(1, curve_.field_bytes()))
          << i << " of " << keys.size();
    }
  }

  static std::vector<ByteView> Views(const std::vector<std::string>& texts) {
    std::vector<ByteView> views(texts.size());
    std::ranges::transform(texts, views.begin(), AsBytes);
    return views;
  }
};

TEST_P(Secrets, GeneratedKeysAreDistinctAndRight) {
  std::set<std::string> seen;
  for (const size_t count : kBatchSizes) {
    for (const PrivateKey& key : PrivateKey::GenerateBatch(curve_, backend_, count)) {
      EXPECT_EQ(key.public_key().ToSec1(),
                oracle_.Multiply(Big::FromBytes(AsString(key.ExportSecret()))));
      seen.insert(key.public_key().ToSec1());
    }
  }
  EXPECT_EQ(seen.size(), std::reduce(kBatchSizes.begin(), kBatchSizes.end()));
}

TEST_P(Secrets, PrivateKeysOutOfRangeAreRefused) {
  const auto accepts = [&](const std::string& bytes) {
    return PrivateKey::FromBytes(curve_, backend_, AsBytes(bytes)).ok();
  };
  for (const Big& d : {Big(0), oracle_.n(), oracle_.n() + 1, (Big(1) << 700) + 1})
    EXPECT_FALSE(accepts(d.ToBytes(100)));
  EXPECT_FALSE(accepts(""));
  EXPECT_TRUE(accepts("\x01"));
  EXPECT_TRUE(accepts((n_ - 2).ToBytes(100)));
  EXPECT_EQ(accepts((n_ - 1).ToBytes(100)), !is_sm2_);
}

TEST_P(Secrets, OpenSslAcceptsSignaturesOfEachBatchSize) {
  for (const size_t count : kBatchSizes) {
    const PrivateKey key = Private(oracle_.RandomScalar());
    std::vector<std::string> digests = {std::string(is_sm2_ ? 32 : 72, '\xff')};
    while (digests.size() < count) digests.push_back(RandomDigest(digests.size()));
    std::vector<Nonce> nonces(count);
    MakeRandomNonces(curve_, backend_, nonces);
    const bool low_s = count % 2 == 0 && !is_sm2_;
    const std::vector<std::string> signatures = Sign(key, digests, nonces, {.low_s = low_s});
    for (size_t i = 0; i < count; ++i) {
      ASSERT_TRUE(oracle_.Verify(key.public_key().ToSec1(), digests[i], signatures[i]))
          << i << " of " << count;
      const Signature parsed =
          *ParseSignature(curve_, AsBytes(signatures[i]), SignatureEncoding::kDer);
      EXPECT_FALSE((low_s || curve_.name == "secp256k1") && n_ >> 1 < ToBig(parsed.s));
    }
  }
}

// More nonces than any kernel takes at once.
TEST_P(Secrets, EdgeNoncesGiveTheTextbookSignature) {
  const Big &n = oracle_.n(), d = n - 2, e = n - 1;
  std::vector<Big> scalars = EdgeScalars();
  while (scalars.size() < 300) scalars.push_back(oracle_.RandomScalar());
  std::vector<Nonce> nonces = NoncesFrom(scalars);
  const std::vector<std::string> signatures =
      Sign(Private(d), std::vector(scalars.size(), oracle_.DigestFor(e)), nonces);
  for (size_t i = 0; i < scalars.size(); ++i) {
    const Big &k = scalars[i], x = Oracle::XOf(oracle_.Multiply(k));
    const Big r = (is_sm2_ ? e + x : x) % n;
    const Big s = (is_sm2_ ? (k - r * d) * Inverse(1 + d, n) : (e + r * d) * Inverse(k, n)) % n;
    EXPECT_EQ(signatures[i], Oracle::Der(r, curve_.always_low_s && n - s < s ? n - s : s)) << i;
  }
}

TEST_P(Secrets, ANonceThatGivesAZeroSIsReplaced) {
  const Big d = oracle_.RandomScalar(), k = oracle_.RandomScalar();
  const std::string digest =
      oracle_.DigestFor((0 - Oracle::XOf(oracle_.Multiply(k)) * d) % oracle_.n());
  std::vector<Nonce> nonces = NoncesFrom({5, k, 7});
  for (const std::string& signature : Sign(Private(d), {digest, digest, digest}, nonces)) {
    EXPECT_TRUE(oracle_.Verify(oracle_.Multiply(d), digest, signature));
  }
}

TEST_P(Secrets, ASpentNonceStopsTheProgram) {
  const PrivateKey key = Private(1);
  std::vector<Nonce> nonces = NoncesFrom({5});
  Sign(key, {"one"}, nonces);
  EXPECT_DEATH(Sign(key, {"two"}, nonces), "already spent");
}

TEST_P(Secrets, Rfc6979) {
  const auto* examples = std::ranges::find(kRfc6979Examples, curve_.name, &Rfc6979Examples::curve);
  if (examples == std::end(kRfc6979Examples)) GTEST_SKIP() << "the RFC has only NIST's curves";
  std::string d;
  ASSERT_TRUE(absl::HexStringToBytes(examples->private_key, &d));
  const PrivateKey key = Private(Big::FromBytes(d));
  const auto* expected = examples->signatures.begin();
  for (const std::string_view message : {"sample", "test"}) {
    for (const Hash hash :
         {Hash::kSha1, Hash::kSha224, Hash::kSha256, Hash::kSha384, Hash::kSha512}) {
      const std::vector digests(
          2, std::string(AsString(ComputeDigest(hash, {AsBytes(message)}).view())));
      std::vector<Nonce> nonces(2);
      MakeDeterministicNonces(key, backend_, hash, Views(digests), nonces);
      for (const std::string& signature :
           Sign(key, digests, nonces, {.encoding = SignatureEncoding::kP1363})) {
        EXPECT_EQ(absl::BytesToHexString(signature), *expected)
            << HashName(hash) << " of " << message;
      }
      ++expected;
    }
  }
}

TEST_P(Secrets, HedgedNoncesDifferForOneDigest) {
  const PrivateKey key = Private(oracle_.RandomScalar());
  const std::vector digests(3, oracle_.RandomBytes(32));
  std::set<std::string> seen;
  for (int batch = 0; batch < 3; ++batch) {
    std::vector<Nonce> nonces(digests.size());
    MakeHedgedNonces(key, backend_, Views(digests), nonces);
    for (const std::string& signature : Sign(key, digests, nonces)) {
      EXPECT_TRUE(oracle_.Verify(key.public_key().ToSec1(), digests[0], signature));
      EXPECT_TRUE(seen.insert(signature).second);
    }
  }
}

// As in a clone whose every source of randomness repeats.
TEST_P(Secrets, HedgedNoncesDifferWithTheKeyTheDigestAndEachSource) {
  const auto nonce_x = [&](const Big& d, const Big& e, const Entropy& entropy) {
    const std::vector digests = {oracle_.DigestFor(e)};
    Nonce nonce;
    MakeHedgedNonces(Private(d), backend_, Views(digests), {&nonce, 1}, entropy);
    return NonceAccess::Open(nonce, curve_).x;
  };
  const Big top = n_ >> 1;
  std::set<Integer> seen = {nonce_x(1, 1, {})};
  EXPECT_TRUE(seen.contains(nonce_x(1, 1, {})));
  for (const Big& other : {Big(2), top + 1}) {
    EXPECT_TRUE(seen.insert(nonce_x(other, 1, {})).second);
    EXPECT_TRUE(seen.insert(nonce_x(1, other, {})).second);
  }
  std::array<Entropy, 3> draws;
  draws[0]->kernel.back() = draws[1]->cpu.back() = draws[2]->cycles = 1;
  for (const Entropy& draw : draws) EXPECT_TRUE(seen.insert(nonce_x(1, 1, draw)).second);
}

// The formula of ScalarStream, in OpenSSL's arithmetic. The curve's name goes into it.
TEST_P(Secrets, AHedgedNonceIsTheStatedHash) {
  const auto little_endian = [](const Big& value, size_t size) {
    const std::string bytes = value.ToBytes(size);
    return std::string(bytes.rbegin(), bytes.rend());
  };
  const auto sha256 = [](const std::string& bytes) {
    return std::string(AsString(ComputeDigest(Hash::kSha256, {AsBytes(bytes)}).view()));
  };
  const Big d = oracle_.RandomScalar(), e = oracle_.RandomScalar();
  const std::string key = sha256(std::string(sizeof(EntropySources), '\0') +
                                 little_endian(d, kMaxBytes) + std::string(curve_.name));
  Big k = 0;
  for (int counter = 0; k == 0 || !(k < n_);) {
    std::string blocks;
    while (blocks.size() < curve_.order_bytes()) {
      blocks += sha256(key + little_endian(counter++, 8) + little_endian(e, curve_.order_bytes()));
    }
    k = Big::FromBytes(blocks) >> (8 * blocks.size() - curve_.order_bits);
  }
  const std::vector digests = {oracle_.DigestFor(e)};
  Nonce nonce;
  MakeHedgedNonces(Private(d), backend_, Views(digests), {&nonce, 1}, Entropy());
  EXPECT_EQ(NonceAccess::Open(nonce, curve_).x, ToInteger(Oracle::XOf(oracle_.Multiply(k)) % n_));
}

TEST_P(Secrets, EcdhOfEveryBatchSize) {
  std::vector<Big> scalars;
  std::vector<std::string> points;
  while (scalars.size() < kLargestBatch) {
    scalars.insert(scalars.begin(), oracle_.RandomScalar());
    points.push_back(oracle_.Multiply(oracle_.RandomScalar()));
    ExpectEcdh(scalars, points);
  }
}

TEST_P(Secrets, EcdhOfEdgeScalarsAndCoordinates) {
  std::vector<Big> scalars = EdgeScalars();
  if (is_sm2_) std::erase(scalars, n_ - 1);
  std::vector<std::string> points;
  for (int i = 0; points.size() < scalars.size(); ++i) {
    const Big x = i % 2 == 0 ? Big(i / 2) : oracle_.p() - 1 - i / 2;
    if (const auto point = oracle_.PointWithX(x, i % 3 == 0)) points.push_back(*point);
  }
  ExpectEcdh(scalars, points);
}

INSTANTIATE_TEST_SUITE_P(All, Secrets, AllSubjects(), SubjectName);

TEST(Entropy, EachDrawTakesFromTheKernelAndTheCpu) {
  const Entropy first = DrawEntropy(), second = DrawEntropy();
  EXPECT_EQ(CpuHasRandom(), __builtin_cpu_supports("rdrnd") != 0);
  for (size_t i = 0; i < first->kernel.size(); ++i) {
    EXPECT_NE(first->kernel[i], second->kernel[i]);
    EXPECT_EQ(first->cpu[i] != second->cpu[i], CpuHasRandom());
  }
}

TEST(Inverse, MatchesOpenSslAtEverySize) {
  for (const char* name : {"secp160r1", "P-192", "P-224", "P-256", "P-384", "P-521", "B-571"}) {
    Oracle oracle(name);
    const Big& m = oracle.n();
    EXPECT_EQ(InvertModulo({}, ToInteger(m)), Integer{});
    EXPECT_EQ(InvertModuloVartime({}, ToInteger(m)), Integer{});
    for (size_t bit = 0; Big(1) << bit < m; ++bit) {
      for (const Big& a : {Big(1) << bit, m - (Big(1) << bit), oracle.RandomScalar()}) {
        const Integer wanted = ToInteger(Inverse(a, m));
        ASSERT_EQ(InvertModulo(ToInteger(a), ToInteger(m)), wanted) << name << " " << bit;
        ASSERT_EQ(InvertModuloVartime(ToInteger(a), ToInteger(m)), wanted) << name << " " << bit;
      }
    }
  }
}

}  // namespace
}  // namespace pathseal::crypto
