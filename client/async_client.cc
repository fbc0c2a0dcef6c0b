#include "client/async_client.h"

#include <grpcpp/alarm.h>

#include <functional>
#include <mutex>
#include <utility>

#include "client/connection.h"

namespace pathseal::client {

// The tries of one call or watch. gRPC holds a reference while one is under way or due, and Pending
// another.
class Pending::Call : public std::enable_shared_from_this<Call> {
 public:
  Call(std::shared_ptr<Connection> connection, const Tries& tries)
      : connection_(std::move(connection)), tries_(tries) {}
  virtual ~Call() = default;

  void Try() {
    const std::lock_guard lock(mutex_);
    if (!is_wanted_) return;
    context_ = std::make_shared<grpc::ClientContext>();
    context_->set_deadline(tries_.deadline());
    Begin(context_);
  }

  void Cancel() {
    std::unique_lock lock(mutex_);
    is_wanted_ = false;
    const auto context = context_;
    const auto alarm = std::move(alarm_);
    lock.unlock();
    context->TryCancel();
  }

 protected:
  // Starts a try, which must keep `context` and this alive.
  virtual void Begin(const std::shared_ptr<grpc::ClientContext>& context) = 0;

  // Whether another try will follow the one that ended so.
  bool TriesAgain(const grpc::Status& status, const grpc::ClientContext& context) {
    const std::lock_guard lock(mutex_);
    const auto pause = is_wanted_ ? tries_.PauseAfter(status, context) : std::nullopt;
    if (!pause) return false;
    // A weak reference, since the alarm keeps its function. While the call is wanted, Pending
    // lives.
    alarm_ = std::make_unique<grpc::Alarm>();
    alarm_->Set(Deadline::clock::now() + *pause, [weak = weak_from_this()](bool) {
      if (const auto self = weak.lock()) self->Try();
    });
    return true;
  }

  template <class Callback, class Value>
  void Tell(Callback& callback, Value&& value) {
    const std::lock_guard lock(mutex_);
    if (is_wanted_) callback(std::forward<Value>(value));
  }

  template <class Stub>
  auto* stub() {
    return connection_->StubFor<Stub>(tries_).async();
  }

 private:
  const std::shared_ptr<Connection> connection_;
  std::recursive_mutex mutex_;  // A callback may cancel its own call.
  Tries tries_;
  std::shared_ptr<grpc::ClientContext> context_;
  std::unique_ptr<grpc::Alarm> alarm_;
  bool is_wanted_ = true;
};

namespace {

// begin(stub, context, request, response, finish) starts a try.
template <class Stub, class Request, class Response, class BeginTry>
struct UnaryCall final : Pending::Call {
  using Call::Call;

  void Begin(const std::shared_ptr<grpc::ClientContext>& context) override {
    const auto finish = [this, self = shared_from_this(), context](const grpc::Status& status) {
      if (status.ok()) return Tell(done, std::move(response));
      if (!TriesAgain(status, *context)) Tell(done, FromGrpc(status));
    };
    BeginTry()(stub<Stub>(), context.get(), &request, &response,
               std::function<void(grpc::Status)>(finish));
  }

  Request request;
  Response response;
  AsyncClient::Done<Response> done;
};

template <class Stub, class Request, class Response, class BeginTry>
Pending Start(const std::shared_ptr<Connection>& connection, const Request& request,
              AsyncClient::Done<Response> done, AsyncClient::Timeout timeout, BeginTry) {
  if (!connection->usable.ok()) {
    done(connection->usable);
    return {};
  }
  const Deadline deadline = Deadline::clock::now() + timeout.value_or(connection->options.timeout);
  const auto call = std::make_shared<UnaryCall<Stub, Request, Response, BeginTry>>(
      connection, connection->TriesOf<Request>(deadline));
  call->request = request;
  call->done = std::move(done);
  call->Try();
  return Pending(call);
}

// It is tried again only until its first message.
struct KeyWatchCall final : Pending::Call {
  using Call::Call;

