// The plug-in's functions in this process, beside OpenSSL. tests/plugins loads the library itself.
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <random>
#include <thread>
#include <utility>

#include "bgpsec/testing/reference.h"
#include "plugins/srx/api.h"

namespace pathseal::srx {
namespace {

using reference::Router;
using reference::SignedPath;
using Outcome = std::pair<int, uint32_t>;

constexpr uint32_t kLocal = 64500, kPeer = 64510;
constexpr Outcome kValid = {1, 0};

Big32 Big(uint32_t number) {
  Big32 big;
  StoreU32(big.bytes.data(), number);
  return big;
}

Key KeyOf(const Router& router, const std::string& data) {
  Key key{.algorithm = 1,
          .asn = Big(router.asn),
          .size = static_cast<uint16_t>(data.size()),
          .data = AsBytes(data).data()};
  std::ranges::copy(router.ski, key.ski.begin());
  return key;
}

Prefix PrefixOf(const SignedPath& path) {
  Prefix prefix{{0, static_cast<uint8_t>(path.afi)}, 1, {}};
  std::ranges::copy(path.nlri, prefix.nlri.begin());
  return prefix;
}

// A route as a host holds it.
struct Received {
  explicit Received(const SignedPath& path, const std::string& value = "", uint32_t own_as = kLocal)
      : attribute(reference::Attribute(0x90, 33, value.empty() ? path.Value() : value)),
        prefix(PrefixOf(path)),
        data{.own_as = Big(own_as), .attribute = AsBytes(attribute).data(), .prefix = &prefix} {}
  Received(const Received&) = delete;
  ~Received() { freeHashMessage(data.hashed[0]); }

  Outcome Validate() {
    const int verdict = validate(&data);
    return {verdict, data.status};
  }

  const std::string attribute;
  const Prefix prefix;
  Validation data;
};

class SrxTest : public testing::Test {
 protected:
  SrxTest() {
    EXPECT_EQ(init(nullptr, 3, nullptr), 1);
    for (const Router* router : {&origin_, &transit_}) EXPECT_TRUE(Register(*router, 1));
    const std::string secret = local_.PrivateKeyDer();
    const Key key = KeyOf(local_, secret);
    EXPECT_EQ(registerPrivateKey(&key, nullptr), 1);
  }
  ~SrxTest() override { release(nullptr); }

  static bool Register(const Router& router, uint8_t source) {
    const Key key = KeyOf(router, router.spki);
    return registerPublicKey(&key, source, nullptr) == 1;
  }
  static bool Unregister(const Router& router, uint8_t source) {
    const Key key = KeyOf(router, "");
    return unregisterPublicKey(&key, source, nullptr) == 1;
  }

  // `path` with our hop; as it is after a failure.
  SignedPath Signed(SignedPath path, const Hashed* hashed, uint8_t pcount = 1) const {
    const Segment segment{pcount, 0, Big(kLocal)};
    const Prefix prefix = PrefixOf(path);
    Signing data{Big(kPeer), &segment, &prefix, 0, AsBytes(local_.ski).data(), 1, 0, hashed};
    if (Signing* list = &data; sign(1, &list) != 1) return path;
    const Signature& made = *data.signature;
    path.segments.insert(path.segments.begin(),
                         reference::BigEndian(pcount << 8, 2) + reference::BigEndian(kLocal, 4));
    path.signatures.insert(path.signatures.begin(),
                           std::string(AsString(made.ski)) + reference::BigEndian(made.size, 2) +
                               std::string(AsString({made.der, made.size})));
    EXPECT_TRUE(freeSignature(data.signature));
    return path;
  }

