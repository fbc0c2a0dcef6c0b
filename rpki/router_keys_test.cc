// Sources that change: files that are rewritten, a scripted cache, and StayRTR.
#include "rpki/router_keys.h"

#include <arpa/inet.h>
#include <gtest/gtest.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <mutex>
#include <sstream>
#include <thread>

#include "absl/log/check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "base/descriptor.h"
#include "base/status.h"
#include "rpki/rtr/session.h"
#include "rpki/testing.h"

namespace pathseal::rpki {
namespace {

using enum SourceState;
using reference::BigEndian;
using reference::Mentions;

constexpr int kPatienceMs = 20'000;

bool Eventually(const std::function<bool()>& condition) {
  for (int waited = 0; waited < kPatienceMs; waited += 5) {
    if (condition()) return true;
    absl::SleepFor(absl::Milliseconds(5));
  }
  return false;
}

std::string Pdu(uint8_t type, uint16_t field, const std::string& body = "", uint8_t version = 1) {
  return BigEndian(version, 1) + BigEndian(type, 1) + BigEndian(field, 2) +
         BigEndian(8 + body.size(), 4) + body;
}
std::string ResetQuery() { return Pdu(2, 0); }
std::string SerialQuery(uint16_t session, uint32_t serial) {
  return Pdu(1, session, BigEndian(serial, 4));
}
std::string Notify(uint16_t session, uint32_t serial) {
  return Pdu(0, session, BigEndian(serial, 4));
}
std::string KeyPdu(const Router& router, bool announce = true) {
  return Pdu(9, announce ? 0x100 : 0, router.ski + BigEndian(router.asn, 4) + router.spki);
}
std::string Response(uint16_t session, uint32_t serial, const std::string& payload,
                     uint32_t refresh = 3600, uint32_t expire = 7200) {
  return Pdu(3, session) + Pdu(4, 0, std::string(12, '\1')) + payload +
         Pdu(6, 0, std::string(24, '\1')) +
         Pdu(7, session,
             BigEndian(serial, 4) + BigEndian(refresh, 4) + BigEndian(1, 4) + BigEndian(expire, 4));
}

// The far end of RTR on a loopback port, which the test drives step by step.
class MockCache {
 public:
  MockCache() : listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    PCHECK(bind(listener_.get(), generic, size) == 0 && listen(listener_.get(), 8) == 0 &&
           getsockname(listener_.get(), generic, &size) == 0);
    address_ = absl::StrCat("127.0.0.1:", ntohs(address.sin_port));
  }

