// Router keys over RTR: from a scripted cache, a recorded one, and StayRTR.
#include <malloc.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include <fstream>
#include <sstream>

#include "absl/strings/str_split.h"
#include "rpki/router_keys_fixture.h"
#include "rpki/rtr/session.h"

namespace pathseal::rpki {
namespace {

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

TEST_F(RouterKeysTest, FilesAndCachesShareOneBound) {
  ASSERT_TRUE(
      Open(
          {.files = {WriteFile(file_, FeedOf({a_}))}, .caches = {cache_.address()}, .most_keys = 3})
          .ok());
  ASSERT_EQ(cache_.Accept(), ResetQuery());
  cache_.Send(Response(7, 1, KeyPdu(b_) + Notify(7, 2)));
  ASSERT_EQ(cache_.Receive(), SerialQuery(7, 1));
  cache_.Send(Response(7, 2, KeyPdu(c_) + KeyPdu(Router(4, "P-384"))));
  ASSERT_EQ(cache_.Accept(), ResetQuery());
  EXPECT_TRUE(Eventually([&] { return Logged("too many router keys") == 1; }));
  EXPECT_TRUE(Holds({a_, b_}));

  const Router d(4);
  cache_.Send(Response(8, 1, KeyPdu(c_) + KeyPdu(d)));  // They fit in place of the old one.
  ASSERT_TRUE(ComesToHold({a_, c_, d}));
  WriteFile(file_, FeedOf({a_, b_}));
  ASSERT_TRUE(ComesToBe(kStale));
  EXPECT_TRUE(Holds({a_, c_, d}));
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
    EXPECT_TRUE(keys_->Current()->empty());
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
  EXPECT_TRUE(keys_->Current()->empty());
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
  EXPECT_EQ(session.TakeSync().value().keys->usable.size(), 1u);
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
    for (const RouterKey& key : sync->keys.value().usable.keys())
      ASSERT_EQ(AsString(key.ski), a_.ski);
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
    const rtr::CacheKeys list = session.TakeSync().value().keys.value();
    EXPECT_EQ(list.usable.size(), keys) << step;
    EXPECT_EQ(list.notes.skipped, skipped) << step;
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
