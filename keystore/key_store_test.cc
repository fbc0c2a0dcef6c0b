#include "keystore/key_store.h"

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <atomic>
#include <csignal>
#include <fstream>
#include <iterator>
#include <random>
#include <thread>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "crypto/curves/registry.h"
#include "crypto/encoding/pem.h"
#include "crypto/encoding/public_key.h"
#include "crypto/scheme/hash.h"
#include "keystore/format.h"

namespace pathseal::keystore {
namespace {

namespace fs = std::filesystem;
using absl::StatusCode;

// Every later version must open these. Their private key is the SHA-256 of "pathseal test key".
constexpr char kFormat1[] = "keystore/testdata/format1";
constexpr char kStoreKey[] = "keystore/testdata/format2.secret";

PairHandle NewPair() {
  return MakePair(crypto::PrivateKey::Generate(crypto::P256(), crypto::BestBackend()));
}

StoredKey NewKey(std::string_view name, Purpose purpose = Purpose::kSign, uint32_t asn = 0) {
  return StoredKey::Of(name, purpose, asn, NewPair(), 1);
}

std::vector<ByteView> SkisOf(const StoredKey& key) { return {key.active().ski()}; }

std::string ScalarOf(const Version& version) {
  return std::string(AsString(version.pair->private_key->ExportSecret()));
}

std::string Sha256(std::string_view text) {
  return std::string(AsString(ComputeDigest(crypto::Hash::kSha256, {AsBytes(text)}).view()));
}

std::string Slurp(const fs::path& path) {
  std::ifstream in(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(in), {}};
}

class KeyStoreTest : public testing::Test {
 protected:
  KeyStoreTest() {
    fs::remove_all(path_);
    Reopen();
  }

  void Reopen(const Encryption& encryption = {}) {
    store_.reset();
    store_ = KeyStore::Open(path_, crypto::BestBackend(), encryption).value();
  }
  void Write(const std::string& name, const std::string& bytes) {
    std::ofstream(path_ / name, std::ios::binary) << bytes;
  }
  absl::Status Rotate(std::string_view name) {
    return store_->Change(name, [](StoredKey& key) { return AddVersion(key, NewPair(), false, 2); })
        .status();
  }
  size_t FileCount() const { return std::distance(fs::directory_iterator(path_), {}); }