  struct Reader final : grpc::ClientReadReactor<v1::WatchRouterKeysResponse> {
    void OnReadDone(bool ok) override {
      if (!ok) return;
      has_begun = true;
      call->Tell(call->on_change, std::move(change));
      StartRead(&change);
    }

    void OnDone(const grpc::Status& status) override {
      if (has_begun || !call->TriesAgain(status, *context))
        call->Tell(call->on_change, EndOfWatch(status));
      delete this;
    }

    std::shared_ptr<KeyWatchCall> call;
    std::shared_ptr<grpc::ClientContext> context;
    v1::WatchRouterKeysRequest request;
    v1::WatchRouterKeysResponse change;
    bool has_begun = false;
  };

  void Begin(const std::shared_ptr<grpc::ClientContext>& context) override {
    auto* reader = new Reader;
    reader->call = std::static_pointer_cast<KeyWatchCall>(shared_from_this());
    reader->context = context;
    stub<BgpsecStub>()->WatchRouterKeys(context.get(), &reader->request, reader);
    reader->StartRead(&reader->change);
    reader->StartCall();
  }

  AsyncClient::Done<v1::WatchRouterKeysResponse> on_change;
};

}  // namespace

Pending& Pending::operator=(Pending&& other) noexcept {
  Pending old(std::exchange(call_, std::move(other.call_)));
  return *this;
}

void Pending::Cancel() {
  if (call_ != nullptr) std::exchange(call_, nullptr)->Cancel();
}

Pending AsyncClient::BatchSign(const v1::BatchSignRequest& request,
                               Done<v1::BatchSignResponse> done, Timeout timeout) const {
  return Start<CryptoStub>(connection_, request, std::move(done), timeout,
                           [](auto* stub, const auto&... parts) { stub->BatchSign(parts...); });
}

Pending AsyncClient::BatchVerify(const v1::BatchVerifyRequest& request,
                                 Done<v1::BatchVerifyResponse> done, Timeout timeout) const {
  return Start<CryptoStub>(connection_, request, std::move(done), timeout,
                           [](auto* stub, const auto&... parts) { stub->BatchVerify(parts...); });
}

Pending AsyncClient::BatchEcdh(const v1::BatchEcdhRequest& request,
                               Done<v1::BatchEcdhResponse> done, Timeout timeout) const {
  return Start<CryptoStub>(connection_, request, std::move(done), timeout,
                           [](auto* stub, const auto&... parts) { stub->BatchEcdh(parts...); });
}

Pending AsyncClient::SignPaths(const v1::SignPathsRequest& request,
                               Done<v1::SignPathsResponse> done, Timeout timeout) const {
  return Start<BgpsecStub>(connection_, request, std::move(done), timeout,
                           [](auto* stub, const auto&... parts) { stub->SignPaths(parts...); });
}

Pending AsyncClient::ValidatePaths(const v1::ValidatePathsRequest& request,
                                   Done<v1::ValidatePathsResponse> done, Timeout timeout) const {
  return Start<BgpsecStub>(connection_, request, std::move(done), timeout,
                           [](auto* stub, const auto&... parts) { stub->ValidatePaths(parts...); });
}

Pending AsyncClient::GetKey(const v1::GetKeyRequest& request, Done<v1::Key> done,
                            Timeout timeout) const {
  return Start<KeyStub>(connection_, request, std::move(done), timeout,
                        [](auto* stub, const auto&... parts) { stub->GetKey(parts...); });
}

Pending AsyncClient::WatchRouterKeys(Done<v1::WatchRouterKeysResponse> on_change) const {
  if (!connection_->usable.ok()) {
    on_change(connection_->usable);
    return {};
  }
  const auto watch = std::make_shared<KeyWatchCall>(
      connection_, connection_->TriesOf<v1::WatchRouterKeysRequest>(Deadline::max()));
  watch->on_change = std::move(on_change);
  watch->Try();
  return Pending(watch);
}

}  // namespace pathseal::client
