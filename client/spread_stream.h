// Stream, as a unary call for each batch. gRPC can spread those over replicas, which it cannot
// do with a stream. Private to client.cc.
#pragma once

#include <grpcpp/grpcpp.h>

#include <algorithm>
#include <cstddef>
#include <deque>
#include <memory>
#include <utility>

#include "client/connection.h"

namespace pathseal::client {

template <class Stub, class Request, class Response>
using UnaryStart = std::unique_ptr<grpc::ClientAsyncResponseReader<Response>> (Stub::*)(
    grpc::ClientContext*, const Request&, grpc::CompletionQueue*);

// Whether the server refused one batch for what it holds, so that others may still succeed.
inline bool ConcernsOneBatch(const absl::Status& status) {
  return absl::IsInvalidArgument(status) || absl::IsNotFound(status) ||
         absl::IsFailedPrecondition(status) || absl::IsDataLoss(status);
}

template <class Stub, class Request, class Response>
class SpreadStream final : public Stream<Request, Response> {
 public:
  using Callback = typename Stream<Request, Response>::Callback;
  using Start = UnaryStart<Stub, Request, Response>;

  SpreadStream(std::shared_ptr<Connection> connection, Method<Stub, Request, Response> method,
               Start start)
      : connection_(std::move(connection)), method_(method), start_(start) {}

  ~SpreadStream() override {
    End(absl::CancelledError());
    queue_.Shutdown();
  }

  absl::Status Send(const Request& batch, Callback callback) override {
    if (!DeliverUntil(std::max<size_t>(connection_->options.window, 1) - 1).ok()) return status_;
    Call& call = calls_.emplace_back(batch, std::move(callback));
    const Tries tries = connection_->TriesOf<Request>(connection_->NextDeadline());
    call.context.set_deadline(tries.deadline());
    call.reader = (connection_->StubFor<Stub>(tries).*start_)(&call.context, batch, &queue_);
    call.reader->Finish(&call.response, &call.status, &call.done);
    return absl::OkStatus();
  }

  absl::Status Flush() override { return DeliverUntil(0); }

 private:
  // Its first try.
  struct Call {
    Request request;
    Callback callback;
    grpc::ClientContext context;
    std::unique_ptr<grpc::ClientAsyncResponseReader<Response>> reader;
    Response response;
    grpc::Status status;
    bool done = false;  // Also the tag.
  };

  // The caller may have come back long after the failure, so further tries start afresh.
  absl::StatusOr<Response> Conclude(Call& call) {
    if (call.status.ok()) return std::move(call.response);
    if (connection_->MayTryAgain(FromGrpc(call.status)))
      return connection_->Call(method_, call.request);
    return FromGrpc(call.status);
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
      absl::StatusOr<Response> response = Conclude(call);
      absl::Status status = response.status();
      if (status.ok() || ConcernsOneBatch(status)) status = call.callback(std::move(response));
      calls_.pop_front();
      if (!status.ok()) End(std::move(status));
    }
    return status_;
  }

  void End(absl::Status reason) {
    status_ = std::move(reason);
    for (Call& call : calls_) call.context.TryCancel();
    for (; !calls_.empty(); calls_.pop_front()) AwaitOldest();
  }

  const std::shared_ptr<Connection> connection_;
  const Method<Stub, Request, Response> method_;
  const Start start_;
  grpc::CompletionQueue queue_;
  std::deque<Call> calls_;  // Unanswered, or waiting their turn. A deque never moves them.
  absl::Status status_;     // OK until the stream ends.
};

}  // namespace pathseal::client
