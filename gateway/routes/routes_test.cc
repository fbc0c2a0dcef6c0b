// The parts of routes/ that hang on time or on numbers. tests/gateway has the rules of routing.
#include <gtest/gtest.h>

#include <map>
#include <random>

#include "absl/strings/str_cat.h"
#include "gateway/routes/desk.h"
#include "gateway/routes/job_queue.h"
#include "gateway/routes/prefix_map.h"
#include "gateway/routes/prefix_set.h"

namespace pathseal::gateway {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

// The server answers a probe, which has one route at most, as `probes_get` says, and a batch only
// when the test does.
class DeskTest : public testing::Test {
 protected:
  struct Call {
    size_t size;
    Desk::Finish finish;
    Clock::time_point deadline;
    uint32_t peer_as;
  };

  DeskTest() { Pass(seconds(1)); }

  std::shared_ptr<Ticket> Submit(size_t size) {
    const auto ticket =
        std::make_shared<Ticket>(Batch{.questions = std::vector<Question>(size)}, [] {});
    desk_.Submit(ticket);
    return ticket;
  }

  void Pass(Clock::duration time) {
    for (const auto end = now_ + time; now_ < end;) {
      desk_.Tick(now_ += milliseconds(200));
      if (!probe_ || (!probes_get_ && now_ < probe_->deadline)) continue;
      const absl::Status status = probes_get_.value_or(absl::DeadlineExceededError("late"));
      std::exchange(probe_, {})->finish(status.ok() ? absl::StatusOr<Answers>(Answers()) : status);
    }
  }

