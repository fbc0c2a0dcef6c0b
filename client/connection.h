// The stubs that the copies of a client share, and the ways to call them. Private to the library.
#pragma once

#include <grpcpp/grpcpp.h>

#include "base/status.h"
#include "client/channels.h"
#include "client/client.h"
#include "client/grpc_stream.h"
#include "client/spread_stream.h"
#include "grpc_health/v1/health.grpc.pb.h"
#include "pathseal/v1/bgpsec.grpc.pb.h"
#include "pathseal/v1/crypto.grpc.pb.h"
#include "pathseal/v1/keys.grpc.pb.h"

namespace pathseal::client {

namespace health = grpc::health::v1;

using BgpsecStub = v1::BgpsecService::Stub;
using CryptoStub = v1::CryptoService::Stub;
using KeyStub = v1::KeyService::Stub;

// For a client whose settings are unusable.
template <class Request, class Response>
class FailedStream final : public Stream<Request, Response> {
 public:
  explicit FailedStream(absl::Status status) : status_(std::move(status)) {}
  absl::Status Send(const Request&, Stream<Request, Response>::Callback) override {
    return status_;
  }
  absl::Status Flush() override { return status_; }

 private:
  const absl::Status status_;
};

struct Client::Connection {
  Connection(const Channels& channels, const ClientOptions& options)
      : options(options),
        usable(channels.status),
        is_plaintext_tcp(channels.is_plaintext_tcp),
        has_replicas(channels.has_replicas),
        health(channels.general),
        keys(channels.general),
        crypto(channels.general),
        bgpsec(channels.general),
        validation(channels.validation) {}

  template <class Stub, class Request, class Response>
  using Method = grpc::Status (Stub::*)(grpc::ClientContext*, const Request&, Response*);

  template <class Stub, class Request, class Response>
  absl::StatusOr<Response> CallOnce(Stub& stub, Method<Stub, Request, Response> method,
                                    const Request& request) const {
    RETURN_IF_ERROR(usable);
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + options.timeout);
    Response response;
    const grpc::Status status = (stub.*method)(&context, request, &response);
    if (!status.ok()) return FromGrpc(status);
    return response;
  }

  template <class Stub, class Request, class Response>
  absl::StatusOr<Response> Call(Stub& stub, Method<Stub, Request, Response> method,
                                const Request& request) const {
    absl::StatusOr<Response> response = CallOnce(stub, method, request);
    if (has_replicas && MayRepeat(*Request::descriptor(), response.status())) {
      return CallOnce(stub, method, request);
    }
    return response;
  }

  // `stub` is one of `self`'s, which the stream keeps alive.
  template <class Stub, class Request, class Response>
  static std::unique_ptr<Stream<Request, Response>> Spread(
      const std::shared_ptr<Connection>& self, Stub& stub,
      UnaryStart<Stub, Request, Response> unary) {
    if (!self->usable.ok()) return std::make_unique<FailedStream<Request, Response>>(self->usable);
    return std::make_unique<SpreadStream<Stub, Request, Response>>(
        std::shared_ptr<Stub>(self, &stub), unary, self->options, self->has_replicas);
  }

  template <class Stub, class Request, class Response, class WireRequest, class WireResponse>
  static std::unique_ptr<Stream<Request, Response>> Open(
      const std::shared_ptr<Connection>& self, Stub& stub,
      UnaryStart<Stub, Request, Response> unary,
      StreamStart<Stub, WireRequest, WireResponse> streaming) {
    if (self->has_replicas || !self->usable.ok()) return Spread(self, stub, unary);
    return std::make_unique<GrpcStream<Request, Response, WireRequest, WireResponse>>(
        stub, streaming, self->options);
  }

  const ClientOptions options;
  const absl::Status usable;
  const bool is_plaintext_tcp, has_replicas;
  health::Health::Stub health;
  KeyStub keys;
  CryptoStub crypto;
  BgpsecStub bgpsec, validation;
};

}  // namespace pathseal::client
