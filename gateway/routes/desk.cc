#include "gateway/routes/desk.h"

#include <algorithm>
#include <iterator>
#include <span>
#include <utility>

#include "absl/log/log.h"
#include "base/escape.h"

namespace pathseal::gateway {
namespace {

using std::chrono::seconds;

constexpr size_t kCallsAtOnce = 4;  // In each lane.
constexpr size_t kSmallBatch = 16;  // So that floods on other sessions hold up no lone route.

// A batch may take long on a busy server, so its silence alone is no outage. After a second of it,
// the server is asked about one route. It is an outage once nothing at all has been answered for
// the longer time, which with a tick stays under five seconds.
constexpr auto kSilence = seconds(1);
constexpr auto kLongestSilence = std::chrono::milliseconds(4400);
constexpr auto kProbeLimit = seconds(4);

// One call may be stuck while others are answered, as on a replica that hangs. So a batch is sent
// again after its limit, which then doubles.
constexpr auto kSmallBatchLimit = seconds(3), kLargeBatchLimit = seconds(12);

// At most so many of the questions that are still open.
Batch NextOf(const Ticket& ticket, size_t most) {
  const auto open = std::span(ticket.batch.questions).subspan(ticket.answered);
  const auto next = open.first(std::min(most, open.size()));
  return {ticket.batch.peer_as, ticket.batch.route_server, {next.begin(), next.end()}};
}

// All of a ticket's answers are by the same keys, so after a change it starts again.
void AddPortion(Ticket& ticket, Answers more) {
  std::optional<Answers>& all = ticket.answers;
  ticket.answered += ticket.portion;
  if (!all) {
    all = std::move(more);
  } else if (all->key_set_id == more.key_set_id && all->ski == more.ski) {
    std::ranges::move(more.verdicts, std::back_inserter(all->verdicts));
    std::ranges::move(more.paths, std::back_inserter(all->paths));
  } else {
    all.reset();
    ticket.answered = 0;
  }
}

bool MayBeLoad(const absl::Status& status) {
  return absl::IsResourceExhausted(status) || absl::IsDeadlineExceeded(status);
}

bool IsAnswered(const Ticket& ticket) { return ticket.answered >= ticket.batch.questions.size(); }

void Conclude(Ticket& ticket) {
  ticket.done = true;
  if (!IsAnswered(ticket)) ticket.answers.reset();
  ticket.batch = {};
  ticket.wake();
}

}  // namespace

Desk::Desk(std::string work, Caller call, std::function<void()> on_return)
    : work_(std::move(work)), call_(std::move(call)), on_return_(std::move(on_return)) {}

void Desk::Submit(const std::shared_ptr<Ticket>& ticket) {
  ticket->done = !up_;
  // A fault that lies in one route must not outlast it.
  if (!up_ && !failed_.questions.empty()) failed_ = NextOf(*ticket, 1);
  if (!up_) return;
  ticket->portion = ticket->batch.questions.size();
  if (Oldest() == nullptr) heard_ = now_;
  const bool is_small = ticket->batch.questions.size() <= kSmallBatch;
  ticket->limit = is_small ? kSmallBatchLimit : kLargeBatchLimit;
  lanes_[is_small].waiting.push_back(ticket);
  Dispatch();
}

void Desk::Dispatch() {
  for (Lane& lane : lanes_) {
    while (!paused_ && !lane.waiting.empty() && lane.flying.size() < kCallsAtOnce) {
      const std::shared_ptr<Ticket> ticket = std::move(lane.waiting.front());
      lane.waiting.pop_front();
      if (ticket.use_count() == 1) continue;
      const auto finish = [this, &lane,
                           weak = std::weak_ptr(ticket)](absl::StatusOr<Answers> answers) {
        OnAnswer(lane, weak.lock(), std::move(answers));
      };
      lane.flying.push_back(
          {ticket, call_(NextOf(*ticket, ticket->portion), ticket->limit, finish)});
    }
  }
}

void Desk::OnAnswer(Lane& lane, const std::shared_ptr<Ticket>& ticket,
                    absl::StatusOr<Answers> answers) {
  // An outage may have overtaken it.
  if (std::erase_if(lane.flying, [&](const Flight& each) { return each.ticket == ticket; }) == 0)
    return;
  if (answers.ok()) {
    heard_ = now_;
    AddPortion(*ticket, *std::move(answers));
    if (IsAnswered(*ticket)) {
      Conclude(*ticket);
    } else {
      lane.waiting.push_front(ticket);
    }
    return Dispatch();
  }
  lane.waiting.push_front(ticket);
  // It may be its size that is refused, as by a proxy.
  if (absl::IsResourceExhausted(answers.status())) ticket->portion = (ticket->portion + 1) / 2;
  if (absl::IsDeadlineExceeded(answers.status()))
    ticket->limit = std::min<Clock::duration>(2 * ticket->limit, std::chrono::minutes(10));
  paused_ = MayBeLoad(answers.status());
  if (paused_) return;
  // Some faults, such as a key of another AS, show only on a real route. But one that lies in the
  // route itself must not make the outage last.
  if (!absl::IsInvalidArgument(answers.status())) failed_ = NextOf(*ticket, 1);
  Fail(answers.status());
}

// Null if there is no work.
const Ticket* Desk::Oldest() const {
  for (const Lane& lane : lanes_) {
    if (!lane.flying.empty()) return lane.flying.front().ticket.get();
    if (!lane.waiting.empty()) return lane.waiting.front().get();
  }
  return nullptr;
}

void Desk::Tick(Clock::time_point now) {
  now_ = now;
  paused_ = false;
  Dispatch();
  const bool has_work = Oldest() != nullptr;
  if (has_work && now - heard_ >= kLongestSilence) {
    Fail(absl::DeadlineExceededError("it has taken no work for four seconds"));
  }
  const bool is_silent = now - heard_ >= kSilence && (!up_ || has_work);
  if (probe_ != nullptr || !(std::exchange(doubted_, false) || is_silent)) return;
  probe_ = call_(Oldest() != nullptr ? NextOf(*Oldest(), 1) : failed_, kProbeLimit,
                 [this](const absl::StatusOr<Answers>& answers) { OnProbe(answers.status()); });
}

void Desk::OnProbe(const absl::Status& status) {
  probe_ = nullptr;
  if (MayBeLoad(status) && Oldest() != nullptr) return;  // Tick decides.
  if (status.ok() || absl::IsInvalidArgument(status)) failed_ = {};
  if (!status.ok()) return Fail(status);
  heard_ = now_;
  if (std::exchange(up_, true)) return;
  LOG(INFO) << "The server can " << work_ << " again";
  trouble_.clear();
  on_return_();
}

void Desk::Fail(const absl::Status& status) {
  up_ = false;
  heard_ = now_;
  if (std::exchange(trouble_, status.message()) != status.message()) {
    LOG(ERROR) << "The server cannot " << work_ << ": " << Printable(status.message());
  }
  for (Lane& lane : lanes_) {
    const Lane ended = std::exchange(lane, {});
    for (const Flight& flight : ended.flying) Conclude(*flight.ticket);
    for (const auto& ticket : ended.waiting) Conclude(*ticket);
  }
}

}  // namespace pathseal::gateway
