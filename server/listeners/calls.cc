// Locks are taken in this order: OpenCalls, a KeyWatch, the Scheduler, a BatchStream.
#include "server/listeners/calls.h"

#include <mutex>
#include <optional>
#include <utility>

#include "base/escape.h"
#include "grpc/grpc_security.h"

namespace pathseal::server {
namespace {

using grpc::ByteBuffer;
using grpc::CallbackServerContext;

grpc::Status ToGrpc(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()), Printable(status.message())};
}

// gRPC does not name connections, but gives each one authentication context, even without TLS.
const void* ConnectionOf(CallbackServerContext& context) {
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
  TrackedCall(const Rpc& rpc, CallbackServerContext& context, Caller caller, bool is_stream)
      : Job(is_stream), rpc_(rpc), context_(context), caller_(std::move(caller)) {}

  // False if there are too many streams.
  bool Track() {
    const bool opened = scheduler().Open(*this, ConnectionOf(context_));
    rpc_.environment().open_calls.Add(this);
    return opened;
  }

  Scheduler& scheduler() { return rpc_.environment().scheduler; }

  const Rpc& rpc_;
  CallbackServerContext& context_;
  const Caller caller_;
};

class QueuedCall final : public TrackedCall<grpc::ServerUnaryReactor> {
 public:
  QueuedCall(const Rpc& rpc, CallbackServerContext& context, Caller caller, ByteBuffer& request,
             ByteBuffer& response)
      : TrackedCall(rpc, context, std::move(caller), /*is_stream=*/false),
        exchange_{context, caller_, request, response} {}

  QueuedCall* Begin(const Load& load) {
    Track();
    exchange_.load = load;
    if (!scheduler().Submit(*this, load, rpc_.LaneOf(exchange_))) Displace();
    return this;
  }

  void Run() override {
    const absl::Status status = rpc_.Answer(exchange_);
    scheduler().Answered(*this, exchange_.response.Length());
    Finish(ToGrpc(status));
  }

  void Displace() override {
    Refuse(absl::ResourceExhaustedError(
        "too much work is waiting; try again later, or send batches on a stream"));
  }

  void OnCancel() override {
    if (scheduler().WithdrawRequest(*this)) Refuse(absl::CancelledError());
  }

 private:
  void Refuse(absl::Status status) { Finish(ToGrpc(rpc_.Refuse(exchange_, std::move(status)))); }

  Exchange exchange_;
};

// A stream is either waiting for its next event, or busy with one. Whoever ends the wait owns the
// next step, so Finish is called once and nothing starts after it.
template <class Reactor>
class Stream : public TrackedCall<Reactor> {
 public:
  Stream(const Rpc& rpc, CallbackServerContext& context)
      : TrackedCall<Reactor>(rpc, context, rpc.Identify(context), /*is_stream=*/true) {}

  Reactor* Begin() {
    // Tracked first, so that no change of policy falls between the two.
    absl::Status status = this->Track() ? this->rpc_.Admit(this->caller_)
                                        : absl::ResourceExhaustedError("too many streams are open");
    if (status.ok()) {
      Continue();
    } else {
      this->rpc_.Count(status, std::chrono::steady_clock::now());
      this->Finish(ToGrpc(status));
    }
    return this;
  }

  void Drain() final { End(ShuttingDown()); }

  void OnCancel() final {
    End(absl::CancelledError());
    if (this->scheduler().WithdrawRequest(*this)) this->Finish(grpc::Status::CANCELLED);
  }

  void OnWriteDone(bool ok) final {
    response_.Clear();
    this->scheduler().Sent(*this);
    ok ? Continue() : this->Finish(grpc::Status::CANCELLED);
  }

 protected:
  virtual void Continue() { Wait(); }

  // Runs under `mutex_` as a wait begins.
  virtual void OnWait() = 0;

  void Wait() {
    std::unique_lock lock(mutex_);
    if (!ending_) {
      waiting_ = true;
      return OnWait();
    }
    lock.unlock();
    this->Finish(*ending_);
  }

  // Finishes now if the stream is waiting, and otherwise after its present answer.
  void End(const absl::Status& status) {
    std::unique_lock lock(mutex_);
    if (!ending_) ending_ = ToGrpc(status);
    const bool was_waiting = std::exchange(waiting_, false);
    lock.unlock();
    if (was_waiting || this->scheduler().WithdrawRead(*this)) this->Finish(*ending_);
  }

