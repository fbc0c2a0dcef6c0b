#include "server/services.h"

#include <algorithm>
#include <chrono>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/descriptor.h"
#include "grpcpp/impl/server_callback_handlers.h"
#include "grpcpp/impl/service_type.h"
#include "grpcpp/support/byte_buffer.h"
#include "grpcpp/support/server_callback.h"

namespace pathseal::server {
namespace {

using grpc::ByteBuffer;
using grpc::CallbackServerContext;
using Clock = std::chrono::steady_clock;

// A request within both bounds is answered on the thread that received it, since handing it over
// would add much to its latency.
constexpr size_t kMaxLightBytes = 4096;
constexpr size_t kMaxLightFields = 12;

absl::Status ShuttingDown() { return absl::UnavailableError("the server is shutting down"); }

grpc::Status ToGrpc(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()), wire::ForceUtf8(status.message())};
}

// The message in one piece. That is a copy only if it arrived in several.
grpc::Slice Flatten(const ByteBuffer& message) {
  grpc::Slice slice;
  if (!message.TrySingleSlice(&slice).ok()) message.DumpToSingleSlice(&slice).IgnoreError();
  return slice;
}

// Hands the writer's buffer to gRPC without copying it.
ByteBuffer ToMessage(wire::Writer writer) {
  auto* owner = new wire::Writer(std::move(writer));
  const ByteView bytes = owner->bytes();
  const grpc::Slice slice(
      const_cast<uint8_t*>(bytes.data()), bytes.size(),
      [](void* writer) { delete static_cast<wire::Writer*>(writer); }, owner);
  return {&slice, 1};
}

// One RPC on one listener.
class Rpc {
 public:
  Rpc(const google::protobuf::MethodDescriptor& descriptor, const CallEnvironment& environment)
      : environment_(environment),
        path_(absl::StrCat("/", descriptor.service()->full_name(), "/", descriptor.name())),
        index_(std::ranges::find(AllMethods(), descriptor.name(), &Method::name) -
               AllMethods().begin()),
        streamed_(descriptor.client_streaming()) {
    CHECK_LT(index_, AllMethods().size()) << path_ << " has no entry in the table of methods";
  }

  const CallEnvironment& environment() const { return environment_; }
  const char* path() const { return path_.c_str(); }

  // Whether a new call may begin.
  absl::Status Admit() const {
    absl::Status status = Authorize(environment_.caller, method());
    if (status.ok() && environment_.open_calls.draining()) status = ShuttingDown();
    if (!status.ok()) Count(status, Clock::now());
    return status;
  }

  bool IsLight(const ByteBuffer& message) const {
    if (method().cost == Cost::kSlow || message.Length() > kMaxLightBytes) return false;
    const grpc::Slice bytes = Flatten(message);
    size_t fields = 0;
    Request{{bytes.begin(), bytes.size()}, streamed_}
        .Decode([&](const wire::Field&) { ++fields; })
        .IgnoreError();
    return fields <= kMaxLightFields;
  }

  // Runs the handler. On a stream an error goes into `response` too.
  absl::Status Answer(const CallbackServerContext& context, const ByteBuffer& message,
                      Clock::time_point arrival, ByteBuffer& response) const {
    const grpc::Slice bytes = Flatten(message);
    const Request request{
        .bytes = {bytes.begin(), bytes.size()},
        .streamed = streamed_,
        .call = {context.deadline(), [&context] { return context.IsCancelled(); }},
    };
    wire::Writer out;
    absl::Status status = request.call.Check();
    const auto handle = [&] {
      if (status.ok()) status = method().handler(environment_.core, request, out);
    };
    streamed_ ? out.Nested(1, handle) : handle();
    if (streamed_ && !status.ok()) {
      out.Clear();
      out.Nested(2, [&] {
        out.Number(1, status.code());
        out.Text(2, status.message());
      });
    }
    ToMessage(std::move(out)).Swap(&response);
    Count(status, arrival);
    return status;
  }

  void Count(const absl::Status& status, Clock::time_point arrival) const {
    environment_.core.metrics.CountRequest(index_, status.code(), Clock::now() - arrival);
  }

 private:
  const Method& method() const { return AllMethods()[index_]; }

  const CallEnvironment environment_;
  const std::string path_;
  const size_t index_;
  const bool streamed_;
};

// A call that the server waits for when it stops. It deletes itself when gRPC is done with it.
template <class Reactor>
class TrackedCall : public Reactor, public OpenCall {
 public:
  void OnDone() final {
    rpc_.environment().open_calls.Remove(this);
    delete this;
  }

 protected:
  explicit TrackedCall(const Rpc& rpc) : rpc_(rpc) {}

  void Track() { rpc_.environment().open_calls.Add(this); }
  void Post(std::function<void()> task) { rpc_.environment().queue.Post(std::move(task)); }

  const Rpc& rpc_;
};

// Holds a place in the backlog until its answer is ready.
class QueuedCall final : public TrackedCall<grpc::ServerUnaryReactor> {
 public:
  QueuedCall(const Rpc& rpc, const CallbackServerContext* context, const ByteBuffer* request,
             ByteBuffer* response)
      : TrackedCall(rpc) {
    Track();
    Post([=, this, arrival = Clock::now()] {
      const absl::Status status = rpc_.Answer(*context, *request, arrival, *response);
      rpc_.environment().backlog.Leave(request->Length());
      Finish(ToGrpc(status));
    });
  }
};

// A stream is either waiting for its next event, or busy with one. Whoever ends the wait owns the
// next step, so Finish is called once and nothing starts after it.
template <class Reactor>
class Stream : public TrackedCall<Reactor> {
 public:
  void Drain() final { End(ToGrpc(ShuttingDown())); }
  void OnCancel() final { End(grpc::Status::CANCELLED); }

