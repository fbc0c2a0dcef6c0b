// The gRPC listeners, with health and reflection, from their start to a clean stop.
#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "base/quota.h"
#include "server/admission/open_calls.h"
#include "server/handlers/handlers.h"

namespace pathseal::server {

// Call this once, before anything logs: gRPC changes the log's settings as it starts.
void InitializeGrpc();

// Each listener is a gRPC server of its own. So a caller's rights follow from where it came in,
// and strangers on TCP cannot use up the socket's memory. Thread-safe.
class RpcServer {
 public:
  // The age limits TCP connections, unless it is zero. Calls that are open then go on.
  RpcServer(size_t workers, std::chrono::seconds max_connection_age);
  ~RpcServer();

  // Takes addresses as gRPC writes them. What `core` refers to must last until Stop returns.
  absl::Status Listen(const Core& core, Door door, std::span<const std::string> addresses);

  // Updates the health of BgpsecService, and tells the watchers.
  void OnRouterKeysChanged();

  // Ends the streams that have lost their grant, or whose certificate no longer holds.
  void CheckRights() { open_calls_.Announce(&OpenCall::CheckRights); }

  // Refuses new calls, answers the requests in hand, ends the streams and closes the listeners.
  void Stop();

 private:
  class Listener;

  const size_t workers_;
  const std::chrono::milliseconds max_connection_age_;
  OpenCalls open_calls_;
  Quota grpc_threads_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Listener>> listeners_;
};

}  // namespace pathseal::server
