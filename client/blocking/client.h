// A client of pathseald for code that lives in another program's process. Calls block, for a
// bounded time, on the caller's thread. Messages are those of proto/pathseal/v1, in the bytes of
// proto/wire.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <memory>

#include "client/blocking/channel.h"
#include "client/blocking/target.h"

namespace pathseal::blocking {

// One item's part in a batch.
struct Share {
  ByteView response() const { return *bytes; }

  // The item's own error, from the response's ItemErrors in the field `number`.
  absl::Status ErrorIn(uint32_t number) const;

  // The item's element of that repeated field of bytes or messages, unless it has an error in the
  // other.
  absl::StatusOr<ByteView> ResultIn(uint32_t number, uint32_t errors_number) const;

  std::shared_ptr<const SecretBytes> bytes;  // Of the whole batch.
  size_t index;
};

// Thread-safe. A child of a fork makes connections of its own.
class Client {
 public:
  // No call takes longer. After one has run out of time, others fail at once for kRest, so that a
  // server that hangs does not stop its host.
  static constexpr auto kTimeout = std::chrono::seconds(5), kRest = std::chrono::seconds(2);
  // From the start of an outage, calls wait so long for a restart. Later ones try once.
  static constexpr auto kPatience = std::chrono::seconds(3);

  Client();
  ~Client();

  absl::StatusOr<SecretBytes> Call(const Method& method, ByteView request);

  // Calls with an equal `common` that threads make at once travel as one batch, which is `common`
  // and then each `item`. One that finds none in flight leaves at once.
  absl::StatusOr<Share> CallMerged(const Method& method, ByteView common, ByteView item);

 private:
  struct Process;

  Process& ThisProcess();
  absl::StatusOr<SecretBytes> CallUntil(Deadline deadline, const Method& method, ByteView request);

  const Target target_;
  std::atomic<Process*> process_;
};

}  // namespace pathseal::blocking
