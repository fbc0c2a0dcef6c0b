// The router's side of one RTR connection (RFC 8210), without sockets or clocks.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "base/bytes.h"
#include "base/quota.h"
#include "rpki/rtr/records.h"

namespace pathseal::rpki::rtr {

struct Timers {
  std::chrono::seconds refresh, retry, expire;
};

// What a cache must keep to. Tests shorten these.
struct Bounds {
  std::chrono::seconds least_expire{600};  // Section 6.
  std::chrono::seconds response{120};      // From a query to its End of Data.
};

// What a whole response has brought.
struct Sync {
  std::optional<CacheKeys> keys;  // All of them; empty if they have not changed.
  Timers timers;
};

// It starts with a Reset Query, and never resumes an earlier session: a cache that has restarted
// may drop such an attempt without a word.
class Session {
 public:
  // It grows `room`, if there is one, to the number of its records.
  explicit Session(Bounds bounds = {}, Quota::Claim* room = nullptr)
      : bounds_(bounds), room_(room) {
    SendResetQuery();
  }

  // Takes bytes from the cache, split anywhere. After an error, send the output and close.
  // Unimplemented means that the cache speaks only version 0.
  absl::Status Receive(ByteView bytes);

  // Asks for what has changed, unless a query is open.
  void Refresh();

  bool awaits_response() const { return state_ != State::kIdle; }

  // After an error: whether the keys learnt from this cache must be dropped (section 5.1).
  bool must_flush() const { return must_flush_; }

  // What to send to the cache.
  std::string TakeOutput() { return std::exchange(output_, {}); }

  // The outcome of the responses that have ended since the last call. Also good after an error.
  std::optional<Sync> TakeSync() { return std::exchange(sync_, std::nullopt); }

 private:
  enum class State { kQuerying, kReceiving, kIdle };
  enum class Error : uint16_t;

  void SendResetQuery();
  void CatchUp();
  absl::Status Handle(ByteView pdu);
  absl::Status HandleNotify(ByteView pdu);
  absl::Status HandleResponse(ByteView pdu);
  absl::Status HandleRouterKey(ByteView pdu);
  absl::Status HandleEndOfData(ByteView pdu);
  absl::Status CheckSessionId(ByteView pdu);
  absl::Status Refuse(Error error, ByteView pdu, std::string_view cause);

  const Bounds bounds_;
  Quota::Claim* const room_;
  State state_ = State::kQuerying;
  bool resetting_ = true;  // The open query is a Reset Query.
  bool negotiated_ = false;
  bool must_flush_ = false;
  uint16_t session_id_ = 0;
  uint32_t serial_ = 0;
  std::optional<std::pair<uint16_t, uint32_t>> notified_;  // A session and serial to catch up with.

  Records records_;
  size_t room_before_ = 0;  // As the open response began.
  bool records_changed_ = false;

  std::string input_;  // The start of a PDU.
  std::string output_;
  std::optional<Sync> sync_;
};

}  // namespace pathseal::rpki::rtr
