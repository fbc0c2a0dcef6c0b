// Stream, as a unary call for each batch. gRPC can spread those over replicas and retry them, which
// it cannot do with a stream. Private to client.cc.
#pragma once

#include <grpcpp/grpcpp.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <utility>

#include "client/channels.h"
#include "client/client.h"

namespace pathseal::client {

template <class Stub, class Request, class Response>
using UnaryStart = std::unique_ptr<grpc::ClientAsyncResponseReader<Response>> (Stub::*)(
    grpc::ClientContext*, const Request&, grpc::CompletionQueue*);

template <class Stub, class Request, class Response>
class SpreadStream final : public Stream<Request, Response> {
 public:
  using Callback = typename Stream<Request, Response>::Callback;
  using Start = UnaryStart<Stub, Request, Response>;

  SpreadStream(std::shared_ptr<Stub> stub, Start start, ClientOptions options, bool has_replicas)
      : stub_(std::move(stub)),
        start_(start),
        options_(std::move(options)),
        has_replicas_(has_replicas) {}

  ~SpreadStream() override {
    End(absl::CancelledError());
    queue_.Shutdown();
  }

  absl::Status Send(const Request& batch, Callback callback) override {
    if (!DeliverUntil(std::max<size_t>(options_.window, 1) - 1).ok()) return status_;
    Call& call = calls_.emplace_back();
    call.callback = std::move(callback);
    if (has_replicas_) call.spare = batch;
    Begin(call, batch);
    return absl::OkStatus();
  }

  absl::Status Flush() override { return DeliverUntil(0); }

 private:
  struct Call {
    std::optional<Request> spare;  // For a second call.
    std::optional<grpc::ClientContext> context;
    std::unique_ptr<grpc::ClientAsyncResponseReader<Response>> reader;
    Response response;
    grpc::Status status;
    Callback callback;
    bool done = false;  // Also the tag.
  };

  // Whether the server refused one batch for what it holds, so that others may still succeed.
  static bool ConcernsOneBatch(const absl::Status& status) {
    return absl::IsInvalidArgument(status) || absl::IsNotFound(status) ||
           absl::IsFailedPrecondition(status) || absl::IsDataLoss(status);
  }

  void Begin(Call& call, const Request& batch) {
    call.done = false;
    call.reader.reset();  // It lies in the old context's memory.
    call.context.emplace().set_deadline(std::chrono::system_clock::now() + options_.timeout);
    call.reader = ((*stub_).*start_)(&*call.context, batch, &queue_);
    call.reader->Finish(&call.response, &call.status, &call.done);
  }

  Call& AwaitOldest() {
    void* tag = nullptr;
    bool ok = false;
    while (!calls_.front().done && queue_.Next(&tag, &ok)) *static_cast<bool*>(tag) = true;
    return calls_.front();
  }

  absl::Status DeliverUntil(size_t unanswered) {
    while (calls_.size() > unanswered) {
      Call& call = AwaitOldest();
      absl::Status status = FromGrpc(call.status);
      if (call.spare && MayRepeat(*Request::descriptor(), status)) {
        Begin(call, *std::exchange(call.spare, std::nullopt));
        continue;
      }
      if (status.ok()) {
        status = call.callback(std::move(call.response));
      } else if (ConcernsOneBatch(status)) {
        status = call.callback(status);
      }
      calls_.pop_front();
      if (!status.ok()) End(std::move(status));
    }
    return status_;
  }

  void End(absl::Status reason) {
    status_ = std::move(reason);
    for (Call& call : calls_) call.context->TryCancel();
    for (; !calls_.empty(); calls_.pop_front()) AwaitOldest();
  }

  const std::shared_ptr<Stub> stub_;
  const Start start_;
  const ClientOptions options_;
  const bool has_replicas_;
  grpc::CompletionQueue queue_;
  std::deque<Call> calls_;  // Unanswered, or waiting their turn. A deque never moves them.
  absl::Status status_;     // OK until the stream ends.
};

}  // namespace pathseal::client
