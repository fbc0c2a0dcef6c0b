// Files of router keys that are rewritten, lapse or go.
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "rpki/router_keys_fixture.h"

namespace pathseal::rpki {
namespace {

TEST_F(RouterKeysTest, NoSourceIsNotTheSameAsNoKeys) {
  ASSERT_TRUE(Open({}).ok());
  EXPECT_TRUE(absl::IsFailedPrecondition(keys_->ForValidation().status()));
  EXPECT_TRUE(keys_->Current()->empty());
  ASSERT_TRUE(Open({.files = {WriteFile(file_, FeedOf({}))}}).ok());
  EXPECT_TRUE(IsOut("--enable-bgpsec"));
  EXPECT_EQ(Logged("keys.json: has no router keys"), 1u);
}

TEST_F(RouterKeysTest, AnEmptySetIsAnOutageWhateverEmptiedIt) {
  ASSERT_TRUE(Open({.files = {folder_}}).ok());
  EXPECT_TRUE(IsOut("hold no router key"));
  WriteFile(file_, CertificateOf(a_, "AS:1"));
  EXPECT_TRUE(Eventually([&] { return IsOut("has expired"); }));
  WriteFile(file_, FeedOf({a_}));
  EXPECT_TRUE(ComesToHold({a_}));
  const std::string slurm = WriteFile(folder_ / ".slurm", SlurmOf(R"({"asn": 1})", {}));
  ASSERT_TRUE(Open({.files = {file_}, .slurm_files = {slurm}}).ok());
  EXPECT_TRUE(IsOut("SLURM's filters"));

  Sync();
  cache_.Send(Notify(7, 2));
  ASSERT_EQ(cache_.Receive(), SerialQuery(7, 1));
  cache_.Send(Response(7, 2, KeyPdu(a_, false)));
  EXPECT_TRUE(Eventually([&] { return IsOut("--enable-bgpsec"); }));
}

TEST_F(RouterKeysTest, AFeedLapsesADayAfterItsTime) {
  const auto made = [&](absl::Duration ago) {
    return absl::StrCat(R"({"metadata": {"generated": )", absl::ToUnixSeconds(absl::Now() - ago),
                        R"(}, "bgpsec_keys": [)", JsonEntry(a_), "]}");
  };
  const std::string slurm = WriteFile(folder_ / ".slurm", SlurmOf("", {b_}));
  WriteFile(file_, made(absl::Hours(24) - absl::Seconds(3)));
  ASSERT_TRUE(Open({.files = {folder_}, .slurm_files = {slurm}}).ok());
  EXPECT_TRUE(Holds({a_, b_}));
  EXPECT_TRUE(Eventually([&] { return IsOut("has lapsed"); }));  // Though an assertion is left.
  EXPECT_TRUE(ComesToBe(kDown));
  EXPECT_EQ(Logged("keys.json has lapsed: it was made at"), 1u);
  WriteFile(folder_ / "second.csv", CsvOf({c_}));
  EXPECT_TRUE(ComesToHold({b_, c_}));

  WriteFile(folder_ / "old.cer", CertificateOf(b_, "AS:2"));
  ASSERT_TRUE(Open({.files = {folder_}}).ok());
  EXPECT_TRUE(Holds({c_}));
  ASSERT_TRUE(Open({.files = {folder_}, .expiry = {.ignored = true}}).ok());
  EXPECT_TRUE(Holds({a_, b_, c_}));
}

TEST_F(RouterKeysTest, WhatCannotBeReadLapses) {
  const std::filesystem::path keys = folder_ / "keys";
  const ExpiryRules brief = {.lifetime = absl::Seconds(1)};
  const std::function<void()> losses[] = {
      [&] { WriteFile(keys / "a.csv", "ASN,Subj"); },
      [&] { std::filesystem::rename(keys, folder_ / "moved"); }};
  for (const auto& lose : losses) {
    WriteFile(keys / "a.csv", CsvOf({a_}));
    ASSERT_TRUE(Open({.files = {keys}, .expiry = brief}).ok());
    const absl::Time start = absl::Now();
    lose();
    EXPECT_TRUE(Eventually([&] { return IsOut("has lapsed"); }));
    EXPECT_GE(absl::Now() - start, brief.lifetime);
    WriteFile(keys / "a.csv", CsvOf({b_}));
    EXPECT_TRUE(ComesToHold({b_}));
  }

  const std::string slurm = WriteFile(folder_ / "slurm", SlurmOf(R"({"asn": 1})", {c_}));
  WriteFile(file_, FeedOf({a_, b_}));
  ASSERT_TRUE(Open({.files = {file_}, .slurm_files = {slurm}, .expiry = brief}).ok());
  EXPECT_TRUE(Holds({b_, c_}));
  std::filesystem::remove(slurm);
  EXPECT_TRUE(ComesToHold({b_}));  // Its filter stays.

  const std::string other = WriteFile(folder_ / "other", SlurmOf(R"({"asn": 1})", {}));
  WriteFile(slurm, SlurmOf("", {c_}));
  ASSERT_TRUE(Open({.files = {file_}, .slurm_files = {slurm, other}, .expiry = brief}).ok());
  WriteFile(slurm, SlurmOf(R"({"asn": 1})", {}));  // It drops its assertion, but overlaps.
  EXPECT_TRUE(ComesToHold({b_}));
}

TEST_F(RouterKeysTest, AVaultFollowsEachOfItsCertificates) {
  std::string list;
  std::vector<std::filesystem::path> certificates;
  for (const Router& router : {a_, b_, c_}) {
    const std::string hex = absl::AsciiStrToUpper(absl::BytesToHexString(router.ski));
    absl::StrAppend(&list, router.asn, "-SKI: ", hex, "\n");
    certificates.push_back(folder_ / hex.substr(0, 2) / hex.substr(2, 4) /
                           (hex.substr(6) + ".cert"));
    WriteFile(certificates.back(), CertificateOf(router, ""));
  }
  const std::string path = WriteFile(folder_ / "ski-list.txt", list);
  ASSERT_TRUE(Open({.files = {path}}).ok());
  EXPECT_TRUE(IsOut("has expired"));
  ASSERT_TRUE(Open({.files = {path}, .expiry = {.ignored = true}}).ok());
  WriteFile(certificates[0], "damaged");
  EXPECT_TRUE(ComesToHold({b_, c_}));
  std::filesystem::remove(certificates[1]);
  EXPECT_TRUE(ComesToHold({c_}));
}

TEST_F(RouterKeysTest, AFeedFromTheFutureLapsesByItsFile) {
  WriteFile(file_, absl::StrCat(R"({"metadata": {"generated": 9e12}, "bgpsec_keys": [)",
                                JsonEntry(a_), "]}"));
  ASSERT_TRUE(Open({.files = {file_}}).ok());
  EXPECT_TRUE(Holds({a_}));
  last_write_time(std::filesystem::path(file_),
                  std::chrono::file_clock::now() - std::chrono::hours(25));
  EXPECT_TRUE(Eventually([&] { return IsOut("has lapsed"); }));
}

TEST_F(RouterKeysTest, AStrayFileHoldsUpNoOther) {
  const std::filesystem::path stray = folder_ / "a stray";
  const std::function<void()> strays[] = {
      [&] { WriteFile(stray, "{"); }, [&] { WriteFile(stray, ""); },
      [&] { WriteFile(stray, SlurmOf("", {c_})); },
      [&] { std::filesystem::create_symlink("nowhere", stray); },
      [&] { std::filesystem::create_symlink(".", stray); }};
  for (const auto& add_stray : strays) {
    const std::string second = WriteFile(folder_ / "second.csv", CsvOf({b_}));
    WriteFile(file_, FeedOf({a_}));
    ASSERT_TRUE(Open({.files = {folder_}}).ok());
    add_stray();
    ASSERT_TRUE(ComesToBe(kStale));
    EXPECT_PRED2(Mentions, keys_->Sources()[0].error, "a stray");
    std::filesystem::remove(second);
    EXPECT_TRUE(ComesToHold({a_}));
    WriteFile(file_, FeedOf({b_}));
    EXPECT_TRUE(ComesToHold({b_}));
    EXPECT_PRED2(Mentions, Open({.files = {folder_}}).message(), "a stray");
    std::filesystem::remove(stray);
  }
  EXPECT_GT(Logged("give it with --slurm"), 0u);
}

TEST_F(RouterKeysTest, ABadSourceEndsTheStart) {
  WriteFile(file_, FeedOf({a_}).substr(0, 200));
  EXPECT_PRED2(Mentions, Open({.files = {file_}}).message(), file_);
  EXPECT_PRED2(Mentions, Open({.slurm_files = {file_}}).message(), file_);
  for (const char* address : {"", "cache", "cache:", ":323", "::1:323", "cache:0", "cache:65536"}) {
    EXPECT_PRED2(Mentions, Open({.caches = {address}}).message(), "HOST:PORT");
  }
}

TEST_F(RouterKeysTest, AFileReloadsAndItsLastGoodSetStays) {
  Router wrong = c_;
  wrong.ski = a_.ski;
  ASSERT_TRUE(Open({.files = {WriteFile(file_, FeedOf({a_, wrong})), file_}}).ok());
  const std::shared_ptr<const KeySet> first = keys_->Current();

  WriteFile(file_, FeedOf({b_}).substr(0, 200));
  ASSERT_TRUE(ComesToBe(kStale));
  EXPECT_EQ(keys_->Current(), first);
  std::filesystem::remove(file_);
  ASSERT_TRUE(Eventually([&] { return keys_->Sources()[0].failures == 2; }));
  WriteFile(file_, CsvOf({wrong, a_}));
  ASSERT_TRUE(ComesToBe(kUp));
  EXPECT_EQ(keys_->Current(), first);
  EXPECT_EQ(changes_, 0);

  WriteFile(file_, FeedOf({wrong, b_}));
  ASSERT_TRUE(ComesToHold({b_}));
  EXPECT_TRUE(Eventually([&] { return changes_ == 1; }));
  ASSERT_EQ(keys_->Sources().size(), 1u);
  EXPECT_EQ(keys_->Sources()[0].skipped, 1u);
  EXPECT_EQ(Logged("skipped the key of AS3"), 1u);
  EXPECT_EQ(Logged("the last good contents stay"), 2u);
}

TEST_F(RouterKeysTest, ReloadDoesNotWaitForTheNextLook) {
  ASSERT_TRUE(Open({.files = {WriteFile(file_, FeedOf({a_}))}}, absl::Hours(1)).ok());
  WriteFile(file_, FeedOf({b_}));
  keys_->Reload();
  EXPECT_TRUE(ComesToHold({b_}));
}

TEST_F(RouterKeysTest, ReadersSeeOnlyWholeSets) {
  ASSERT_TRUE(Open({.files = {folder_}}).ok());
  WriteFile(file_, FeedOf({a_, b_}));
  ASSERT_TRUE(ComesToHold({a_, b_}));
  const std::jthread reader([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      ASSERT_EQ(keys_->ForValidation().value()->size(), 2u);
      std::this_thread::yield();
    }
  });
  for (const Router& other : {c_, b_, c_, b_}) {
    WriteFile(file_, FeedOf({a_, other}));
    ASSERT_TRUE(ComesToHold({a_, other}));
  }
}

TEST_F(RouterKeysTest, KeysExpireWithoutAReload) {
  const auto until = [](int64_t seconds) {
    return absl::StrCat(", \"expires\": ", absl::ToUnixSeconds(absl::Now()) + seconds);
  };
  WriteFile(file_, JsonFeed(JsonEntry(a_, until(-1)) + "," + JsonEntry(b_, until(3)) + "," +
                            JsonEntry(c_, until(999))));
  ASSERT_TRUE(Open({.files = {file_}}).ok());
  EXPECT_TRUE(Holds({b_, c_}));
  EXPECT_TRUE(ComesToHold({c_}));
  EXPECT_EQ(keys_->Sources()[0].skipped, 2u);
  EXPECT_EQ(Logged("it expired at"), 2u);
}

TEST_F(RouterKeysTest, SlurmFilesApplyAsASet) {
  const Router new_a(a_.asn);
  const std::string one = WriteFile(folder_ / "one", SlurmOf(R"({"asn": 1})", {new_a}));
  const std::string two = WriteFile(folder_ / "two", SlurmOf("", {a_}));
  const RouterKeysOptions options = {.files = {WriteFile(file_, FeedOf({a_, b_}))},
                                     .slurm_files = {one, two}};
  EXPECT_PRED2(Mentions, Open(options).message(), "both name AS1");
  WriteFile(two, SlurmOf("", {c_}));
  ASSERT_TRUE(Open(options).ok());
  EXPECT_TRUE(Holds({new_a, b_, c_}));

  WriteFile(two, SlurmOf(R"({"asn": 1}, {"asn": 2})", {}));
  ASSERT_TRUE(ComesToBe(kStale, 2));
  EXPECT_TRUE(Holds({new_a, b_, c_}));
  WriteFile(one, SlurmOf("", {c_}));
  EXPECT_TRUE(ComesToHold({c_}));
  EXPECT_TRUE(ComesToBe(kUp, 2));
}

}  // namespace
}  // namespace pathseal::rpki
