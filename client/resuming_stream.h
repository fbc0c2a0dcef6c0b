// Stream, as a streaming call that outlives a restart of its server. Private to client.cc.
//
// It keeps each batch until it is answered. When the call is lost, those batches are made as unary
// calls, which are tried again until the server is back. A new streaming call then takes over.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "client/connection.h"
#include "client/grpc_stream.h"
#include "client/spread_stream.h"

namespace pathseal::client {

template <class Stub, class Request, class Response, class WireRequest, class WireResponse>
class ResumingStream final : public Stream<Request, Response> {
 public:
  using Callback = typename Stream<Request, Response>::Callback;
  using Start = StreamStart<Stub, WireRequest, WireResponse>;

  ResumingStream(std::shared_ptr<Connection> connection, Method<Stub, Request, Response> method,
                 Start start)
      : connection_(std::move(connection)), method_(method), start_(start) {}

  absl::Status Send(const Request& batch, Callback callback) override {
    RETURN_IF_ERROR(status_);
    if (!call_) {
      call_.emplace(connection_->StubFor<Stub>(connection_->TriesOf<Request>({})), start_,
                    connection_->options);
    }
    // Serialised, since a copy would allocate for each item.
    unanswered_.push_back({batch.SerializeAsString(), std::move(callback)});
    return Mend(call_->Send(batch, [this](absl::StatusOr<Response> response) {
      // As when a server that has just started awaits its router keys.
      return Deliver(absl::IsUnavailable(response.status()) &&
                             connection_->MayTryAgain(response.status())
                         ? RepeatOldest()
                         : std::move(response));
    }));
  }

  absl::Status Flush() override { return call_ ? Mend(call_->Flush()) : status_; }

 private:
  struct Unanswered {
    std::string request;
    Callback callback;
  };

  absl::StatusOr<Response> RepeatOldest() {
    Request request;
    if (!request.ParseFromString(unanswered_.front().request))
      return absl::InvalidArgumentError("a string in the request is not UTF-8");
    return connection_->Call(method_, request);
  }

  absl::Status Deliver(absl::StatusOr<Response> response) {
    Callback callback = std::move(unanswered_.front().callback);
    unanswered_.pop_front();
    return status_ = callback(std::move(response));
  }

  // Takes what the streaming call has said.
  absl::Status Mend(const absl::Status& outcome) {
    if (outcome.ok()) return outcome;
    call_.reset();
    if (!connection_->MayTryAgain(outcome)) status_.Update(outcome);
    while (status_.ok() && !unanswered_.empty()) {
      absl::StatusOr<Response> response = RepeatOldest();
      const absl::Status status = response.status();
      if (status.ok() || ConcernsOneBatch(status)) {
        Deliver(std::move(response)).IgnoreError();
      } else {
        status_ = absl::IsUnavailable(status) ? At("lost the server", status) : status;
      }
    }
    return status_;
  }

  const std::shared_ptr<Connection> connection_;
  const Method<Stub, Request, Response> method_;
  const Start start_;
  std::deque<Unanswered> unanswered_;
  absl::Status status_;  // OK until the stream ends.
  std::optional<GrpcStream<Request, Response, WireRequest, WireResponse>> call_;
};

}  // namespace pathseal::client