  const Router origin_{64496}, transit_{64497}, local_{kLocal};
  const SignedPath path_ = SignedPath().Extend(origin_, 64497).Extend(transit_, kLocal, 3);
};

TEST_F(SrxTest, SignsWhatItHasValidatedWhateverTheVerdict) {
  for (const SignedPath& start : {SignedPath(), SignedPath(2, reference::FromHex("2020010db8")),
                                  SignedPath(1, std::string(1, 0))}) {
    EXPECT_TRUE(Signed(start, nullptr, 0).IsValid({local_}, kPeer));
    const SignedPath path = start.Extend(origin_, 64497).Extend(transit_, kLocal);
    for (const bool has_keys : {true, false}) {
      has_keys ? Register(origin_, 1) : Unregister(origin_, 1);
      Received route(path);
      EXPECT_EQ(route.Validate(), has_keys ? kValid : Outcome(0, kKeyNotFound));
      EXPECT_TRUE(
          Signed(path, route.data.hashed[0], 2).IsValid({local_, transit_, origin_}, kPeer));
    }
  }
}

TEST_F(SrxTest, TheHashMessageHasEachHopsSignatureAndOctets) {
  Received route(path_);
  ASSERT_EQ(route.Validate(), kValid);
  const Hashed* hashed = route.data.hashed[0];
  ASSERT_EQ(hashed->count, 2);
  for (size_t i = 0; i < 2; ++i) {
    const Hashed::Hop& hop = *hashed->hops[i];
    EXPECT_EQ(AsString({hop.signature, path_.signatures[i].size()}), path_.signatures[i]);
    EXPECT_EQ(AsString({hop.message, hop.size}), path_.SignedOctets(i, i == 0 ? kLocal : 64497));
  }
  EXPECT_EQ(route.Validate(), kValid);
  EXPECT_EQ(route.data.hashed[0], hashed);
}

TEST_F(SrxTest, AKeyCountsWhileAnySourceHasIt) {
  ASSERT_TRUE(Register(origin_, 2));
  EXPECT_EQ(Received(path_).Validate(), kValid);
  EXPECT_FALSE(Unregister(origin_, 3));
  EXPECT_TRUE(Unregister(origin_, 1));
  EXPECT_EQ(Received(path_).Validate(), kValid);
  EXPECT_EQ(cleanKeys(2, nullptr), 1);
  EXPECT_EQ(Received(path_).Validate(), Outcome(0, kKeyNotFound));
  EXPECT_EQ(cleanKeys(1, nullptr), 1);
  EXPECT_EQ(Received(path_).Validate(), Outcome(-1, kNoKeysYet | kKeyNotFound));
}

TEST_F(SrxTest, RefusesWhatIsNoKeyOfThatSki) {
  const std::string secret = origin_.PrivateKeyDer(), junk = "junk";
  uint32_t status = 0;
  for (const std::string* data : {&origin_.spki, &secret, &junk}) {
    const Key key = KeyOf(local_, *data);
    EXPECT_TRUE(registerPublicKey(&key, 1, &status) == 0 && status == kBadKey);
    EXPECT_TRUE(registerPrivateKey(&key, &status) == 0 && status == kBadKey);
  }
  EXPECT_TRUE(registerPublicKey(nullptr, 1, &status) == 0 && status == kNoData);
  EXPECT_TRUE(init("KEYS:here", 3, &status) == 0 && status == kBadSetting);
  for (const int was_there : {1, 0})
    EXPECT_EQ(unregisterPrivateKey(std::bit_cast<uint32_t>(Big(kLocal)), AsBytes(local_.ski).data(),
                                   1, nullptr),
              was_there);
}

TEST_F(SrxTest, NoDamageIsValidOrHarmsTheHost) {
  EXPECT_EQ(Received(path_, "", kPeer).Validate(), Outcome(0, kBadSignature));
  EXPECT_EQ(Received(path_, "", 0).Validate().first, -1);
  EXPECT_EQ(Received(path_, path_.SecurePath() + path_.Block(2)).Validate(),
            Outcome(0, kBadAlgorithm));
  std::mt19937 random(1);
  for (int i = 0; i < 500; ++i) {
    const std::string value = reference::Mutate(path_.Value(), random);
    Received route(path_, value);
    EXPECT_EQ(route.Validate() == kValid, value == path_.Value());
    Hashed* hashed = route.data.hashed[0];
    ASSERT_NE(hashed, nullptr);
    if (hashed->size == 0) continue;
    hashed->buffer[random() % hashed->size] = random();
    hashed->size -= random() % 2 * (random() % hashed->size);
    Signed(path_, hashed);
  }
}

TEST_F(SrxTest, ThreadsValidateAndSignWhileKeysChange) {
  std::atomic<bool> is_done = false;
  std::vector<std::jthread> threads(3);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      do {
        Received route(path_);
        EXPECT_EQ(route.Validate(), kValid);
        EXPECT_EQ(Signed(path_, route.data.hashed[0]).segments.size(), 3U);
      } while (!is_done);
    });
  }
  for (int i = 0; i < 200; ++i) EXPECT_TRUE(Register(local_, 1) && Unregister(local_, 1));
  is_done = true;
}

}  // namespace
}  // namespace pathseal::srx
