#include "client/async_client.h"

#include <mutex>
#include <utility>

#include "client/connection.h"

namespace pathseal::client {

// gRPC holds a reference until it is done with the call, and Pending another.
class Pending::Call {
 public:
  explicit Call(std::shared_ptr<const void> connection) : connection_(std::move(connection)) {}

  void Cancel() {
    std::unique_lock lock(mutex_);
    is_wanted_ = false;
    lock.unlock();
    context.TryCancel();
  }

  template <class Callback, class Value>
  void Tell(Callback& callback, Value&& value) {
    const std::lock_guard lock(mutex_);
    if (is_wanted_) callback(std::forward<Value>(value));
  }

  grpc::ClientContext context;

 private:
  const std::shared_ptr<const void> connection_;
  std::recursive_mutex mutex_;  // A callback may cancel its own call.
  bool is_wanted_ = true;
};

namespace {

template <class Response>
struct UnaryCall : Pending::Call {
  using Call::Call;

  AsyncClient::Done<Response> done;
  Response response;
};

struct KeyWatchCall final : Pending::Call, grpc::ClientReadReactor<v1::WatchRouterKeysResponse> {
  using Call::Call;

  void OnReadDone(bool ok) override {
    if (!ok) return;
    Tell(on_change, std::move(change));
    StartRead(&change);
  }

  void OnDone(const grpc::Status& status) override {
    const std::shared_ptr<KeyWatchCall> last = std::move(self);
    Tell(on_change, EndOfWatch(status));
  }

  AsyncClient::Done<v1::WatchRouterKeysResponse> on_change;
  v1::WatchRouterKeysRequest request;
  v1::WatchRouterKeysResponse change;
  std::shared_ptr<KeyWatchCall> self;
};

}  // namespace

Pending& Pending::operator=(Pending&& other) noexcept {
  Pending old(std::exchange(call_, std::move(other.call_)));
  return *this;
}

void Pending::Cancel() {
  if (call_ != nullptr) std::exchange(call_, nullptr)->Cancel();
}

template <class Response, class Begin>
Pending AsyncClient::Start(Done<Response> done, Timeout timeout, const Begin& begin) const {
  if (!connection_->usable.ok()) {
    done(connection_->usable);
    return {};
  }
  const auto call = std::make_shared<UnaryCall<Response>>(connection_);
  call->done = std::move(done);
  call->context.set_deadline(std::chrono::system_clock::now() +
                             timeout.value_or(connection_->options.timeout));
  begin(&call->context, &call->response,
        std::function<void(grpc::Status)>([call](const grpc::Status& status) {
          status.ok() ? call->Tell(call->done, std::move(call->response))
                      : call->Tell(call->done, FromGrpc(status));
        }));
  return Pending(call);
}

Pending AsyncClient::BatchSign(const v1::BatchSignRequest& request,
                               Done<v1::BatchSignResponse> done, Timeout timeout) const {
  return Start(std::move(done), timeout, [&](auto* context, auto* response, const auto& finish) {
    connection_->crypto.async()->BatchSign(context, &request, response, finish);
  });
}

Pending AsyncClient::BatchVerify(const v1::BatchVerifyRequest& request,
                                 Done<v1::BatchVerifyResponse> done, Timeout timeout) const {
  return Start(std::move(done), timeout, [&](auto* context, auto* response, const auto& finish) {
    connection_->crypto.async()->BatchVerify(context, &request, response, finish);
  });
}

Pending AsyncClient::BatchEcdh(const v1::BatchEcdhRequest& request,
                               Done<v1::BatchEcdhResponse> done, Timeout timeout) const {
  return Start(std::move(done), timeout, [&](auto* context, auto* response, const auto& finish) {
    connection_->crypto.async()->BatchEcdh(context, &request, response, finish);
  });
}

Pending AsyncClient::SignPaths(const v1::SignPathsRequest& request,
                               Done<v1::SignPathsResponse> done, Timeout timeout) const {
  return Start(std::move(done), timeout, [&](auto* context, auto* response, const auto& finish) {
    connection_->bgpsec.async()->SignPaths(context, &request, response, finish);
  });
}

Pending AsyncClient::ValidatePaths(const v1::ValidatePathsRequest& request,
                                   Done<v1::ValidatePathsResponse> done, Timeout timeout) const {
  return Start(std::move(done), timeout, [&](auto* context, auto* response, const auto& finish) {
    connection_->validation.async()->ValidatePaths(context, &request, response, finish);
  });
}

Pending AsyncClient::WatchRouterKeys(Done<v1::WatchRouterKeysResponse> on_change) const {
  if (!connection_->usable.ok()) {
    on_change(connection_->usable);
    return {};
  }
  const auto watch = std::make_shared<KeyWatchCall>(connection_);
  watch->on_change = std::move(on_change);
  watch->self = watch;
  connection_->validation.async()->WatchRouterKeys(&watch->context, &watch->request, watch.get());
  watch->StartRead(&watch->change);
  watch->StartCall();
  return Pending(watch);
}

}  // namespace pathseal::client
