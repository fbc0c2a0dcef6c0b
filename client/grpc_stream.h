// Stream, as one streaming call to one server. Private to the library.
#pragma once

#include <grpcpp/grpcpp.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/channels.h"
#include "client/client.h"

namespace pathseal::client {

template <class Stub, class Request, class Response>
using StreamStart = std::unique_ptr<grpc::ClientAsyncReaderWriter<Request, Response>> (Stub::*)(
    grpc::ClientContext*, grpc::CompletionQueue*);

// A read is always pending, and every wait serves it. So the server is never stuck on a response
// while we are stuck on a request, and no thread is needed.
template <class Request, class Response, class WireRequest, class WireResponse>
class GrpcStream final : public Stream<Request, Response> {
 public:
  using Callback = typename Stream<Request, Response>::Callback;
  using Call = grpc::ClientAsyncReaderWriter<WireRequest, WireResponse>;

  template <class Stub>
  GrpcStream(Stub& stub, StreamStart<Stub, WireRequest, WireResponse> prepare,
             const ClientOptions& options)
      : options_(options), call_((stub.*prepare)(&context_, &queue_)) {
    call_->StartCall(Begin(writing_));
    call_->Read(&response_, Begin(reading_));
  }

  ~GrpcStream() override {
    if (status_.ok() && callbacks_.empty() && !writing_) {
      // End in good order, so that the server does not count a cancelled call.
      call_->WritesDone(Begin(writing_));
      WaitUntil([] { return false; }).IgnoreError();
    }
    Abort(absl::CancelledError());
    queue_.Shutdown();
  }

  absl::Status Send(const Request& batch, Callback callback) override {
    const size_t window = std::max<size_t>(options_.window, 1);
    if (!WaitUntil([&] { return !writing_ && callbacks_.size() < window; }).ok()) return status_;
    callbacks_.push_back(std::move(callback));
    // Write serialises at once, so the envelope can borrow the batch instead of copying it.
    WireRequest envelope;
    envelope.unsafe_arena_set_allocated_batch(const_cast<Request*>(&batch));
    call_->Write(envelope, Begin(writing_));
    envelope.unsafe_arena_release_batch();
    return absl::OkStatus();
  }

  absl::Status Flush() override {
    return WaitUntil([&] { return !writing_ && callbacks_.empty(); });
  }

 private:
  // An operation's tag is the flag that says that it is pending.
  static void* Begin(bool& pending) {
    pending = true;
    return &pending;
  }

  template <class Condition>
  absl::Status WaitUntil(Condition done) {
    while (status_.ok() && !done()) {
      void* tag = nullptr;
      bool ok = false;
      if (queue_.AsyncNext(&tag, &ok, std::chrono::system_clock::now() + options_.timeout) !=
          grpc::CompletionQueue::GOT_EVENT) {
        Abort(absl::DeadlineExceededError("the server has stopped answering"));
        break;
      }
      *static_cast<bool*>(tag) = false;
      if (tag == &reading_) {
        ok ? Deliver() : Finish();
      } else if (!ok) {
        writing_ = write_failed_ = true;  // Allow no other write. The read will tell the reason.
      }
    }
    return status_;
  }

  void Deliver() {
    if (callbacks_.empty()) return Abort(absl::InternalError("the server answered a batch twice"));
    absl::StatusOr<Response> result = absl::InternalError("the server sent an empty answer");
    if (response_.has_batch()) {
      result = std::move(*response_.mutable_batch());
    } else if (response_.error().code() != 0) {
      result = absl::Status(static_cast<absl::StatusCode>(response_.error().code()),
                            response_.error().message());
    }
    call_->Read(&response_, Begin(reading_));
    Callback callback = std::move(callbacks_.front());
    callbacks_.pop_front();
    if (absl::Status status = callback(std::move(result)); !status.ok()) Abort(std::move(status));
  }

  void Abort(absl::Status reason) {
    if (!status_.ok()) return;
    context_.TryCancel();
    Finish();
    status_ = std::move(reason);
  }

  // Collects the pending operations of a call that is over, and its status.
  void Finish() {
    if (write_failed_) writing_ = false;
    grpc::Status status;
    bool finishing = false;
    call_->Finish(&status, Begin(finishing));
    void* tag = nullptr;
    bool ok = false;
    while ((reading_ || writing_ || finishing) && queue_.Next(&tag, &ok)) {
      *static_cast<bool*>(tag) = false;
    }
    status_ = FromGrpc(status);
    if (status_.ok() || absl::IsUnavailable(status_)) {
      status_ = absl::UnavailableError(absl::StrCat(
          "lost the server: ", status_.ok() ? "it ended the stream" : status_.message()));
    }
    callbacks_.clear();
  }

  const ClientOptions options_;
  grpc::CompletionQueue queue_;
  grpc::ClientContext context_;
  std::unique_ptr<Call> call_;
  WireResponse response_;
  std::deque<Callback> callbacks_;  // One per unanswered batch.
  bool reading_ = false;
  bool writing_ = false;
  bool write_failed_ = false;
  absl::Status status_;  // OK until the stream ends.
};

}  // namespace pathseal::client
