// Where the batches of all sessions queue for one kind of call, and where an outage of the server
// is told from load. It has no socket or clock of its own.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bgpsec/prefix.h"
#include "gateway/bgp/marks.h"
#include "gateway/bgp/update_reader.h"

namespace pathseal::gateway {

using Clock = std::chrono::steady_clock;

// A route to validate or to sign.
struct Question {
  bgpsec::Prefix prefix;
  std::shared_ptr<const Route> route;  // As it was received. Null to originate.
  uint8_t pcount = 1;                  // The same throughout a batch.
};

struct Batch {
  uint32_t peer_as = 0;
  bool route_server = false;
  std::vector<Question> questions;
};

// Either list has one answer for each question.
struct Answers {
  std::vector<Verdict> verdicts;
  std::string key_set_id;
  std::vector<std::string> paths;  // Empty where the server will not sign that route.
  std::string ski;                 // Of the key's version that signed them.
};

struct Ticket {
  Batch batch;
  std::function<void()> wake;  // Runs when it is done, unless that is at once.
  Clock::duration limit{};     // For its next call.
  size_t portion = 0;          // The most questions in that call.
  size_t answered = 0;         // The questions that earlier calls have settled.
  bool done = false;
  std::optional<Answers> answers;  // Empty after an outage.
};

class Desk {
 public:
  // Starts a call, and returns what keeps it going. `finish` runs later, on the same thread.
  using Finish = std::function<void(absl::StatusOr<Answers>)>;
  using Caller = std::function<std::shared_ptr<void>(const Batch&, Clock::duration limit, Finish)>;

  // `work` is a verb for the log. `on_return` runs at the end of an outage.
  Desk(std::string work, Caller call, std::function<void()> on_return);

  // A ticket that its session has dropped is not sent.
  void Submit(const std::shared_ptr<Ticket>& ticket);

  // Either of these, several times a second. At rest it asks nothing.
  void Tick(Clock::time_point now);
  void Rest(Clock::time_point now) { now_ = now; }

  // Has the next tick find out whether the server answers.
  void Doubt() { doubted_ = true; }

  bool up() const { return up_; }

 private:
  struct Flight {
    std::shared_ptr<Ticket> ticket;
    std::shared_ptr<void> call;
  };

  struct Lane {
    std::deque<std::shared_ptr<Ticket>> waiting;
    std::vector<Flight> flying;
  };

  void Dispatch();
  void OnAnswer(Lane& lane, const std::shared_ptr<Ticket>& ticket, absl::StatusOr<Answers> answers);
  const Ticket* Oldest() const;
  void OnProbe(const absl::Status& status);
  void Fail(const absl::Status& status);

  const std::string work_;
  const Caller call_;
  const std::function<void()> on_return_;
  std::array<Lane, 2> lanes_;  // For large batches, and for small ones.
  std::shared_ptr<void> probe_;
  Batch failed_;  // What probes ask during an outage: one route, or none.
  bool up_ = true, doubted_ = true, paused_ = false;
  std::string trouble_;  // The last that was logged.
  Clock::time_point now_;
  Clock::time_point heard_;  // Or when work began after a rest.
};

}  // namespace pathseal::gateway
