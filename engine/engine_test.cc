#include "engine/engine.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>
#include <thread>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/digits.h"
#include "base/limits.h"
#include "base/wiping.h"
#include "crypto/curves/registry.h"
#include "crypto/encoding/key_file.h"
#include "crypto/encoding/public_key.h"

namespace pathseal::engine {
namespace {

using absl::StatusCode;
using keystore::Purpose;

// RFC 6979, appendix A.2.5. The secret, of the key with its own public half, is OpenSSL's.
constexpr std::string_view kRfcKey =
    "c9afa9d845ba75166b5c215767b1d6934e50c3db36e89b127b8a622b120f6721";
constexpr std::string_view kRfcSignature =
    "efd48b2aacb6a8fd1140dd9cd45e81d69d2c877b56aaf991c34d0ea84eaf3716"
    "f7cb1c942d657c41d436c7a1b6e29f65f3e900dbb9aff4064dc4ab2f843acda8";
constexpr std::string_view kRfcSharedSecret =
    "2388ee990c93c4bb757203225b7786d69950d2f0de43cdf23dc71f5efaa169c8";

std::string Hex(ByteView bytes) { return absl::BytesToHexString(AsString(bytes)); }
Input Message(std::string_view text) { return Input::Message(AsBytes(text)); }

testing::AssertionResult Fails(const absl::Status& status, StatusCode code, const char* words) {
  if (status.code() == code && absl::StrContains(status.message(), words)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << status;
}

template <class T>
testing::AssertionResult Fails(const absl::StatusOr<T>& result, StatusCode code,
                               const char* words) {
  return Fails(result.status(), code, words);
}

template <class Result>
testing::AssertionResult IsInvalid(const Result& result, const char* words) {
  return Fails(result, StatusCode::kInvalidArgument, words);
}

std::vector<ByteView> SkisOf(const keystore::KeyHandle& key) { return {key->active().ski()}; }

// Starts with the key of RFC 6979, as "rfc" for signing and "agree" for ECDH.
class EngineTest : public testing::Test {
 protected:
  EngineTest() {
    const EngineOptions options{.keys_dir = testing::TempDir() + "keys", .threads = 2};
    std::filesystem::remove_all(options.keys_dir);
    engine_ = Engine::Create(options).value();
    const std::string scalar = *DecodeHex(kRfcKey);
    const SecretBytes file = EncodePkcs8(
        *crypto::PrivateKey::FromBytes(crypto::P256(), options.backend, AsBytes(scalar)));
    spki_ = EncodeSpki(
        keys().Import({"rfc", Purpose::kUnspecified, 0}, file).value()->active().pair->public_key);
    keys().Import({"agree", Purpose::kEcdh, 0}, file).value();
  }

  Keys& keys() { return engine_->keys(); }

  absl::StatusOr<SignResult> Sign(const std::vector<Input>& items, const SignOptions& options = {},
                                  std::string_view key = "rfc") {
    return engine_->Sign(Call(), {key, items, options});
  }

  // Valid items whose key 0 is "rfc". They view this fixture until the next call.
  std::vector<VerifyItem> ValidItems(size_t count) {
    messages_.resize(count);
    std::vector<Input> inputs(count);
    for (size_t i = 0; i < count; ++i) inputs[i] = Message(messages_[i] = absl::StrCat(i));
    signatures_ = Sign(inputs).value().signatures;
    std::vector<VerifyItem> items(count);
    for (size_t i = 0; i < count; ++i) items[i] = {0, inputs[i], signatures_[i].view()};
    return items;
  }

  VerifyResult Verify(std::span<const VerifyItem> items, bool stop = false) {
    const std::vector<KeyRef> refs = {{"rfc"},    {InlineKey{AsBytes(spki_)}},
                                      {"absent"}, {InlineKey{AsBytes("junk")}},
                                      {},         {"other"}};
    return engine_
        ->Verify(Call(),
                 {.keys = refs, .items = items, .stop_at_first_failure = stop, .explain = true})
        .value();
  }

  std::unique_ptr<Engine> engine_;
  std::string spki_;
  std::vector<std::string> messages_;
  std::vector<crypto::EncodedSignature> signatures_;
};

TEST_F(EngineTest, SignsAMessageAndItsDigestAlikeAroundBadItems) {
  const crypto::Digest digest = ComputeDigest(crypto::Hash::kSha256, {AsBytes("sample")});
  const std::string hex = Hex(digest.view());
  const SignResult result =
      Sign({{}, Message("sample"), Input::Digest(AsBytes(hex)), Input::Digest(digest.view()), {}},
           {.encoding = Encoding::kP1363, .nonce_source = NonceSource::kDeterministic})
          .value();
  for (size_t i = 0; i < 5; ++i) {
    EXPECT_EQ(Hex(result.signatures[i].view()), i % 2 ? kRfcSignature : "") << i;
  }
  ASSERT_EQ(result.errors.size(), 3u);
  EXPECT_EQ(result.errors[1].index, 2u);
  EXPECT_TRUE(IsInvalid(result.errors[1].status, "64 bytes; SHA-256 needs 32 (it looks like hex"));
  EXPECT_EQ(result.tally.ok, 2u);
  EXPECT_EQ(result.tally.errors, 3u);
}

TEST_F(EngineTest, RandomNoncesDifferAndLowSIsHonoured) {
  for (const NonceSource source : {NonceSource::kUnspecified, NonceSource::kHedged}) {
    const SignResult result = Sign(std::vector(300, Message("")),
                                   {.hash = Hash::kSha384, .nonce_source = source, .low_s = true})
                                  .value();
    const VerifyOptions options{.hash = Hash::kSha384, .require_low_s = true};
    std::set<std::string> distinct;
    std::vector<VerifyItem> items;
    for (const crypto::EncodedSignature& signature : result.signatures) {
      distinct.insert(Hex(signature.view()));
      items.push_back({0, Message(""), signature.view(), &options});
    }
    EXPECT_EQ(distinct.size(), 300u);
    EXPECT_TRUE(Verify(items).all_valid);
  }
}

TEST_F(EngineTest, RefusesBadSigningRequests) {
  const std::vector<Input> one = {Message("m")};
  keys().Create({"router", Purpose::kBgpsec, 64496}).value();
  EXPECT_TRUE(IsInvalid(Sign(one, {.hash = Hash{99}}), "unknown hash 99"));
  EXPECT_TRUE(IsInvalid(Sign(one, {.hash = Hash::kSha1}), "SHA-1"));
  EXPECT_TRUE(IsInvalid(Sign(one, {.encoding = Encoding{-1}}), "encoding -1"));
  EXPECT_TRUE(IsInvalid(Sign(one, {.nonce_source = NonceSource{4}}), "nonce source 4"));
  EXPECT_TRUE(IsInvalid(Sign(one, {.sm2_id = AsBytes("id")}), "sm2_id"));
  EXPECT_TRUE(IsInvalid(Sign(std::vector<Input>(kMaxBatchItems + 1)), "65537 items"));
  EXPECT_TRUE(Fails(Sign(one, {}, "absent"), StatusCode::kNotFound, "absent"));
  EXPECT_TRUE(Fails(Sign(one, {}, "agree"), StatusCode::kFailedPrecondition, "ECDH"));
  EXPECT_TRUE(Fails(Sign(one, {}, "router"), StatusCode::kFailedPrecondition, "BGPSEC"));
  EXPECT_EQ(Sign(std::vector<Input>(kMaxBatchItems)).value().errors.size(), kMaxItemErrors);
}

TEST_F(EngineTest, EachItemGetsItsOwnVerdict) {
  keys().Create({"other", Purpose::kSign, 0}).value();
  std::vector<VerifyItem> items = ValidItems(700);
  std::vector<Verdict> expected(items.size(), Verdict::kValid);
  for (size_t i = 0; i < items.size(); i += 3) items[i].key_index = 1;
  const VerifyOptions unknown_hash{.hash = Hash{99}};
  const VerifyOptions raw{.encoding = Encoding::kP1363};
  items[1].options = &raw;
  expected[1] = Verdict::kMalformedSignature;
  items[255].input = Message("forged");
  items[256].key_index = 5;
  expected[255] = expected[256] = Verdict::kInvalid;
  items[300].key_index = 2;
  items[301].key_index = 3;
  items[302].key_index = 4;
  items[303].key_index = 6;
  items[304].options = &unknown_hash;
  items[305].input = Input::Digest(AsBytes("short"));
  std::fill_n(&expected[300], 6, Verdict::kError);

  VerifyResult result = Verify(items);
  EXPECT_EQ(result.verdicts, expected);
  EXPECT_FALSE(result.all_valid);
  EXPECT_TRUE(absl::StrContains(result.rejections.at(0).detail, "DER"));
  ASSERT_EQ(result.errors.size(), 6u);
  EXPECT_EQ(result.errors[5].index, 305u);
  EXPECT_TRUE(Fails(result.errors[0].status, StatusCode::kNotFound, "absent"));
  EXPECT_TRUE(IsInvalid(result.errors[3].status, "key_index is 6"));
  const Tally tally = TallyFor(result.tallies, &crypto::P256());
  EXPECT_EQ(std::tuple(tally.ok, tally.rejected, tally.errors), std::tuple(691u, 3u, 2u));
  EXPECT_EQ(TallyFor(result.tallies, nullptr).errors, 4u);
  EXPECT_GT(engine_->stats().tables.hits, 400u);
  EXPECT_GT(engine_->stats().tables.misses, 0u);
  EXPECT_FALSE(Verify({}).all_valid);
}

TEST_F(EngineTest, SkipsAllAfterTheFirstFailure) {
  const std::vector<VerifyItem> valid = ValidItems(800);
  EXPECT_TRUE(Verify(valid, true).all_valid);
  for (const size_t first : {0, 255, 256, 767, 768, 797}) {
    for (const Verdict failure : {Verdict::kInvalid, Verdict::kError}) {
      std::vector<VerifyItem> items = valid;
      items[first].input = failure == Verdict::kError ? Input() : Message("forged");
      items[first + 1].input = Message("forged");
      items[first + 2].input = Input();
      std::vector<Verdict> expected(first, Verdict::kValid);
      expected.push_back(failure);
      expected.resize(items.size(), Verdict::kSkipped);
      const VerifyResult result = Verify(items, true);
      EXPECT_EQ(result.verdicts, expected) << first;
      EXPECT_EQ(result.errors.size(), failure == Verdict::kError);
      EXPECT_FALSE(result.all_valid);
    }
  }
}

TEST_F(EngineTest, VerifiesSha1AndAHighSUnlessAskedNotTo) {
  // RFC 6979, appendix A.2.5.
  const std::string sha1 = *DecodeHex(
      "61340C88C3AAEBEB4F6D667F672CA9759A6CCAA9FA8811313039EE4A35471D32"
      "6D7F147DAC089441BB2E2FE8F7A3FA264B9C475098FDCF6E00D7C996E1B8B7EB");
  const std::string high_s = *DecodeHex(kRfcSignature);
  const VerifyOptions old{.hash = Hash::kSha1, .encoding = Encoding::kP1363};
  const VerifyOptions lax{.encoding = Encoding::kP1363};
  const VerifyOptions strict{.encoding = Encoding::kP1363, .require_low_s = true};
  const std::vector<VerifyItem> items = {{0, Message("sample"), AsBytes(sha1), &old},
                                         {0, Message("sample"), AsBytes(high_s), &lax},
                                         {0, Message("sample"), AsBytes(high_s), &strict}};
  const VerifyResult result = Verify(items);
  EXPECT_EQ(result.verdicts[0], Verdict::kValid);
  EXPECT_EQ(result.verdicts[1], Verdict::kValid);
  EXPECT_NE(result.verdicts[2], Verdict::kValid);
}

TEST_F(EngineTest, EphemeralAndNamedKeysAgree) {
  std::vector<InlineKey> peers(70, {AsBytes(spki_)});
  peers[64].data = AsBytes("junk");
  const EcdhResult named = engine_->Ecdh(Call(), {"agree", peers}).value();
  EXPECT_EQ(Hex(named.agreements[69].shared_secret()), kRfcSharedSecret);
  EXPECT_EQ(named.agreements[69].ephemeral_public_key, "");

  const EcdhResult ephemeral = engine_->Ecdh(Call(), {"", peers}).value();
  ASSERT_EQ(ephemeral.errors.size(), 1u);
  EXPECT_EQ(ephemeral.errors[0].index, 64u);
  for (size_t i = 0; i < peers.size(); ++i) {
    peers[i].data = AsBytes(ephemeral.agreements[i].ephemeral_public_key);
  }
  const EcdhResult answer = engine_->Ecdh(Call(), {"agree", peers}).value();
  std::set<std::string> distinct;
  for (size_t i = 0; i < peers.size(); ++i) {
    const std::string secret = Hex(answer.agreements[i].shared_secret());
    EXPECT_EQ(secret, Hex(ephemeral.agreements[i].shared_secret()));
    EXPECT_EQ(secret.empty(), i == 64);
    distinct.insert(secret);
  }
  EXPECT_EQ(distinct.size(), peers.size());
  EXPECT_TRUE(
      Fails(engine_->Ecdh(Call(), {"rfc", peers}), StatusCode::kFailedPrecondition, "SIGN"));
}

TEST_F(EngineTest, ALoneVerificationOnALargeBinaryCurveIsShared) {
  for (const auto& [curve, shares] : {std::pair{"K-571", 2}, {"K-233", 0}, {"P-521", 0}}) {
    const uint64_t before = engine_->verifier().shared();
    for (const bool valid : {true, false}) {
      const auto key = keys().Create({"lone", Purpose::kSign, 0}, curve).value();
      const Input input = Message("sample");
      const SignResult made = engine_->Sign(Call(), {"lone", {&input, 1}}).value();
      const KeyRef ref = {std::string_view("lone")};
      const VerifyItem item = {0, valid ? input : Message("other"), made.signatures[0].view()};
      EXPECT_EQ(engine_->Verify(Call(), {{&ref, 1}, {&item, 1}}).value().all_valid, valid) << curve;
      ASSERT_TRUE(keys().Delete("lone", SkisOf(key)).ok());
    }
    EXPECT_EQ(engine_->verifier().shared() - before, shares) << curve;
  }
}

TEST_F(EngineTest, KeysFitTheirPurpose) {
  EXPECT_EQ(keys().Import({"pub", Purpose::kUnspecified, 0}, AsBytes(spki_)).value()->purpose,
            Purpose::kVerify);
  EXPECT_TRUE(IsInvalid(keys().Import({"k", Purpose::kSign, 0}, AsBytes(spki_)), "private key"));
  EXPECT_TRUE(IsInvalid(keys().Create({"k", Purpose::kVerify, 0}), "VERIFY"));
  EXPECT_TRUE(IsInvalid(keys().Create({"k", Purpose::kBgpsec, 0}), "AS number"));
  EXPECT_TRUE(IsInvalid(keys().Create({"k", Purpose::kSign, 1}), "AS number"));
  EXPECT_TRUE(IsInvalid(keys().Create({"k", Purpose{257}, 0}), "purpose 257"));
  EXPECT_TRUE(IsInvalid(keys().Create({"k", Purpose::kSign, 0}, "ed25519"), "P-256"));
  EXPECT_TRUE(Fails(keys().CreateCsr({.name = "rfc", .router_id = 1}),
                    StatusCode::kFailedPrecondition, "BGPSEC"));
  keys().Create({"router", Purpose::kBgpsec, 64496}, "secp256r1").value();
  EXPECT_TRUE(absl::StrContains(keys().CreateCsr({.name = "router", .router_id = 1})->der,
                                "ROUTER-0000FBF0"));

  crypto::Curve weak = crypto::P256();
  weak.order_bits = 192;
  EXPECT_TRUE(Fails(keys().CheckCurve(weak), StatusCode::kFailedPrecondition, "--allow-weak"));
}

TEST_F(EngineTest, PagesSurviveDeletion) {
  keys().Create({"zulu", Purpose::kSign, 0}).value();
  const KeyPage first = keys().List(2, "").value();
  ASSERT_EQ(first.keys.size(), 2u);
  ASSERT_TRUE(keys().Delete(first.keys[1]->name, SkisOf(first.keys[1])).ok());
  const KeyPage last = keys().List(1, first.next_page_token).value();
  EXPECT_EQ(last.keys.at(0)->name, "zulu");
  EXPECT_EQ(last.next_page_token, "");
  EXPECT_TRUE(IsInvalid(keys().List(-1, ""), "page_size"));
  EXPECT_TRUE(IsInvalid(keys().List(0, "?"), "page_token"));
}

TEST_F(EngineTest, ServesManyCallersAtOnce) {
  std::vector<std::jthread> callers(4);
  for (size_t i = 0; i < callers.size(); ++i) {
    callers[i] = std::jthread([&, name = absl::StrCat("k", i)] {
      const keystore::KeyHandle key = keys().Create({name, Purpose::kSign, 0}).value();
      const KeyRef ref = {std::string_view(name)};
      for (const size_t count : {1, 20, 300}) {
        const SignResult signed_items = Sign(std::vector(count, Message(name)), {}, name).value();
        std::vector<VerifyItem> items(count, {0, Message(name)});
        for (size_t j = 0; j < count; ++j) items[j].signature = signed_items.signatures[j].view();
        EXPECT_TRUE(engine_->Verify(Call(), {{&ref, 1}, items}).value().all_valid);
        EXPECT_GE(engine_->stats().stored_keys, 3u);
      }
      EXPECT_TRUE(keys().Delete(name, SkisOf(key)).ok());
      EXPECT_TRUE(Fails(Sign({Message("")}, {}, name), StatusCode::kNotFound, "no key"));
    });
  }
}

TEST(SelfTestTest, CanFail) {
  EXPECT_TRUE(Fails(SelfTest(crypto::BestBackend(), crypto::P256(), 1), StatusCode::kInternal,
                    "signing or ECDH on P-256"));
  crypto::KernelTable kernels = crypto::P256().kernels(crypto::Backend::kPortable);
  kernels.ecdh = [](std::span<const crypto::EcdhJob> jobs) { *jobs.back().x = {1}; };
  crypto::Curve faulty = crypto::P256();
  faulty.kernel_tables.fill(&kernels);
  EXPECT_FALSE(SelfTest(crypto::Backend::kPortable, faulty, KnownAnswerFor(faulty)).ok());
}

TEST_F(EngineTest, AFaultNeverLeavesInADeterministicSignatureOrARequest) {
  const keystore::KeyHandle router = keys().Create({"router", Purpose::kBgpsec, 1}).value();
  for (const keystore::KeyHandle& key : {keys().Get("rfc").value(), router})
    const_cast<crypto::Integer&>(key->active().pair->private_key->secret_scalar())[1] ^=
        4;  // A bit flips in RAM.
  EXPECT_TRUE(Fails(Sign({Message("m")}, {.nonce_source = NonceSource::kDeterministic}),
                    StatusCode::kInternal, "did not verify"));
  EXPECT_TRUE(Fails(keys().CreateCsr({.name = "router", .router_id = 1}), StatusCode::kInternal,
                    "did not verify"));
}

TEST_F(EngineTest, ADigestThatChangesDuringDeterministicSigningIsAFault) {
  std::string digest(32, 'd');
  // The engine asks this after it has copied the digests, and before it starts on a large batch.
  const Call call{.is_cancelled = [&] { return digest[0] = 'e', false; }};
  const std::vector items(300, Input::Digest(AsBytes(digest)));
  EXPECT_TRUE(
      Fails(engine_->Sign(call, {"rfc", items, {.nonce_source = NonceSource::kDeterministic}}),
            StatusCode::kInternal, "did not verify"));
}

TEST_F(EngineTest, AKeyThatIsDeletedMidBatchReleasesNothing) {
  // The engine asks this before it starts on a large batch, and after any batch.
  const auto deleting = [&](std::string_view name) {
    return Call{.is_cancelled = [this, key = keys().Get(name).value()] {
      keys().Delete(key->name, SkisOf(key)).IgnoreError();
      return false;
    }};
  };
  const Input item = Message("m");
  EXPECT_TRUE(Fails(engine_->Sign(deleting("rfc"), {"rfc", {&item, 1}}), StatusCode::kNotFound,
                    "deleted meanwhile"));
  const std::vector peers(200, InlineKey{AsBytes(spki_)});
  EXPECT_TRUE(Fails(engine_->Ecdh(deleting("agree"), {"agree", peers}), StatusCode::kNotFound,
                    "deleted meanwhile"));
}

TEST_F(EngineTest, ACallOutlastsARotationButNotItsVersionOrADisabling) {
  const KeyInUse used = keys().GetFor(Purpose::kSign, "rfc", {}).value();
  const Call call = keys().WhileUsable({}, used);
  ASSERT_TRUE(keys().Rotate("rfc", std::nullopt, false).ok());
  EXPECT_TRUE(call.Check().ok());
  ASSERT_TRUE(keys().SetDisabled("rfc", true).ok());
  EXPECT_TRUE(absl::StrContains(call.Check().message(), "is disabled"));
  ASSERT_TRUE(keys().SetDisabled("rfc", false).ok());
  ASSERT_TRUE(keys().Retire("rfc", used.pair->ski).ok());
  EXPECT_TRUE(absl::StrContains(call.Check().message(), "is retired"));
}

TEST_F(EngineTest, EachBatchHasOneVersionWhileTheKeyIsRotated) {
  std::atomic<bool> is_done = false;
  const std::jthread rotator([&] {
    for (size_t i = 1; i < keystore::kMostVersions; ++i)
      EXPECT_TRUE(keys().Rotate("rfc", std::nullopt, false).ok());
    is_done = true;
  });
  const KeyRef ref = {"rfc"};
  do {
    const SignResult made = Sign(std::vector(300, Message("m"))).value();
    std::vector<VerifyItem> items(300, {0, Message("m")});
    for (size_t i = 0; i < items.size(); ++i) items[i].signature = made.signatures[i].view();
    const VerifyResult result = engine_->Verify(Call(), {{&ref, 1}, items}).value();
    EXPECT_TRUE(result.all_valid);
    EXPECT_EQ(std::ranges::count(result.other_versions, made.ski, &OtherVersion::ski),
              result.active_skis[0] == made.ski ? 0 : 300);
  } while (!is_done);
}

TEST_F(EngineTest, OnlyAFailureUnderTheActiveVersionCostsMore) {
  for (int i = 0; i < 3; ++i) ASSERT_TRUE(keys().Rotate("rfc", std::nullopt, false).ok());
  const SignResult made = Sign({Message("m")}).value();
  const auto cost = [&](std::string_view message) {
    const auto count = [&] {
      return engine_->stats().tables.hits + engine_->stats().tables.misses;
    };
    const uint64_t before = count();
    Verify(std::vector<VerifyItem>(10, {0, Message(message), made.signatures[0].view()}));
    return count() - before;
  };
  EXPECT_EQ(cost("m"), 10U);
  EXPECT_EQ(cost("other"), 40U);
}

TEST_F(EngineTest, AKeysPublicHalfDoesNotKeepItsCallsAlive) {
  const keystore::KeyHandle key = keys().Get("rfc").value();
  const KeyInUse used = keys().GetFor(Purpose::kSign, "rfc", {}).value();
  const Call call = keys().WhileUsable({}, used);
  EXPECT_TRUE(call.Check().ok());
  ASSERT_TRUE(keys().Delete("rfc", SkisOf(key)).ok());
  ASSERT_EQ(keys().Import({"rfc", Purpose::kVerify, 0}, AsBytes(spki_)).value()->active().ski(),
            key->active().ski());
  EXPECT_TRUE(absl::IsNotFound(call.Check()));
}

TEST(SignerOptionsTest, AFaultySignatureNeverLeaves) {
  const EngineOptions options{.keys_dir = testing::TempDir() + "faulty",
                              .signing = {.pool = PoolUse::kNever, .verify = true}};
  const auto engine = Engine::Create(options).value();
  const keystore::KeyHandle key = engine->keys().Create({"a", Purpose::kSign, 0}).value();
  const std::vector items(300, Message("m"));
  const SignResult result = engine->Sign(Call(), {"a", items}).value();
  EXPECT_NE(Hex(result.signatures[0].view()), Hex(result.signatures[1].view()));
  EXPECT_EQ(engine->stats().signing.curves[0].pool.capacity, 0u);

  const_cast<crypto::Integer&>(key->active().pair->private_key->secret_scalar())[1] ^=
      4;  // A bit flips in RAM.
  EXPECT_TRUE(Fails(engine->Sign(Call(), {"a", items}), StatusCode::kInternal, "did not verify"));
}

}  // namespace
}  // namespace pathseal::engine