  // Returns the first PDU of the next connection; empty if none comes.
  std::string Accept(int patience_ms = kPatienceMs) {
    if (!Readable(listener_, patience_ms)) return "";
    peer_ = Descriptor(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    return Receive();
  }
  std::string Receive() {
    std::string bytes(1024, '\0');
    if (!Readable(peer_, kPatienceMs)) return "";
    return bytes.substr(0, std::max<ssize_t>(0, recv(peer_.get(), bytes.data(), bytes.size(), 0)));
  }
  void Send(std::string_view bytes) {
    ASSERT_EQ(send(peer_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL), std::ssize(bytes));
  }
  void Offer(std::string_view bytes) {
    send(peer_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  }
  void HangUp() { peer_ = Descriptor(); }

  const std::string& address() const { return address_; }

 private:
  static bool Readable(const Descriptor& fd, int patience_ms) {
    pollfd wanted{fd.get(), POLLIN};
    return poll(&wanted, 1, patience_ms) == 1;
  }

  Descriptor listener_, peer_;
  std::string address_;
};

class RouterKeysTest : public testing::Test {
 protected:
  absl::Status Open(RouterKeysOptions options, absl::Duration poll = absl::Milliseconds(20)) {
    options.poll_interval = poll;
    options.on_change = [this] { ++changes_; };
    options.log = [this](absl::LogSeverity, std::string_view line) {
      const std::lock_guard lock(mutex_);
      log_.emplace_back(line);
    };
    ASSIGN_OR_RETURN(std::unique_ptr<RouterKeys> keys, RouterKeys::Open(std::move(options)));
    keys_ = std::move(keys);
    return absl::OkStatus();
  }

  bool Holds(const std::vector<Router>& routers) const {
    const auto set = keys_->ForValidation();
    return set.ok() && std::ranges::equal((*set)->keys(), KeysOf(routers));
  }
  bool IsOut(std::string_view cause) const {
    const absl::Status status = keys_->ForValidation().status();
    return absl::IsUnavailable(status) && Mentions(status.message(), cause);
  }
  bool ComesToHold(const std::vector<Router>& routers) const {
    return Eventually([&] { return Holds(routers); });
  }
  bool ComesToBe(SourceState state, size_t source = 0) const {
    return Eventually([&] { return keys_->Sources().at(source).state == state; });
  }
  size_t Logged(std::string_view text) {
    const std::lock_guard lock(mutex_);
    return std::ranges::count_if(log_,
                                 [&](const std::string& line) { return Mentions(line, text); });
  }

  // Connects to cache_, which has a_ in session 7 with serial 1.
  void Sync(uint32_t refresh = 3600, uint32_t expire = 7200) {
    ASSERT_TRUE(
        Open({.caches = {cache_.address()}, .rtr = {.least_expire = std::chrono::seconds(1)}})
            .ok());
    ASSERT_EQ(cache_.Accept(), ResetQuery());
    cache_.Send(Response(7, 1, KeyPdu(a_), refresh, expire));
    ASSERT_TRUE(ComesToHold({a_}));
  }

  const std::filesystem::path folder_ = MakeFolder();
  const std::string file_ = folder_ / "keys.json";
  const Router a_{1}, b_{2}, c_{3};
  MockCache cache_;
  std::mutex mutex_;
  std::vector<std::string> log_;
  std::atomic<int> changes_ = 0;
  std::unique_ptr<RouterKeys> keys_;
};

TEST_F(RouterKeysTest, NoSourceIsNotTheSameAsNoKeys) {
  ASSERT_TRUE(Open({}).ok());
  EXPECT_TRUE(absl::IsFailedPrecondition(keys_->ForValidation().status()));
  EXPECT_TRUE(keys_->Current()->keys().empty());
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
      ASSERT_EQ(keys_->ForValidation().value()->keys().size(), 2u);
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

TEST_F(RouterKeysTest, CachesAndFilesMergeOnceACacheHasData) {
  MockCache second;
  ASSERT_TRUE(Open({.files = {WriteFile(file_, FeedOf({c_}))},
                    .caches = {cache_.address(), second.address()}})
                  .ok());
  ASSERT_EQ(cache_.Accept(), ResetQuery());
  cache_.Send(Pdu(10, 2, BigEndian(0, 4) + BigEndian(5, 4) + "wait\n"));
  ASSERT_EQ(cache_.Accept(), ResetQuery());
  EXPECT_TRUE(absl::IsUnavailable(keys_->ForValidation().status()));
  EXPECT_TRUE(Eventually([&] { return Logged("No Data Available") == 1; }));
  EXPECT_EQ(Logged("\n"), 0u);

  cache_.Send(Response(7, 1, ""));
  EXPECT_TRUE(ComesToHold({c_}));
  EXPECT_TRUE(Eventually([&] { return changes_ == 1; }));  // The set is the same, but now usable.
  ASSERT_EQ(second.Accept(), ResetQuery());
  second.Send(Response(8, 1, KeyPdu(b_) + KeyPdu(c_) + KeyPdu(Router(4, "P-384"))));
  EXPECT_TRUE(ComesToHold({b_, c_}));
  EXPECT_EQ(keys_->Sources()[2].skipped, 1u);
}

TEST_F(RouterKeysTest, FollowsNotificationsAndResets) {
  Sync();
  Router impostor = b_;  // StayRTR announces a replacement before it withdraws the old key.
  impostor.spki = c_.spki;
  cache_.Send(Notify(7, 2));
  ASSERT_EQ(cache_.Receive(), SerialQuery(7, 1));
  cache_.Send(Response(7, 2, KeyPdu(impostor) + Notify(7, 3)));
  ASSERT_EQ(cache_.Receive(), SerialQuery(7, 2));
  cache_.Send(Response(7, 3, KeyPdu(b_) + KeyPdu(impostor, false) + KeyPdu(a_, false)));
  ASSERT_TRUE(ComesToHold({b_}));

  cache_.Send(Notify(7, 4));
  ASSERT_EQ(cache_.Receive(), SerialQuery(7, 3));
  cache_.Send(Pdu(8, 0));
  ASSERT_EQ(cache_.Receive(), ResetQuery());
  cache_.Send(Response(7, 4, KeyPdu(c_)));
  ASSERT_TRUE(ComesToHold({c_}));
}

TEST_F(RouterKeysTest, AnotherSessionIdFlushesTheKeys) {
  const std::string refused = Pdu(10, 0, BigEndian(0, 8));
  for (const std::string& answer :
       {Notify(8, 2), Response(8, 2, ""), Pdu(3, 7) + Response(8, 2, "").substr(8), refused}) {
    Sync();
    cache_.Send(Notify(7, 2));
    ASSERT_EQ(cache_.Receive(), SerialQuery(7, 1));
    cache_.Send(answer);
    EXPECT_EQ(cache_.Receive().substr(0, 4), answer == refused ? "" : refused.substr(0, 4));
    ASSERT_EQ(cache_.Accept(), ResetQuery());
    EXPECT_TRUE(Eventually([&] { return IsOut("no RTR cache has live"); }));
    EXPECT_TRUE(keys_->Current()->keys().empty());
    cache_.Send(Response(8, 1, KeyPdu(b_)));
    EXPECT_TRUE(ComesToHold({b_}));
  }
}

TEST_F(RouterKeysTest, ACacheThatTricklesIsCutOff) {
  ASSERT_TRUE(
      Open({.caches = {cache_.address()}, .rtr = {.response = std::chrono::seconds(1)}}).ok());
  ASSERT_EQ(cache_.Accept(), ResetQuery());
  cache_.Send(Pdu(3, 7));
  EXPECT_TRUE(Eventually([&] {
    cache_.Offer(Pdu(4, 0, std::string(12, '\1')));
    return Logged("not finished its response in 1 s") == 1;
  }));
}

TEST_F(RouterKeysTest, OldKeysServeUntilANewSetIsWhole) {
  Sync();
  cache_.Send(Notify(7, 2));
  ASSERT_EQ(cache_.Receive(), SerialQuery(7, 1));
  cache_.HangUp();  // It restarts, and so the next session is another.

  ASSERT_EQ(cache_.Accept(), ResetQuery());
  cache_.Send(Pdu(3, 8) + KeyPdu(b_) + KeyPdu(c_).substr(0, 50));
  cache_.HangUp();
  ASSERT_EQ(cache_.Accept(), ResetQuery());
  EXPECT_TRUE(ComesToBe(kStale));
  EXPECT_TRUE(Holds({a_}));
  cache_.Send(Response(9, 1, KeyPdu(c_)));
  EXPECT_TRUE(ComesToHold({c_}));
  EXPECT_EQ(keys_->Sources()[0].state, kUp);
  EXPECT_EQ(keys_->Sources()[0].failures, 2u);
}

TEST_F(RouterKeysTest, RefreshesOnTimeAndExpiresWhenTheCacheFallsSilent) {
  Sync(/*refresh=*/1, /*expire=*/2);
  ASSERT_EQ(cache_.Receive(), SerialQuery(7, 1));
  ASSERT_TRUE(ComesToBe(kDown));
  EXPECT_TRUE(absl::IsUnavailable(keys_->ForValidation().status()));
  EXPECT_TRUE(keys_->Current()->keys().empty());
  cache_.Send(Response(7, 1, ""));
  EXPECT_TRUE(ComesToHold({a_}));
}

TEST_F(RouterKeysTest, ACacheOfVersionZeroIsNamedAndLeftAlone) {
  MockCache second;
  ASSERT_TRUE(Open({.caches = {cache_.address(), second.address()}}).ok());
  ASSERT_EQ(cache_.Accept() + second.Accept(), ResetQuery() + ResetQuery());
  cache_.Send(Pdu(10, 4, BigEndian(0, 8), /*version=*/0));
  second.Send(Pdu(3, 7, "", /*version=*/0));
  EXPECT_TRUE(Eventually([&] { return Logged("version 0, which carries no router keys") == 2; }));
  EXPECT_EQ(cache_.Accept(/*patience_ms=*/1000) + second.Accept(0), "");
  EXPECT_TRUE(absl::IsUnavailable(keys_->ForValidation().status()));
}

TEST_F(RouterKeysTest, ASessionTakesAnySplitAndSurvivesAnyBytes) {
  const std::string response = Response(7, 1, KeyPdu(a_));
  rtr::Session session;
  for (const char& byte : response) {
    EXPECT_FALSE(session.TakeSync().has_value());
    ASSERT_TRUE(session.Receive(AsBytes({&byte, 1})).ok());
  }
  EXPECT_EQ(session.TakeSync().value().keys->keys.size(), 1u);
  session.Refresh();
  ASSERT_TRUE(session.Receive(AsBytes(Response(7, 1, "", /*refresh=*/0))).ok());
  EXPECT_EQ(session.TakeSync().value().timers.refresh.count(), 1);

  for (const auto& [bytes, code] : {std::pair(Pdu(3, 7) + Pdu(11, 0), 5),
                                    {Pdu(3, 7) + Pdu(4, 0), 0},
                                    {Pdu(3, 7) + Pdu(8, 0, "", 0), 8},
                                    {Pdu(3, 7, "", 2), 4},
                                    {Pdu(8, 0), 0},
                                    {KeyPdu(a_), 0},
                                    {Response(7, 1, KeyPdu(a_) + KeyPdu(a_)), 7},
                                    {Response(7, 1, KeyPdu(a_, false)), 6},
                                    {Response(7, 1, "", 86'401), 0},
                                    {Response(7, 1, "", 1, 599), 0},
                                    {Response(7, 1, "", 1, 172'801), 0},
                                    {"HTTP/1.1 400 Bad Request", 0},
                                    {response + Notify(7, 2) + Pdu(3, 7) + KeyPdu(b_, false), 6}}) {
    rtr::Session refusing;
    EXPECT_FALSE(refusing.Receive(AsBytes(bytes)).ok());
    EXPECT_PRED2(Mentions, refusing.TakeOutput().substr(8), Pdu(10, code).substr(0, 4));
  }

  std::mt19937 random(6);
  for (int round = 0; round < 3000; ++round) {
    rtr::Session fuzzed;
    fuzzed.Receive(AsBytes(reference::Mutate(response, random))).IgnoreError();
    const std::optional<rtr::Sync> sync = fuzzed.TakeSync();
    if (!sync) continue;
    for (const ListedKey& listed : sync->keys.value().keys)
      ASSERT_EQ(AsString(listed.key.ski), a_.ski);
  }
}

TEST_F(RouterKeysTest, RetriesWithinSecondsButEverMoreSlowly) {
  ASSERT_TRUE(Open({.caches = {cache_.address()}}).ok());
  ASSERT_EQ(cache_.Accept(), ResetQuery());
  for (const int pause_ms : {500, 1000}) {
    const absl::Time start = absl::Now();
    cache_.HangUp();
    ASSERT_EQ(cache_.Accept(), ResetQuery());
    EXPECT_GE(absl::Now() - start, absl::Milliseconds(pause_ms - 10));
  }
  EXPECT_EQ(Logged("closed the connection"), 1u);
}

TEST_F(RouterKeysTest, AMillionPrefixesTakeNoMemory) {
  const auto heap = [] { return mallinfo().uordblks + mallinfo().hblkhd; };
  std::string thousand;
  for (int i = 0; i < 1000; ++i) {
    thousand += i % 5 == 0 ? Pdu(6, 0, BigEndian(i, 8) + std::string(16, '\1'))
                           : Pdu(4, 0, BigEndian(i, 8) + std::string(4, '\1'));
  }
  Sync();
  cache_.Send(Pdu(8, 0));
  ASSERT_EQ(cache_.Receive(), ResetQuery());
  const int before = heap();
  cache_.Send(Pdu(3, 8) + KeyPdu(b_));
  for (int i = 0; i < 1000; ++i) cache_.Send(thousand);
  cache_.Send(Response(8, 1, KeyPdu(c_)).substr(8));
  ASSERT_TRUE(ComesToHold({b_, c_}));
  EXPECT_LT(heap(), before + (1 << 20));
}

// Each step holds a query and the PDUs that answered it.
TEST(RecordedCacheTest, GetsTheSameQueriesAndYieldsItsKeys) {
  if (reference::PublicDataFolder().empty()) GTEST_SKIP() << "needs PATHSEAL_TEST_DATA";
  std::stringstream text;
  text << std::ifstream(reference::PublicDataFolder() + "/rtr/stayrtr-0.5.1-pdus.json").rdbuf();
  std::vector<std::vector<std::string>> steps;
  for (const std::string_view word : absl::StrSplit(text.str(), '"')) {
    if (word == "query") steps.emplace_back();
    if (word.starts_with('0')) steps.back().push_back(reference::FromHex(word));
  }

  rtr::Session session;
  for (const auto& [step, keys, skipped] : {std::tuple(1, 2u, 0u),
                                            {3, 3, 0},     // A key is added,
                                            {4, 2, 0},     // one withdrawn,
                                            {5, 1, 1},     // one replaced under the same SKI,
                                            {6, 2, 1}}) {  // and one given a second AS.
    session.Refresh();
    EXPECT_EQ(session.TakeOutput(), steps.at(step).at(0)) << step;
    for (const std::string& pdu : std::span(steps[step]).subspan(1)) {
      ASSERT_TRUE(session.Receive(AsBytes(pdu)).ok()) << step;
    }
    const KeyList list = session.TakeSync().value().keys.value();
    EXPECT_EQ(list.keys.size(), keys) << step;
    EXPECT_EQ(list.skipped, skipped) << step;
  }
  EXPECT_TRUE(absl::IsUnimplemented(rtr::Session().Receive(AsBytes(steps[2].at(1)))));
}

// Serves one local file on loopback, and fetches nothing.
class StayRtr {
 public:
  StayRtr(const std::string& program, const std::string& address, const std::string& file,
          const char* protocol) {
    const char* arguments[] = {program.c_str(),    "-bind",       address.c_str(),
                               "-metrics.addr",    "127.0.0.1:0", "-cache",
                               file.c_str(),       "-refresh",    "1",
                               "-checktime=false", "-protocol",   protocol,
                               "-rtr.retry",       "1",           nullptr};
    CHECK_EQ(posix_spawn(&pid_, program.c_str(), nullptr, nullptr, const_cast<char**>(arguments),
                         nullptr),
             0);
  }
  StayRtr(const StayRtr&) = delete;
  ~StayRtr() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

 private:
  pid_t pid_ = 0;
};

TEST_F(RouterKeysTest, FollowsStayRtrThroughChangesAndRestarts) {
  const std::string program = reference::FindProgram("stayrtr");
  if (program.empty()) GTEST_SKIP() << "needs stayrtr";
  const std::string address = MockCache().address();  // A port that was free just now.
  ASSERT_TRUE(Open({.caches = {address}}).ok());
  std::optional<StayRtr> cache;
  cache.emplace(program, address, WriteFile(file_, FeedOf({a_, b_})), "1");
  ASSERT_TRUE(ComesToHold({a_, b_}));

  const Router second_a(a_.asn);
  Router impostor = b_;  // StayRTR serves a wrong SKI unchecked.
  impostor.spki = c_.spki;
  WriteFile(file_, FeedOf({a_, second_a, impostor, c_}));
  ASSERT_TRUE(ComesToHold({a_, second_a, c_}));
  EXPECT_EQ(keys_->Sources()[0].skipped, 1u);
  EXPECT_EQ(Logged("skipped the key of AS2"), 1u);

  cache.reset();
  ASSERT_TRUE(ComesToBe(kStale));
  EXPECT_TRUE(Holds({a_, second_a, c_}));
  cache.emplace(program, address, WriteFile(file_, FeedOf({b_})), "2");
  ASSERT_TRUE(ComesToHold({b_}));

  cache.emplace(program, address, file_, "0");
  EXPECT_TRUE(Eventually([&] { return Logged("only RTR version 0") == 1; }));
  EXPECT_TRUE(Holds({b_}));
}

}  // namespace
}  // namespace pathseal::rpki
