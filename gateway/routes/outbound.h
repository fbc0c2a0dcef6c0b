// Routes on their way from the router to the neighbour, for as long as the session is established.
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
#include "gateway/routes/prefix_map.h"
#include "gateway/routes/signing_plan.h"

namespace pathseal::gateway {

class Outbound {
 public:
  explicit Outbound(const Terms& terms);
  Outbound(const Outbound&) = delete;
  ~Outbound();

  // Takes an UPDATE. Do not call it while the queue is full.
  std::optional<Fault> Take(ByteView message);
  bool is_full() const { return queue_.is_full(); }
  bool is_idle() const { return queue_.empty(); }

  // Asks the server, and writes what is ready for the neighbour.
  void Work(std::string& out);

  // The neighbour has asked for a family's routes again, so the router's next repeats go through.
  void OnRefresh(uint16_t afi) { ++refreshes_[afi]; }

  // The session with this mark has a signed route for the prefix, perhaps a new one.
  void OnSignatures(uint32_t mark, const bgpsec::Prefix& prefix);

  // The first starts a round over all routes. Each call of the second takes it on by so many, so
  // that the neighbour is not flooded.
  void OnNewKey();
  void GoOnSigningAgain(size_t routes);

 private:
  // What the neighbour was last told of a prefix, and what it takes to sign that again. The AS_PATH
  // is left out: the received route has it, and the fingerprint checks it.
  struct Told {
    Fingerprint fingerprint{};
    StringPool::Id next_hop = 0, attributes = 0;  // With a pcount.
    uint32_t source = 0;
    uint32_t version = 0;    // Of the signatures that it was made from, or 0.
    uint32_t jobs = 0;       // In the queue.
    uint16_t refreshes = 0;  // As `refreshes_` was when it was sent.
    uint8_t pcount = 0;
    Sent state : 2 = Sent::kAbsent;
    bool originates : 1 = false;
    bool has_old_key : 1 = false;  // It is signed, but not by the active version.

    Recipe recipe() const { return {source, pcount, originates}; }
  };
  using Table = PrefixMap<Told>;
  static_assert(sizeof(Table::Entry) == 52);

  struct Job {
    Table::Slot slot = Table::kNone;     // None for an End-of-RIB.
    uint16_t afi = 0;                    // Of an End-of-RIB.
    std::shared_ptr<const Route> route;  // Null to withdraw. A chore's has no path.
    Fingerprint fingerprint{};
    Recipe recipe;
    std::optional<Cause> obstacle;  // Without one, the server is asked.
    uint32_t version = 0;
    bool not_valid = false, is_chore = false;
    bool outgrows_any_message = false;  // The server refuses it for that.
  };

  void Announce(const Announcement& announcement, const Marks& marks);
  void Queue(Job job, size_t bytes, std::shared_ptr<const Route> received = nullptr);
  void QueueChores();
  void Deliver(const Job& job, const Answers* answers, size_t index, UpdateWriter& writer);
  void DeliverRoute(const Job& job, const std::string* signed_path, UpdateWriter& writer);
  void Send(const Job& job, const Outline& outline, UpdateWriter& writer);
  void Withdraw(Table::Slot slot, Sent state, UpdateWriter& writer);
  void WithholdTooLong(Table::Slot slot, UpdateWriter& writer);
  void Remember(const Job& job);
  void SetState(Told& told, Sent state);
  void SetHasOldKey(Told& told, bool has_old_key);
  void StartRound() { round_left_ = round_size_ = told_.slots(); }
  bool WasAskedFor(Table::Slot slot) const;

  const Terms terms_;
  const ReadingRules rules_;
  Table told_;
  JobQueue<Job> queue_;
  ByFamily<uint16_t> refreshes_;
  Table::Slot round_place_ = 0;
  size_t round_size_ = 0, round_left_ = 0;  // In slots.
};

}  // namespace pathseal::gateway
