// A stream of batches, answered in order.
//
// While a small batch runs, the next is read and may run beside it. So one is decoded while another
// computes, and a single stream fills the workers. Otherwise the next batch is read only when every
// answer has left and the scheduler has room. Until then, flow control holds the client back.
//
// Nothing is read past a batch that still waits. Later answers could otherwise use up the room for
// unread ones, and keep it from ever running.
#include <algorithm>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "server/listeners/calls.h"
#include "server/listeners/tracked_call.h"

namespace pathseal::server {
namespace {

constexpr size_t kMostBatchesInWork = 4;

class BatchStream final
    : public TrackedCall<grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>> {
 public:
  BatchStream(const Rpc& rpc, grpc::CallbackServerContext& context)
      : TrackedCall(rpc, context, rpc.Identify(context), /*is_stream=*/true) {}

  BatchStream* Begin() {
    if (!BeginStream()) return this;
    Lock lock(mutex_);
    reading_ = Reading::kNo;
    Advance(lock);
    return this;
  }

  void Resume() override {
    Lock lock(mutex_);
    reading_ = ending_ ? Reading::kNo : Reading::kYes;
    ending_ ? Advance(lock) : StartRead(&request_);
  }

  void OnReadDone(bool ok) override {
    Lock lock(mutex_);
    reading_ = Reading::kNo;
    if (!ok && !ending_) ending_ = grpc::Status::OK;
    if (ending_) return Advance(lock);
    Batch& batch = batches_.emplace_back(*this);
    batch.request.Swap(&request_);
    lock.unlock();
    Quota::Claim thread(rpc_.environment().grpc_threads);
    Exchange& exchange = batch.exchange;
    exchange.load = rpc_.LoadOf(batch.request, thread);
    if (exchange.load) {
      scheduler().Submit(batch, *exchange.load, rpc_.LaneOf(exchange));
      lock.lock();
      const bool missed_the_end = abandoned_;
      lock.unlock();
      if (missed_the_end) Abandon();
    } else {
      rpc_.Answer(exchange).IgnoreError();
      Conclude(batch);
    }
  }

  void OnWriteDone(bool ok) override {
    Lock lock(mutex_);
    Batch& sent = batches_.front();
    lock.unlock();
    scheduler().Sent(sent);
    if (!ok) Abandon();
    lock.lock();
    batches_.pop_front();
    writing_ = false;
    Advance(lock);
  }

  void OnCancel() override { Abandon(); }
  void Drain() override { End(ShuttingDown()); }

  void CheckRights() override {
    if (denied_) return;
    Lock lock(mutex_);
    const std::optional<std::string> key = last_key_;
    lock.unlock();
    const absl::Status status = rpc_.Authorize(caller_, key);
    denied_ = !status.ok();
    if (denied_) End(status);
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Batch final : Job {
    explicit Batch(BatchStream& stream) : Job(&stream), stream(stream) {}
    void Run() override { stream.RunBatch(*this); }

    BatchStream& stream;
    grpc::ByteBuffer request, response;
    Exchange exchange{stream.context_, stream.caller_, request, response};
    bool started = false, lets_next_in = false, answered = false;
  };

  void RunBatch(Batch& batch) {
    Lock lock(mutex_);
    batch.started = true;
    batch.lets_next_in = scheduler().IsSmall(*batch.exchange.load);
    Advance(lock);
    if (lock) lock.unlock();
    rpc_.Answer(batch.exchange).IgnoreError();
    scheduler().Answered(batch, batch.response.Length());
    Conclude(batch);
  }

  void Conclude(Batch& batch) {
    Lock lock(mutex_);
    batch.answered = true;
    last_key_ = batch.exchange.key;
    Advance(lock);
  }

  // Reads no more, and finishes once the batches in hand are answered.
  void End(const absl::Status& status) {
    Lock lock(mutex_);
    if (!ending_) ending_ = ToGrpc(status);
    lock.unlock();
    const bool withdrawn = scheduler().WithdrawRead(*this);
    lock.lock();
    if (withdrawn) reading_ = Reading::kNo;
    Advance(lock);
  }

  // The client is gone. Nothing more is written, so the batches that are not on their way stay.
  void Abandon() {
    Lock lock(mutex_);
    abandoned_ = true;
    ending_ = grpc::Status::CANCELLED;
    const bool waits = !batches_.empty() && !batches_.back().started && !batches_.back().answered;
    Batch* waiting = waits ? &batches_.back() : nullptr;
    lock.unlock();
    if (waiting != nullptr && scheduler().WithdrawRequest(*waiting)) Conclude(*waiting);
    End(absl::CancelledError());
  }

  // Starts what is due. It may release the lock, and then the stream may be gone, unless the caller
  // is one of gRPC's reactions, a notice of OpenCalls, or has a batch to answer.
  void Advance(Lock& lock) {
    if (!writing_ && !abandoned_ && !batches_.empty() && batches_.front().answered) {
      writing_ = true;
      StartWrite(&batches_.front().response);
    }
    if (!ending_) {
      const bool has_room = batches_.empty() ||
                            (batches_.back().lets_next_in && batches_.size() < kMostBatchesInWork);
      if (reading_ != Reading::kNo || !has_room) return;
      reading_ = Reading::kAsking;
      lock.unlock();
      if (scheduler().MayRead(*this)) Resume();
    } else if (!writing_ && reading_ != Reading::kAsking &&
               std::ranges::all_of(batches_, &Batch::answered) && !std::exchange(finished_, true)) {
      const grpc::Status status = *ending_;
      lock.unlock();
      Finish(status);
    }
  }

  std::mutex mutex_;
  // While it asks the scheduler, or to be admitted, nobody else may finish it.
  enum class Reading { kNo, kAsking, kYes } reading_ = Reading::kAsking;
  grpc::ByteBuffer request_;
  std::list<Batch> batches_;  // Those whose answers have not left, oldest first.
  std::optional<grpc::Status> ending_;
  bool writing_ = false, abandoned_ = false, finished_ = false;
  std::optional<std::string> last_key_;
  bool denied_ = false;  // For CheckRights alone: a stream may take a while to end.
};

}  // namespace

grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>* BeginBatchStream(
    const Rpc& rpc, grpc::CallbackServerContext& context) {
  return (new BatchStream(rpc, context))->Begin();
}

}  // namespace pathseal::server
