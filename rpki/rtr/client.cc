#include "rpki/rtr/client.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/address.h"
#include "base/status.h"

namespace pathseal::rpki::rtr {
namespace {

using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;

// The pause after a failure doubles up to the cache's Retry Interval, so that a restart of the
// cache costs seconds and a long outage no more attempts than the cache has asked for.
constexpr Clock::duration kFirstPause = 500ms;
constexpr Clock::duration kLongestPauseWithoutTimers = 4s;
constexpr Clock::duration kPauseForOperator = 60s;  // For version 0, or too many keys.

constexpr Clock::duration kSilenceLimit = 30s;  // While a response is due.

Clock::duration RefreshInterval(const Timers& timers) {
  // A cache whose data would expire before it is refreshed has got its timers wrong.
  return timers.refresh < timers.expire ? timers.refresh : Clock::duration(timers.expire) / 2;
}

}  // namespace

Client::Client(HostPort address, Bounds bounds, Quota& room, std::function<void()> on_change)
    : address_(std::move(address)),
      bounds_(bounds),
      on_change_(std::move(on_change)),
      room_(room),
      thread_([this] { Run(); }) {}

Client::~Client() {
  interrupt_.Raise();
  thread_.join();
}

CacheState Client::state() const {
  const std::lock_guard lock(mutex_);
  return state_;
}

void Client::Run() {
  Clock::duration pause = kFirstPause;
  while (true) {
    const Clock::time_point start = Clock::now();
    const absl::Status error = Follow();
    if (absl::IsCancelled(error)) return;
    {
      const std::lock_guard lock(mutex_);
      // A cache that hangs up straight after each response earns no fresh start.
      if (state_.error.empty() && Clock::now() - start > pause) pause = kFirstPause;
      state_.error = error.message();
      ++state_.failures;
      if (Clock::now() >= state_.expires) state_.keys = nullptr;
      ReturnRoom();
    }
    on_change_();

    const Clock::time_point now = Clock::now();
    Clock::time_point retry = now + (absl::IsUnimplemented(error) ? kPauseForOperator : pause);
    if (const CacheState held = state(); held.keys)
      retry = std::min(retry, held.expires);  // To free their room.
    if (absl::IsCancelled(interrupt_.Wait(-1, 0, retry))) return;
    const Clock::duration longest =
        absl::IsResourceExhausted(error) ? kPauseForOperator : kLongestPauseWithoutTimers;
    pause = std::min<Clock::duration>(2 * pause, timers_ ? timers_->retry : longest);
  }
}

// Runs one connection until it fails.
absl::Status Client::Follow() {
  ASSIGN_OR_RETURN(Connection connection, Connection::Open(address_, interrupt_));
  Session session(bounds_, &room_);
  std::vector<uint8_t> buffer(64 << 10);
  Clock::time_point refresh_at, response_due = Clock::now() + bounds_.response;
  absl::Status status;
  while (true) {
    // After a protocol error, this is the Error Report.
    status.Update(connection.Send(session.TakeOutput(), Clock::now() + kSilenceLimit));
    RETURN_IF_ERROR(status);

    const bool idle = !session.awaits_response();
    const Clock::time_point due = idle ? refresh_at : response_due;
    const absl::StatusOr<size_t> size =
        connection.Receive(buffer, idle ? due : std::min(due, Clock::now() + kSilenceLimit));
    // By the clock, since a cache that keeps sending never lets the wait run out.
    const bool is_late = Clock::now() >= due;
    if (!idle && is_late) {
      return absl::DeadlineExceededError(absl::StrCat("the cache has not finished its response in ",
                                                      bounds_.response.count(), " s"));
    }
    if (idle) response_due = Clock::now() + bounds_.response;
    if (idle && is_late) session.Refresh();
    if (idle && absl::IsDeadlineExceeded(size.status())) continue;
    RETURN_IF_ERROR(size.status());
    status = session.Receive(ByteView(buffer).first(*size));
    if (std::optional<Sync> sync = session.TakeSync()) {
      refresh_at = Clock::now() + RefreshInterval(sync->timers);
      response_due = Clock::now() + bounds_.response;
      Publish(*std::move(sync));
    }
    if (session.must_flush()) {
      const std::lock_guard lock(mutex_);
      state_.keys = nullptr;  // Run announces it, with the error.
    }
  }
}

void Client::ReturnRoom() { room_.Shrink(state_.keys ? state_.keys->records() : 0); }

void Client::Publish(Sync sync) {
  timers_ = sync.timers;
  {
    const std::lock_guard lock(mutex_);
    if (sync.keys) state_.keys = std::make_shared<const CacheKeys>(*std::move(sync.keys));
    ReturnRoom();
    state_.expires = Clock::now() + sync.timers.expire;
    state_.updated = absl::Now();
    state_.error.clear();
  }
  on_change_();
}

}  // namespace pathseal::rpki::rtr
