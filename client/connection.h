// The stubs that the copies of a client share, and the ways to call them. Private to the library.
#pragma once

#include <grpcpp/grpcpp.h>

#include <optional>
#include <thread>
#include <tuple>
#include <type_traits>

#include "base/status.h"
#include "client/channels.h"
#include "client/client.h"
#include "client/merger.h"
#include "client/tries.h"
#include "grpc_health/v1/health.grpc.pb.h"
#include "pathseal/v1/bgpsec.grpc.pb.h"
#include "pathseal/v1/crypto.grpc.pb.h"
#include "pathseal/v1/keys.grpc.pb.h"

namespace pathseal::client {

namespace health = grpc::health::v1;

using BgpsecStub = v1::BgpsecService::Stub;
using CryptoStub = v1::CryptoService::Stub;
using KeyStub = v1::KeyService::Stub;

template <class Stub, class Request, class Response>
using Method = grpc::Status (Stub::*)(grpc::ClientContext*, const Request&, Response*);

// Thread-safe.
class Connection {
 public:
  Connection(const Channels& channels, ClientOptions options)
      : options(std::move(options)),
        usable(channels.status),
        is_plaintext_tcp(channels.is_plaintext_tcp),
        has_replicas(channels.has_replicas),
        stubs_(channels.general, channels.general, channels.general, channels.general),
        validation_(channels.validation) {}

  Deadline NextDeadline() const { return Deadline::clock::now() + options.timeout; }

  template <class Request>
  Tries TriesOf(Deadline deadline) const {
    constexpr bool kNeedsRouterKeys = std::is_same_v<Request, v1::ValidatePathsRequest> ||
                                      std::is_same_v<Request, v1::ListRouterKeysRequest> ||
                                      std::is_same_v<Request, v1::WatchRouterKeysRequest>;
    return {*Request::descriptor(), kNeedsRouterKeys && has_replicas, options.retry_for, deadline};
  }

  bool MayTryAgain(const absl::Status& failure) const {
    return options.retry_for.count() > 0 && Tries::MayPass(failure);
  }

  // For the next try.
  template <class Stub>
  Stub& StubFor(const Tries& tries) {
    if constexpr (std::is_same_v<Stub, BgpsecStub>) {
      if (tries.wants_router_keys()) return validation_;
    }
    return std::get<Stub>(stubs_);
  }

  template <class Stub, class Request, class Response>
  absl::StatusOr<Response> Call(Method<Stub, Request, Response> method, const Request& request) {
    return Call(method, request, TriesOf<Request>(NextDeadline()));
  }

  // Makes the tries that are left.
  template <class Stub, class Request, class Response>
  absl::StatusOr<Response> Call(Method<Stub, Request, Response> method, const Request& request,
                                Tries tries) {
    RETURN_IF_ERROR(usable);
    while (true) {
      if (tries.needs_probe()) RETURN_IF_ERROR(Probe(tries.deadline()));
      grpc::ClientContext context;
      context.set_deadline(tries.deadline());
      context.set_wait_for_ready(tries.needs_probe());
      Response response;
      const grpc::Status status = (StubFor<Stub>(tries).*method)(&context, request, &response);
      if (status.ok()) return response;
      const auto pause = tries.PauseAfter(status, context);
      if (!pause) return FromGrpc(status);
      std::this_thread::sleep_for(*pause);
    }
  }

  // A call with one item, which may travel in a batch with those of other threads.
  template <class Request>
  auto CallMerged(auto alone, auto batched, const Request& request) {
    const Deadline deadline = NextDeadline();
    return std::get<Merger<Request>>(mergers_).Call(
        request, deadline, [&] { return Call(alone, request, TriesOf<Request>(deadline)); },
        [&]<class Batched>(const Batched& batch) {
          Tries tries = TriesOf<Batched>(deadline);
          tries.GiveUpOnOverload();  // Alone, each is still answered.
          return Call(batched, batch, tries);
        });
  }

  const ClientOptions options;
  const absl::Status usable;
  const bool is_plaintext_tcp, has_replicas;

 private:
  absl::Status Probe(Deadline deadline) {
    using Request = v1::GetServerInfoRequest;
    return Call(&CryptoStub::GetServerInfo, Request(), TriesOf<Request>(deadline)).status();
  }

  std::tuple<health::Health::Stub, KeyStub, CryptoStub, BgpsecStub> stubs_;
  BgpsecStub validation_;
  std::tuple<Merger<v1::SignRequest>, Merger<v1::VerifyRequest>, Merger<v1::EcdhRequest>,
             Merger<v1::SignPathsRequest>, Merger<v1::ValidatePathsRequest>>
      mergers_;
};

}  // namespace pathseal::client