  std::mutex mutex_;
  bool waiting_ = false;
  ByteBuffer response_;

 private:
  std::optional<grpc::Status> ending_;  // Never changes once it is set.
};

// Reads a batch, answers it, and reads the next only when the answer has left and the scheduler
// has room. Until then, flow control holds the client back.
class BatchStream final : public Stream<grpc::ServerBidiReactor<ByteBuffer, ByteBuffer>> {
 public:
  using Stream::Stream;

  void OnReadDone(bool ok) override {
    if (const std::lock_guard lock(mutex_); !std::exchange(waiting_, false)) return;
    if (!ok) return Finish(grpc::Status::OK);
    exchange_.arrival = std::chrono::steady_clock::now();
    Quota::Claim thread(rpc_.environment().grpc_threads);
    exchange_.load = rpc_.LoadOf(request_, thread);
    if (exchange_.load) {
      scheduler().Submit(*this, *exchange_.load, rpc_.LaneOf(exchange_));
    } else {
      Answer();
      StartWrite(&response_);
    }
  }

  void Run() override {
    Answer();
    scheduler().Answered(*this, response_.Length());
    StartWrite(&response_);
  }

  void Resume() override { Wait(); }

  void CheckRights() override {
    if (denied_) return;
    std::unique_lock lock(mutex_);
    const std::optional<std::string> key = last_key_;
    lock.unlock();
    const absl::Status status = rpc_.Authorize(caller_, key);
    denied_ = !status.ok();
    if (denied_) End(status);
  }

 private:
  void Continue() override {
    if (scheduler().MayRead(*this)) Wait();
  }
  void OnWait() override { StartRead(&request_); }

  void Answer() {
    rpc_.Answer(exchange_).IgnoreError();
    const std::lock_guard lock(mutex_);
    last_key_ = exchange_.key;
  }

  ByteBuffer request_;
  Exchange exchange_{context_, caller_, request_, response_};
  std::optional<std::string> last_key_;
  bool denied_ = false;  // For CheckRights alone: a stream may take a while to end.
};

// WatchRouterKeys. Changes that happen while a message is on its way merge into the next one.
class KeyWatch final : public Stream<grpc::ServerWriteReactor<ByteBuffer>> {
 public:
  using Stream::Stream;

  void OnRouterKeysChanged() override {
    const std::lock_guard lock(mutex_);
    if (waiting_) OnWait();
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

 private:
  void OnWait() override {
    const auto now = rpc_.environment().core.router_keys.Current();
    if (known_ != nullptr && *known_ == *now) return;
    waiting_ = false;
    scheduler().Submit(*this, {.requests = 1}, rpc_.method().lane);
  }

  std::shared_ptr<const rpki::KeySet> known_;
};

}  // namespace

grpc::ServerUnaryReactor* BeginUnary(const Rpc& rpc, CallbackServerContext& context,
                                     ByteBuffer& request, ByteBuffer& response) {
  Caller caller = rpc.Identify(context);
  absl::Status status = rpc.Admit(caller);
  Quota::Claim thread(rpc.environment().grpc_threads);
  if (const std::optional<Load> load = status.ok() ? rpc.LoadOf(request, thread) : std::nullopt) {
    return (new QueuedCall(rpc, context, std::move(caller), request, response))->Begin(*load);
  }
  Exchange exchange{context, caller, request, response};
  grpc::ServerUnaryReactor* reactor = context.DefaultReactor();
  reactor->Finish(ToGrpc(status.ok() ? rpc.Answer(exchange) : rpc.Refuse(exchange, status)));
  return reactor;
}

grpc::ServerBidiReactor<ByteBuffer, ByteBuffer>* BeginBatchStream(const Rpc& rpc,
                                                                  CallbackServerContext& context) {
  return (new BatchStream(rpc, context))->Begin();
}

grpc::ServerWriteReactor<ByteBuffer>* BeginKeyWatch(const Rpc& rpc,
                                                    CallbackServerContext& context) {
  return (new KeyWatch(rpc, context))->Begin();
}

}  // namespace pathseal::server