  Clock::time_point now_;
  std::optional<absl::Status> probes_get_ = absl::OkStatus();  // Empty for silence.
  std::optional<Call> probe_;
  std::vector<Call> batches_;
  int returns_ = 0;
  Desk desk_{"work",
             [this](const Batch& batch, Clock::duration limit, Desk::Finish finish) {
               (limit == seconds(4) ? probe_.emplace() : batches_.emplace_back()) = {
                   batch.questions.size(), std::move(finish), now_ + limit, batch.peer_as};
               return std::make_shared<int>();
             },
             [this] { ++returns_; }};
};

TEST_F(DeskTest, ASlowOrRefusingServerThatStillAnswersIsNoOutage) {
  const auto ticket = Submit(1000);
  Pass(seconds(60));
  for (int i = 0; i < 50; ++i) {
    Call(batches_.back()).finish(absl::ResourceExhaustedError("full"));
    Pass(milliseconds(200));
  }
  EXPECT_FALSE(ticket->done);
  EXPECT_EQ(batches_.size(), 51U);
  for (int i = 0; i < 1000; ++i) Call(batches_.back()).finish(Answers());
  EXPECT_TRUE(ticket->done && ticket->answers && desk_.up());
}

TEST_F(DeskTest, ABatchThatIsTooLargeGoesInPortionsThatTheSameKeysJudge) {
  const auto ticket = Submit(1000);
  for (int calls = 0; !ticket->done; ++calls) {
    ASSERT_LT(calls, 20);
    const Call call = batches_.back();
    const bool is_old = calls < 4;
    const Answers answers{std::vector(call.size, is_old ? Verdict::kValid : Verdict::kNotValid),
                          is_old ? "old" : "new"};
    call.finish(call.size <= 150 ? absl::StatusOr<Answers>(answers)
                                 : absl::ResourceExhaustedError(""));
    Pass(milliseconds(200));
  }
  EXPECT_EQ(ticket->answers.value().verdicts, std::vector(1000, Verdict::kNotValid));
}

TEST_F(DeskTest, DuringAnOutageTheNewestRouteIsTheProbe) {
  const auto ticket = Submit(1);
  Call(batches_.at(0)).finish(absl::InternalError("that route"));
  desk_.Submit(std::make_shared<Ticket>(Batch{.peer_as = 7, .questions = {{}}}, [] {}));
  probes_get_.reset();
  Pass(seconds(2));
  EXPECT_EQ(probe_.value().peer_as, 7U);
}

TEST_F(DeskTest, NoRouteWaitsFiveSecondsForASilentServer) {
  for (int ticks = 0; ticks < 30; ++ticks) {
    probes_get_ = ticks % 2 == 0 ? std::nullopt : std::optional(absl::ResourceExhaustedError(""));
    desk_.Doubt();
    Pass(ticks * milliseconds(200));
    const auto ticket = Submit(100);
    Pass(milliseconds(4600));
    ASSERT_TRUE(ticket->done && !ticket->answers && Submit(1)->done) << ticks;
    probes_get_ = absl::OkStatus();
    Pass(seconds(2));
    ASSERT_EQ(returns_, ticks + 1);
  }
}

TEST_F(DeskTest, ACallThatIsStuckIsMadeAgainAndAnyOtherErrorIsAnOutage) {
  const auto ticket = Submit(1);
  Pass(seconds(3));
  ASSERT_LE(batches_.at(0).deadline, now_);
  Call(batches_[0]).finish(absl::DeadlineExceededError("late"));
  Pass(milliseconds(200));
  EXPECT_TRUE(!ticket->done && desk_.up());
  EXPECT_EQ(batches_.at(1).deadline, now_ + seconds(6));

  probes_get_.reset();
  Call(batches_[1]).finish(absl::InternalError("broken"));
  EXPECT_TRUE(ticket->done && !ticket->answers && !desk_.up());
  Pass(seconds(2));
  EXPECT_EQ(probe_.value().size, 1U);
}

TEST_F(DeskTest, ALoneRoutePassesTheFloodsOfOtherSessions) {
  std::vector<std::shared_ptr<Ticket>> tickets(20);
  for (auto& ticket : tickets) ticket = Submit(1000);
  const auto lone = Submit(1);
  ASSERT_EQ(batches_.size(), 5U);
  EXPECT_EQ(batches_.back().size, 1U);
}

TEST_F(DeskTest, BatchesFormWhileOthersAreUnderWayAndJobsKeepTheirOrder) {
  JobQueue<int> queue(desk_, {}, [] {});
  for (int job = 0; job < 10; ++job) {
    queue.Push(job, 0, job == 5 ? std::nullopt : std::optional(Question()));
    queue.Ask();
  }
  ASSERT_EQ(batches_.size(), 2U);
  Call(batches_[1]).finish(Answers());
  queue.Ask();
  EXPECT_EQ(batches_.at(2).size, 7U);
  Call(batches_[2]).finish(Answers());
  EXPECT_FALSE(queue.is_ready());
  Call(batches_[0]).finish(Answers());
  for (int job = 0; job < 10; ++job) {
    ASSERT_TRUE(queue.is_ready());
    queue.Pop([&](int popped, const Answers* answers, size_t) {
      EXPECT_TRUE(popped == job && (answers == nullptr) == (job == 5));
    });
  }
}

TEST(PrefixMapTest, AgreesWithAPlainMapAndShrinksWhenItEmpties) {
  std::mt19937 random(15);
  PrefixMap<int> table;
  std::map<std::string, int> model;
  for (int step = 1; step < 20'000; ++step) {
    const std::string text = absl::StrCat("10.", random() % 64, ".", random() % 64, ".0/24");
    const bgpsec::Prefix prefix = *bgpsec::Prefix::FromText(text);
    const auto slot = table.Find(prefix);
    ASSERT_EQ(slot == table.kNone ? 0 : table[slot].value, model.contains(text) ? model[text] : 0);
    if (random() % 3 != 0) {
      const auto put = table.FindOrAdd(prefix);
      table[put].value = model[text] = step;
      table.MarkDue(put);
    } else if (model.erase(text) > 0) {
      table.Erase(slot);
    }
  }
  while (table.has_due()) {
    const auto slot = table.TakeDue();
    ASSERT_EQ(model.erase(table[slot].prefix.ToText()), 1U);
    table.Erase(slot);
  }
  EXPECT_TRUE(model.empty());
  EXPECT_EQ(table.slots(), 0U);
}

TEST(PrefixSetTest, TellsApartPrefixesThatDifferOnlyInLength) {
  std::vector<bgpsec::Prefix> all;
  for (int length = 0; length <= 32; ++length) {
    all.push_back(*bgpsec::Prefix::FromText(absl::StrCat("0.0.0.0/", length)));
    all.push_back(*bgpsec::Prefix::FromText(absl::StrCat("::/", length)));
    if (length > 0) all.push_back(*bgpsec::Prefix::FromText(absl::StrCat("128.0.0.0/", length)));
  }
  PrefixSet set;
  for (const bgpsec::Prefix& prefix : all) set.Insert(prefix);
  set.Insert(all[5]);
  for (size_t left = all.size(); const bgpsec::Prefix& prefix : all) {
    EXPECT_EQ(set.size(), left--);
    set.Erase(prefix);
  }
  EXPECT_EQ(set.size(), 0U);
}

}  // namespace
}  // namespace pathseal::gateway
