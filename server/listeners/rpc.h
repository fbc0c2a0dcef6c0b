// One RPC on one listener: the access check, the handler, the metrics and the audit log.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "base/quota.h"
#include "google/protobuf/descriptor.h"
#include "grpcpp/server_context.h"
#include "grpcpp/support/byte_buffer.h"
#include "server/access/gate.h"
#include "server/admission/open_calls.h"
#include "server/admission/scheduler.h"
#include "server/handlers/handlers.h"
#include "server/handlers/methods.h"

namespace pathseal::server {

// What the calls of one listener have in common.
struct CallEnvironment {
  Core core;
  Door door;
  Scheduler& scheduler;
  OpenCalls& open_calls;
  Quota& grpc_threads;  // Those that may be kept from reading, to answer a light request.
};

// A request on its way to its response.
struct Exchange {
  grpc::CallbackServerContext& context;
  const Caller& caller;
  grpc::ByteBuffer& request;  // Emptied once it is answered or refused.
  grpc::ByteBuffer& response;
  std::chrono::steady_clock::time_point arrival = std::chrono::steady_clock::now();
  std::optional<Load> load;        // Empty for a light request.
  std::optional<std::string> key;  // The one that the request named, if it passed the check.
};

class Rpc {
 public:
  Rpc(const google::protobuf::MethodDescriptor& descriptor, const CallEnvironment& environment);

  const CallEnvironment& environment() const { return environment_; }
  const Method& method() const { return AllMethods()[index_]; }
  const char* path() const { return path_.c_str(); }

  Caller Identify(const grpc::CallbackServerContext& context) const;

  // Every call passes this as it begins, without a key, and again with the key of each request.
  absl::Status Authorize(const Caller& caller, std::optional<std::string_view> key) const;

  // Whether a new call may begin.
  absl::Status Admit(const Caller& caller) const;

  // Empty for a request so light that it is best answered on the thread that received it. Then
  // `thread`, a claim on `grpc_threads`, must last until the answer.
  std::optional<Load> LoadOf(grpc::ByteBuffer& request, Quota::Claim& thread) const;

  Lane LaneOf(const Exchange& exchange) const;

  // Runs the handler. On a stream an error goes into the response too.
  absl::Status Answer(Exchange& exchange) const;

  // For a request that will not be answered. Returns `status`.
  absl::Status Refuse(Exchange& exchange, absl::Status status) const;

  void Count(const absl::Status& status, std::chrono::steady_clock::time_point arrival) const;

 private:
  bool streamed() const { return method().shape == Shape::kBatchStream; }
  absl::Status Authorize(const Caller& caller, Right right,
                         std::optional<std::string_view> key) const;
  absl::Status Handle(Exchange& exchange, Request& request, wire::Writer& out) const;
  void CountAsErrors(const Caller& caller, ByteView message) const;
  void Discard(grpc::ByteBuffer& request) const;

  const CallEnvironment environment_;
  const std::string path_;
  const size_t index_;
};

absl::Status ShuttingDown();

// Hands the writer's buffer to gRPC without copying it.
grpc::ByteBuffer ToMessage(wire::Writer writer);

}  // namespace pathseal::server