  void OnWriteDone(bool ok) final {
    response_.Clear();
    ok ? Wait() : this->Finish(grpc::Status::CANCELLED);
  }

 protected:
  using TrackedCall<Reactor>::TrackedCall;

  void Begin() {
    const absl::Status admitted = this->rpc_.Admit();
    this->Track();
    admitted.ok() ? Wait() : this->Finish(ToGrpc(admitted));
  }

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

  std::mutex mutex_;
  bool waiting_ = false;
  ByteBuffer response_;

 private:
  // Finishes now if the stream is waiting, and otherwise after its present answer.
  void End(const grpc::Status& status) {
    std::unique_lock lock(mutex_);
    if (!ending_) ending_ = status;
    if (!std::exchange(waiting_, false)) return;
    lock.unlock();
    this->Finish(status);
  }

  std::optional<grpc::Status> ending_;  // Never changes once it is set.
};

// Reads a batch, answers it, and reads the next only when the answer has left. So a client that
// does not read its responses is held back by flow control.
class BatchStream final : public Stream<grpc::ServerBidiReactor<ByteBuffer, ByteBuffer>> {
 public:
  BatchStream(const Rpc& rpc, const CallbackServerContext* context)
      : Stream(rpc), context_(*context) {
    Begin();
  }

  void OnReadDone(bool ok) override {
    if (const std::lock_guard lock(mutex_); !std::exchange(waiting_, false)) return;
    if (!ok) return Finish(grpc::Status::OK);
    const auto answer = [this, arrival = Clock::now()] {
      rpc_.Answer(context_, request_, arrival, response_).IgnoreError();
      request_.Clear();
      StartWrite(&response_);
    };
    rpc_.IsLight(request_) ? answer() : Post(answer);
  }

 private:
  void OnWait() override { StartRead(&request_); }

  const CallbackServerContext& context_;
  ByteBuffer request_;
};

// WatchRouterKeys. Changes that happen while a message is on its way merge into the next one.
class KeyWatch final : public Stream<grpc::ServerWriteReactor<ByteBuffer>> {
 public:
  explicit KeyWatch(const Rpc& rpc) : Stream(rpc) { Begin(); }

  void OnRouterKeysChanged() override {
    const std::lock_guard lock(mutex_);
    if (waiting_) OnWait();
  }

 private:
  void OnWait() override {
    auto now = rpc_.environment().core.router_keys.Current();
    if (known_ != nullptr && std::ranges::equal(known_->id(), now->id())) return;
    waiting_ = false;
    Post([this, now = std::move(now), arrival = Clock::now()] {
      wire::Writer out;
      WriteKeyChange(known_.get(), *now, out);
      known_ = now;
      ToMessage(std::move(out)).Swap(&response_);
      rpc_.Count(absl::OkStatus(), arrival);
      StartWrite(&response_);
    });
  }

  std::shared_ptr<const rpki::KeySet> known_;
};

grpc::ServerUnaryReactor* BeginUnary(const Rpc& rpc, CallbackServerContext* context,
                                     const ByteBuffer* request, ByteBuffer* response) {
  absl::Status status = rpc.Admit();
  if (status.ok() && rpc.IsLight(*request)) {
    status = rpc.Answer(*context, *request, Clock::now(), *response);
  } else if (status.ok()) {
    if (rpc.environment().backlog.Enter(request->Length())) {
      return new QueuedCall(rpc, context, request, response);
    }
    status = absl::ResourceExhaustedError(
        "too many requests are waiting; try again later, or send batches on a stream");
    rpc.Count(status, Clock::now());
  }
  grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
  reactor->Finish(ToGrpc(status));
  return reactor;
}

// Does for a whole descriptor what generated code's WithRawCallbackMethod does for one RPC.
class RawService final : public grpc::Service {
 public:
  RawService(const google::protobuf::ServiceDescriptor& service,
             const CallEnvironment& environment) {
    using grpc::internal::RpcMethod;
    for (int i = 0; i < service.method_count(); ++i) {
      const google::protobuf::MethodDescriptor& method = *service.method(i);
      const Rpc& rpc = rpcs_.emplace_back(method, environment);
      if (method.client_streaming()) {
        Add<grpc::internal::CallbackBidiHandler>(RpcMethod::BIDI_STREAMING, [&rpc](auto* context) {
          return new BatchStream(rpc, context);
        });
      } else if (method.server_streaming()) {
        Add<grpc::internal::CallbackServerStreamingHandler>(
            RpcMethod::SERVER_STREAMING, [&rpc](auto*, auto*) { return new KeyWatch(rpc); });
      } else {
        Add<grpc::internal::CallbackUnaryHandler>(
            RpcMethod::NORMAL_RPC, [&rpc](auto* context, auto* request, auto* response) {
              return BeginUnary(rpc, context, request, response);
            });
      }
    }
  }

 private:
  // Registers the newest of `rpcs_`.
  template <template <class, class> class MethodHandler, class Begin>
  void Add(grpc::internal::RpcMethod::RpcType type, Begin begin) {
    AddMethod(new grpc::internal::RpcServiceMethod(rpcs_.back().path(), type, nullptr));
    MarkMethodRawCallback(rpcs_.size() - 1, new MethodHandler<ByteBuffer, ByteBuffer>(begin));
  }

  std::deque<Rpc> rpcs_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeService(std::string_view name,
                                           const CallEnvironment& environment) {
  const auto* service = google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(name);
  CHECK(service != nullptr) << "the descriptor of " << name << " is not linked in";
  return std::make_unique<RawService>(*service, environment);
}

}  // namespace pathseal::server
