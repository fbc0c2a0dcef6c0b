// What queued calls and streams share. Private to this folder.
//
// Locks are taken in this order: OpenCalls, a KeyWatch, the Scheduler, a BatchStream.
#pragma once

#include <utility>

#include "base/escape.h"
#include "grpc/grpc_security.h"
#include "server/listeners/rpc.h"

namespace pathseal::server {

inline grpc::Status ToGrpc(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()), Printable(status.message())};
}

// gRPC does not name connections, but gives each one authentication context, even without TLS.
inline const void* ConnectionOf(grpc::CallbackServerContext& context) {
  grpc_auth_context* shared = grpc_call_auth_context(context.c_call());
  grpc_auth_context_release(shared);  // The call keeps it alive.
  return shared;
}

// A call that outlasts the callback that began it. The server waits for it when it stops.
template <class Reactor>
class TrackedCall : public Reactor, public OpenCall, public Job {
 public:
  void Cancel() final { context_.TryCancel(); }

  void OnDone() final {
    rpc_.environment().open_calls.Remove(this);
    scheduler().Close(*this);
    delete this;
  }

 protected:
  TrackedCall(const Rpc& rpc, grpc::CallbackServerContext& context, Caller caller, bool is_stream)
      : Job(is_stream), rpc_(rpc), context_(context), caller_(std::move(caller)) {}

  // False if there are too many streams.
  bool Track() {
    const bool opened = scheduler().Open(*this, ConnectionOf(context_));
    rpc_.environment().open_calls.Add(this);
    return opened;
  }

  // Tracks and admits a stream, or else finishes it. In that order, so that no change of policy
  // falls between the two.
  bool BeginStream() {
    const absl::Status status =
        Track() ? rpc_.Admit(caller_) : absl::ResourceExhaustedError("too many streams are open");
    if (status.ok()) return true;
    rpc_.Count(status, std::chrono::steady_clock::now());
    this->Finish(ToGrpc(status));
    return false;
  }

  Scheduler& scheduler() { return rpc_.environment().scheduler; }

  const Rpc& rpc_;
  grpc::CallbackServerContext& context_;
  const Caller caller_;
};

}  // namespace pathseal::server