  const fs::path path_ = fs::path(testing::TempDir()) / "state" / "keys";
  std::unique_ptr<KeyStore> store_;
};

TEST_F(KeyStoreTest, KeepsKeysPrivatelyAcrossARestart) {
  const mode_t old_mask = umask(0277);
  const KeyHandle added = store_->Add(NewKey("r1", Purpose::kBgpsec, 64496)).value();
  umask(old_mask);
  EXPECT_EQ(fs::status(path_).permissions(), fs::perms(0700));
  EXPECT_EQ(fs::status(path_ / "r1.key").permissions(), fs::perms(0600));
  EXPECT_EQ(FileCount(), 1u);
  Reopen();
  const KeyHandle found = store_->Find("r1").value();
  EXPECT_EQ(ScalarOf(found->active()), ScalarOf(added->active()));
  EXPECT_EQ(found->purpose, Purpose::kBgpsec);
  EXPECT_EQ(found->asn, 64496u);
}

class FormatTest : public KeyStoreTest, public testing::WithParamInterface<int> {};
INSTANTIATE_TEST_SUITE_P(, FormatTest, testing::Values(1, 2));

TEST_P(FormatTest, OpensAndMovesOnWhenItChanges) {
  const fs::path fixture = absl::StrCat("keystore/testdata/format", GetParam());
  fs::copy(fixture, path_);
  const Encryption encryption{.key_file = GetParam() == 2 ? kStoreKey : ""};
  for (const size_t versions : {1, 2}) {
    Reopen(encryption);
    const KeyHandle router = store_->Find("router").value();
    EXPECT_EQ(ScalarOf(router->active()), Sha256("pathseal test key"));
    EXPECT_EQ(router->purpose, Purpose::kBgpsec);
    EXPECT_EQ(router->asn, 4'200'000'001u);
    EXPECT_EQ(router->versions.size(), versions);
    EXPECT_GT(router->active().created, 1'600'000'000);
    const KeyHandle peer = store_->Find("peer").value();
    EXPECT_EQ(peer->purpose, Purpose::kVerify);
    EXPECT_EQ(absl::BytesToHexString(AsString(peer->active().ski())),
              "cf6bdf976eff7f3a50144d92b83c1620adf7f389");
    EXPECT_EQ(Slurp(path_ / "peer.key"), Slurp(fixture / "peer.key"));
    EXPECT_EQ(Slurp(path_ / "router.key")[13], versions == 1 ? GetParam() : 3);
    EXPECT_EQ(Rotate("router").ok(), versions == 1);  // Only one may be staged.
  }
}

// Version i has the SHA-256 of "pathseal test key i" as its private key.
TEST_F(KeyStoreTest, Format3Opens) {
  for (const std::string kind : {"plain", "sealed"}) {
    fs::copy("keystore/testdata/format3-" + kind, path_,
             fs::copy_options::overwrite_existing | fs::copy_options::recursive);
    Reopen({.key_file = kind == "sealed" ? kStoreKey : ""});
    const KeyHandle router = store_->Find("router").value();
    EXPECT_TRUE(router->disabled && router->purpose == Purpose::kBgpsec &&
                router->asn == 4'200'000'001u);
    ASSERT_EQ(router->versions.size(), 4U);
    for (int i = 0;
         const State state : {State::kRetired, State::kPrevious, State::kActive, State::kStaged}) {
      const Version& version = router->versions[i];
      EXPECT_EQ(version.state, state);
      EXPECT_EQ(version.created / 100'000'000, 17);
      EXPECT_EQ(version.activated != 0, state != State::kStaged);
      EXPECT_EQ(version.retired != 0, state == State::kRetired);
      EXPECT_EQ(version.chain.size(), state == State::kActive ? 2U : 0U);
      EXPECT_TRUE(i == 0 ? !version.pair->private_key
                         : ScalarOf(version) == Sha256(absl::StrCat("pathseal test key ", i)));
      ++i;
    }
    EXPECT_EQ(store_->Find("token").value()->active().id, "its own id");
  }
}

TEST_F(KeyStoreTest, EveryBitOfASealedKeyIsBound) {
  const StoreKey store_key = StoreKey::FromFile(kStoreKey).value();
  const std::string file = Slurp("keystore/testdata/format3-sealed/router.key");
  const std::string body = file.substr(0, file.size() - 32);
  const auto opens = [&](const std::string& bytes) {
    return Deserialize(AsBytes(bytes + Sha256(bytes)), &store_key, crypto::BestBackend()).ok();
  };
  ASSERT_TRUE(opens(body));
  for (size_t at = 0; at < body.size(); ++at) {
    std::string changed = body;
    changed[at] ^= 1 << at % 8;
    EXPECT_FALSE(opens(changed)) << at;
  }
}

TEST_F(KeyStoreTest, AnyRunOfChangesLeavesTheFileAsTheKeyIs) {
  std::mt19937 random(1);
  KeyHandle key = store_->Add(NewKey("a")).value();
  for (int step = 0; step < 500; ++step) {
    const crypto::Ski ski = key->versions[key->versions.size() - 1 -
                                          random() % std::min<size_t>(key->versions.size(), 30)]
                                .ski();
    const auto edit = [&](StoredKey& copy) {
      const auto choice = random() % 8;
      return choice < 3    ? AddVersion(copy, NewPair(), choice == 0, step)
             : choice == 3 ? Activate(copy, ski, step)
                           : Retire(copy, ski, step);
    };
    const absl::Status status = store_->Change("a", edit).status();
    ASSERT_TRUE(status.ok() || absl::IsFailedPrecondition(status)) << status;
    key = store_->Find("a").value();
    const StoredKey read =
        Deserialize(AsBytes(Slurp(path_ / "a.key")), nullptr, crypto::BestBackend()).value();
    ASSERT_EQ(Serialize(read, nullptr), Serialize(*key, nullptr));
  }
  EXPECT_EQ(key->versions.size() - key->CountVerifying(), kMostRetired);
}

TEST_F(KeyStoreTest, FinishesAConversionThatWasCutShort) {
  store_.reset();
  fs::copy("keystore/testdata/format2/peer.key", path_);
  fs::copy("keystore/testdata/format1/router.key", path_);
  Write(".draft", "half a file");
  for (const char* key_file : {"", kStoreKey}) {
    EXPECT_EQ(KeyStore::Open(path_, crypto::BestBackend(), {key_file}).status().code(),
              StatusCode::kUnauthenticated);
  }
  // To a change of the store key, a plain file is an intruder.
  EXPECT_FALSE(KeyStore::Open(path_, crypto::BestBackend(), {kStoreKey, true, kStoreKey}).ok());
  Reopen({.key_file = kStoreKey, .convert = true});
  EXPECT_EQ(store_->converted(), std::vector<std::string>{"router"});
  Reopen({.key_file = kStoreKey});
  EXPECT_EQ(store_->size(), 2u);
  EXPECT_EQ(FileCount(), 2u);
}

TEST_F(KeyStoreTest, NeverOverwrites) {
  ASSERT_TRUE(store_->Add(NewKey("a")).ok());
  Write("b.key", "restored while the store was open");
  for (const std::string name : {"a", "b"}) {
    const std::string before = Slurp(path_ / (name + ".key"));
    EXPECT_EQ(store_->Add(NewKey(name)).status().code(), StatusCode::kAlreadyExists);
    EXPECT_EQ(Slurp(path_ / (name + ".key")), before);
  }
}

TEST_F(KeyStoreTest, NamesADamagedFileAndLeavesIt) {
  ASSERT_TRUE(store_->Add(NewKey("good")).ok());
  const std::string clean = Slurp(fs::path(kFormat1) / "router.key");
  std::vector<std::string> damaged = {clean + "\n", std::string(5000, 'x'),
                                      Slurp(path_ / "good.key")};
  for (size_t at = 0; at < clean.size(); ++at) {
    damaged.push_back(clean.substr(0, at));
    damaged.emplace_back(clean)[at] ^= 1 << at % 8;
  }
  for (const std::string& bytes : damaged) {
    Write("router.key", bytes);
    Reopen();
    ASSERT_EQ(store_->DamagedFiles().size(), 1u);
    EXPECT_TRUE(absl::StrContains(store_->DamagedFiles()[0].message(), "keys/router.key"));
    EXPECT_EQ(store_->Find("router").status().code(), StatusCode::kDataLoss);
    EXPECT_EQ(store_->Delete("router", {}).code(), StatusCode::kDataLoss);
    EXPECT_EQ(store_->Add(NewKey("router")).status().code(), StatusCode::kAlreadyExists);
    EXPECT_EQ(Slurp(path_ / "router.key"), bytes);
    EXPECT_TRUE(store_->Find("good").ok());
  }
}

TEST_F(KeyStoreTest, SaysWhenAFormatIsNewer) {
  const std::string body("pathseal-key\0\4anything", 22);
  Write("a.key", body + Sha256(body));
  Reopen();
  EXPECT_TRUE(absl::StrContains(store_->DamagedFiles().at(0).message(), "4, needs a newer"));
}

TEST_F(KeyStoreTest, AFailedWriteChangesNothing) {
  const KeyHandle old = store_->Add(NewKey("old")).value();
  const std::string before = Slurp(path_ / "old.key");
  rlimit limit;
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit tiny = {.rlim_cur = 50, .rlim_max = limit.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tiny);
  const absl::Status status = store_->Add(NewKey("a")).status(), rotated = Rotate("old");
  setrlimit(RLIMIT_FSIZE, &limit);
  EXPECT_TRUE(absl::StrContains(status.message(), "cannot write")) << status;
  EXPECT_EQ(rotated, status);
  EXPECT_EQ(store_->Find("old").value(), old);
  EXPECT_EQ(Slurp(path_ / "old.key"), before);
  EXPECT_EQ(FileCount(), 1u);
  EXPECT_TRUE(store_->Add(NewKey("a")).ok());
}

TEST_F(KeyStoreTest, RecoversFromACrashAfterTheLink) {
  ASSERT_TRUE(store_->Add(NewKey("a")).ok());
  fs::create_hard_link(path_ / "a.key", path_ / ".draft");
  Reopen();
  EXPECT_EQ(FileCount(), 1u);
  EXPECT_TRUE(store_->Find("a").ok());
}

TEST_F(KeyStoreTest, RefusesASecondOpener) {
  const absl::Status status = KeyStore::Open(path_, crypto::BestBackend()).status();
  EXPECT_EQ(status.code(), StatusCode::kFailedPrecondition);
  EXPECT_TRUE(absl::StrContains(status.message(), "another server"));
}

TEST_F(KeyStoreTest, DeletesOnlyWithTheRightSki) {
  const KeyHandle key = store_->Add(NewKey("a")).value();
  EXPECT_EQ(store_->Delete("a", SkisOf(NewKey("b"))).code(), StatusCode::kInvalidArgument);
  EXPECT_EQ(store_->Delete("a", {}).code(), StatusCode::kInvalidArgument);
  EXPECT_TRUE(store_->Delete("a", SkisOf(*key)).ok());
  EXPECT_EQ(store_->Find("a").status().code(), StatusCode::kNotFound);
  EXPECT_EQ(FileCount(), 0u);
}

TEST_F(KeyStoreTest, KnowsOfATwinForAsLongAsItIsStored) {
  const auto add = [&](const std::string& name, std::string_view curve, std::string_view scalar) {
    auto key = crypto::PrivateKey::FromBytes(*crypto::FindCurve(curve).value(),
                                             crypto::BestBackend(), AsBytes(scalar));
    return store_->Add(StoredKey::Of(name, Purpose::kSign, 0, MakePair(std::move(key).value()), 1))
        .value();
  };
  const KeyHandle first = add("first", "P-256", "one"), other = add("other", "P-384", "two");
  add("copy", "P-256", "one");
  EXPECT_FALSE(store_->HasTwinOf(*first->active().pair));
  const KeyHandle twin = add("twin", "P-384", "one"), second_twin = add("twin2", "P-384", "one");
  EXPECT_TRUE(store_->HasTwinOf(*first->active().pair) && store_->HasTwinOf(*twin->active().pair));
  EXPECT_FALSE(store_->HasTwinOf(*other->active().pair));
  ASSERT_TRUE(store_->Delete("twin", SkisOf(*twin)).ok());
  EXPECT_TRUE(store_->HasTwinOf(*first->active().pair));
  ASSERT_TRUE(store_->Delete("twin2", SkisOf(*second_twin)).ok());
  EXPECT_FALSE(store_->HasTwinOf(*first->active().pair));
}

TEST_F(KeyStoreTest, AMountedFolderIsListedInStepsAndItsReadingCanBeStopped) {
  const std::string pem =
      crypto::EncodePem("PUBLIC KEY", AsBytes(EncodeSpki(NewPair()->public_key)));
  const fs::path folder = path_ / "mounted";
  fs::create_directory(folder);
  for (int i = 1000; i < 1600; ++i) Write(absl::StrCat("mounted/k", i), pem);
  const auto mounted = KeyStore::Mount(folder, crypto::BestBackend(), {}).value();
  const auto rare = [](std::string_view name) { return name.ends_with("99"); };
  EXPECT_EQ(mounted->List("k1099", 1000, rare).size(), 5U);
  EXPECT_EQ(mounted->List("", 300).back()->name, "k1299");

  fs::remove(folder / "k1000");
  std::stop_source stop;
  stop.request_stop();
  EXPECT_TRUE(absl::IsCancelled(mounted->Reload({.stop = stop.get_token()})));
  EXPECT_EQ(mounted->size(), 600U);
  ASSERT_TRUE(mounted->Reload().ok());
  EXPECT_EQ(mounted->size(), 599U);
}

TEST_F(KeyStoreTest, ChecksNames) {
  for (const std::string& name : std::vector<std::string>{
           "", "A", ".a", "-a", "../a", "a/b", "a\n", {'a', 0}, std::string(129, 'a')}) {
    EXPECT_EQ(store_->Add(NewKey(name)).status().code(), StatusCode::kInvalidArgument) << name;
    EXPECT_EQ(store_->Find(name).status().code(), StatusCode::kInvalidArgument) << name;
  }
  EXPECT_TRUE(store_->Add(NewKey(std::string(128, 'a'))).ok());
  EXPECT_TRUE(store_->Add(NewKey("0._-.key")).ok());
  Reopen();
  EXPECT_EQ(store_->size(), 2u);
}

TEST_F(KeyStoreTest, OneOfManyThreadsWinsAName) {
  std::atomic<int> winners = 0;
  std::vector<std::jthread> threads(8);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (const char* name : {"a", "b", "c"}) {
        winners += store_->Add(NewKey(name)).ok();
        EXPECT_TRUE(store_->Find(name).ok());
        EXPECT_EQ(store_->List("", 1).at(0)->name, "a");
      }
    });
  }
  threads.clear();
  EXPECT_EQ(winners, 3);
}

}  // namespace
}  // namespace pathseal::keystore
