// Routes on their way from the neighbour to the router, for as long as the session is established.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/bytes.h"
#include "gateway/bgp/message.h"
#include "gateway/bgp/update_reader.h"
#include "gateway/bgp/update_writer.h"
#include "gateway/routes/hub.h"
#include "gateway/routes/job_queue.h"
#include "gateway/routes/received.h"

namespace pathseal::gateway {

class Inbound {
 public:
  Inbound(const Terms& terms, Received& received);
  Inbound(const Inbound&) = delete;
  ~Inbound();

  // Takes an UPDATE. Do not call it while the queue is full.
  std::optional<Fault> Take(ByteView message);
  bool is_full() const { return queue_.is_full(); }
  bool is_idle() const { return queue_.empty(); }

  // Asks the server, and writes what is ready for the router.
  std::optional<Fault> Work(Clock::time_point now, std::string& out);

  void OnKeysChanged(const KeyChanges& changes);
  void Wake() const { terms_.wake(); }

 private:
  struct Job {
    enum class Kind : uint8_t { kWithdraw, kAnnounce, kJudgeAgain, kEndOfRib } kind;
    bgpsec::Prefix prefix;
    std::shared_ptr<const Route> route;
    uint16_t afi = 0;  // Of an End-of-RIB.
  };

  void FindTouchedRoutes();
  void QueueChores();
  void Deliver(const Job& job, const Answers* answers, size_t index, UpdateWriter& writer);
  void DeliverSigned(const Job& job, const Answers* answers, size_t index, UpdateWriter& writer);
  void Withdraw(const bgpsec::Prefix& prefix, UpdateWriter& writer);
  void WithdrawTooLong(const bgpsec::Prefix& prefix, UpdateWriter& writer);

  const Terms terms_;
  const ReadingRules rules_;
  const uint32_t mark_;
  Received& received_;
  JobQueue<Job> queue_;

  // A walk through the signed routes looks for one lot of changes, while the next lot gathers.
  KeyChanges sought_, gathered_;
  ByFamily<size_t> slots_to_walk_;
  Clock::time_point now_, next_chores_;
};

}  // namespace pathseal::gateway
