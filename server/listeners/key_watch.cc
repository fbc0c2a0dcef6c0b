// WatchRouterKeys. Changes that happen while a message is on its way merge into the next one.
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "server/listeners/calls.h"
#include "server/listeners/tracked_call.h"

namespace pathseal::server {
namespace {

// It is either waiting for a change, or busy with one. Whoever ends the wait owns the next step, so
// Finish is called once and nothing starts after it.
class KeyWatch final : public TrackedCall<grpc::ServerWriteReactor<grpc::ByteBuffer>> {
 public:
  KeyWatch(const Rpc& rpc, grpc::CallbackServerContext& context)
      : TrackedCall(rpc, context, rpc.Identify(context), /*is_stream=*/true) {}

  KeyWatch* Begin() {
    if (BeginStream()) Wait();
    return this;
  }

  void OnRouterKeysChanged() override {
    const std::lock_guard lock(mutex_);
    if (waiting_) LookForChange();
  }

  void Run() override {
    const auto start = std::chrono::steady_clock::now();
    auto now = rpc_.environment().core.router_keys.Current();
    wire::Writer out;
    WriteKeyChange(known_.get(), *now, out);
    known_ = std::move(now);
    ToMessage(std::move(out)).Swap(&response_);
    rpc_.Count(absl::OkStatus(), start);
    scheduler().Answered(*this, response_.Length());
    StartWrite(&response_);
  }

  void OnWriteDone(bool ok) override {
    response_.Clear();
    scheduler().Sent(*this);
    ok ? Wait() : Finish(grpc::Status::CANCELLED);
  }

  void Drain() override { End(ShuttingDown()); }

  void OnCancel() override {
    End(absl::CancelledError());
    if (scheduler().WithdrawRequest(*this)) Finish(grpc::Status::CANCELLED);
  }

 private:
  void Wait() {
    std::unique_lock lock(mutex_);
    if (!ending_) {
      waiting_ = true;
      return LookForChange();
    }
    lock.unlock();
    Finish(*ending_);
  }

  // Needs the lock.
  void LookForChange() {
    const auto now = rpc_.environment().core.router_keys.Current();
    if (known_ != nullptr && *known_ == *now) return;
    waiting_ = false;
    scheduler().Submit(*this, {.requests = 1}, rpc_.method().lane);
  }

  // Finishes now if it is waiting, and otherwise after its present message.
  void End(const absl::Status& status) {
    std::unique_lock lock(mutex_);
    if (!ending_) ending_ = ToGrpc(status);
    const bool was_waiting = std::exchange(waiting_, false);
    lock.unlock();
    if (was_waiting) Finish(*ending_);
  }

  std::mutex mutex_;
  bool waiting_ = false;
  std::optional<grpc::Status> ending_;  // Never changes once it is set.
  std::shared_ptr<const rpki::KeySet> known_;
  grpc::ByteBuffer response_;
};

}  // namespace

grpc::ServerWriteReactor<grpc::ByteBuffer>* BeginKeyWatch(const Rpc& rpc,
                                                          grpc::CallbackServerContext& context) {
  return (new KeyWatch(rpc, context))->Begin();
}

}  // namespace pathseal::server
