#include "client/client.h"

#include <grpcpp/grpcpp.h>

#include "base/status.h"
#include "client/connection.h"
#include "client/environment.h"
#include "client/resuming_stream.h"
#include "client/spread_stream.h"

namespace pathseal::client {
namespace {

template <class Request, class Response, class Visit>
absl::Status WalkPages(const Client& client,
                       absl::StatusOr<Response> (Client::*list)(const Request&) const,
                       Visit visit) {
  Request request;
  do {
    ASSIGN_OR_RETURN(const Response page, (client.*list)(request));
    for (const auto& key : page.keys()) {
      RETURN_IF_ERROR(visit(key));
    }
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return absl::OkStatus();
}

absl::Status CheckMayCarryKeys(const Connection& connection) {
  if (!connection.is_plaintext_tcp) return absl::OkStatus();
  return absl::PermissionDeniedError(
      "a key is not sent over TCP without TLS; use TLS, or the server's socket");
}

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

template <class Stub, class Request, class Response>
std::unique_ptr<Stream<Request, Response>> OpenStream(const std::shared_ptr<Connection>& connection,
                                                      Method<Stub, Request, Response> method,
                                                      UnaryStart<Stub, Request, Response> start) {
  if (!connection->usable.ok())
    return std::make_unique<FailedStream<Request, Response>>(connection->usable);
  return std::make_unique<SpreadStream<Stub, Request, Response>>(connection, method, start);
}

// To one server, a streaming call is better: an overloaded one slows it, and refuses nothing.
template <class Stub, class Request, class Response, class WireRequest, class WireResponse>
std::unique_ptr<Stream<Request, Response>> OpenStream(
    const std::shared_ptr<Connection>& connection, Method<Stub, Request, Response> method,
    UnaryStart<Stub, Request, Response> start,
    StreamStart<Stub, WireRequest, WireResponse> streaming) {
  if (connection->has_replicas || !connection->usable.ok())
    return OpenStream(connection, method, start);
  return std::make_unique<ResumingStream<Stub, Request, Response, WireRequest, WireResponse>>(
      connection, method, streaming);
}

}  // namespace

Client::Client(const std::string& address, const ClientOptions& options)
    : connection_(std::make_shared<Connection>(OpenChannels(address, options.tls), options)) {}

Client::Client()
    : connection_(std::make_shared<Connection>(OpenChannels(FindServer(), {}), ClientOptions())) {}

absl::Status Client::CheckHealth(const std::string& service) const {
  health::HealthCheckRequest request;
  request.set_service(service);
  const Tries once(*request.descriptor(), /*is_choosy=*/false, {}, connection_->NextDeadline());
  ASSIGN_OR_RETURN(const auto response,
                   connection_->Call(&health::Health::Stub::Check, request, once));
  return response.status() == health::HealthCheckResponse::SERVING
             ? absl::OkStatus()
             : absl::UnavailableError("the server is running, but not serving");
}

absl::StatusOr<v1::GetServerInfoResponse> Client::GetServerInfo() const {
  return connection_->Call(&CryptoStub::GetServerInfo, v1::GetServerInfoRequest());
}

absl::StatusOr<v1::Key> Client::CreateKey(const v1::CreateKeyRequest& request) const {
  return connection_->Call(&KeyStub::CreateKey, request);
}

absl::StatusOr<v1::Key> Client::ImportKey(const v1::ImportKeyRequest& request) const {
  RETURN_IF_ERROR(CheckMayCarryKeys(*connection_));
  return connection_->Call(&KeyStub::ImportKey, request);
}

absl::StatusOr<v1::Key> Client::GetKey(const v1::GetKeyRequest& request) const {
  return connection_->Call(&KeyStub::GetKey, request);
}

absl::StatusOr<v1::ListKeysResponse> Client::ListKeys(const v1::ListKeysRequest& request) const {
  return connection_->Call(&KeyStub::ListKeys, request);
}

absl::StatusOr<v1::DeleteKeyResponse> Client::DeleteKey(const v1::DeleteKeyRequest& request) const {
  return connection_->Call(&KeyStub::DeleteKey, request);
}

absl::StatusOr<v1::CreateCsrResponse> Client::CreateCsr(const v1::CreateCsrRequest& request) const {
  return connection_->Call(&KeyStub::CreateCsr, request);
}

absl::StatusOr<v1::Key> Client::RotateKey(const v1::RotateKeyRequest& request) const {
  if (request.has_data()) RETURN_IF_ERROR(CheckMayCarryKeys(*connection_));
  return connection_->Call(&KeyStub::RotateKey, request);
}

absl::StatusOr<v1::Key> Client::ActivateKey(const v1::ActivateKeyRequest& request) const {
  return connection_->Call(&KeyStub::ActivateKey, request);
}

absl::StatusOr<v1::Key> Client::RetireKey(const v1::RetireKeyRequest& request) const {
  return connection_->Call(&KeyStub::RetireKey, request);
}

absl::StatusOr<v1::Key> Client::DisableKey(const v1::DisableKeyRequest& request) const {
  return connection_->Call(&KeyStub::DisableKey, request);
}

absl::StatusOr<v1::Key> Client::EnableKey(const v1::EnableKeyRequest& request) const {
  return connection_->Call(&KeyStub::EnableKey, request);
}

absl::StatusOr<v1::Key> Client::SetCertificates(const v1::SetCertificatesRequest& request) const {
  RETURN_IF_ERROR(CheckMayCarryKeys(*connection_));  // A chain's file often holds its key too.
  return connection_->Call(&KeyStub::SetCertificates, request);
}

absl::StatusOr<v1::SignResponse> Client::Sign(const v1::SignRequest& request) const {
  return connection_->CallMerged(&CryptoStub::Sign, &CryptoStub::BatchSign, request);
}

absl::StatusOr<v1::BatchSignResponse> Client::BatchSign(const v1::BatchSignRequest& request) const {
  return connection_->Call(&CryptoStub::BatchSign, request);
}

absl::StatusOr<v1::VerifyResponse> Client::Verify(const v1::VerifyRequest& request) const {
  return connection_->CallMerged(&CryptoStub::Verify, &CryptoStub::BatchVerify, request);
}

absl::StatusOr<v1::BatchVerifyResponse> Client::BatchVerify(
    const v1::BatchVerifyRequest& request) const {
  return connection_->Call(&CryptoStub::BatchVerify, request);
}

absl::StatusOr<v1::EcdhResponse> Client::Ecdh(const v1::EcdhRequest& request) const {
  return connection_->CallMerged(&CryptoStub::Ecdh, &CryptoStub::BatchEcdh, request);
}

absl::StatusOr<v1::BatchEcdhResponse> Client::BatchEcdh(const v1::BatchEcdhRequest& request) const {
  return connection_->Call(&CryptoStub::BatchEcdh, request);
}

absl::StatusOr<v1::SignPathsResponse> Client::SignPaths(const v1::SignPathsRequest& request) const {
  return connection_->CallMerged(&BgpsecStub::SignPaths, &BgpsecStub::SignPaths, request);
}

absl::StatusOr<v1::ValidatePathsResponse> Client::ValidatePaths(
    const v1::ValidatePathsRequest& request) const {
  return connection_->CallMerged(&BgpsecStub::ValidatePaths, &BgpsecStub::ValidatePaths, request);
}

absl::StatusOr<v1::ListRouterKeysResponse> Client::ListRouterKeys(
    const v1::ListRouterKeysRequest& request) const {
  return connection_->Call(&BgpsecStub::ListRouterKeys, request);
}

absl::StatusOr<v1::ListFailuresResponse> Client::ListFailures() const {
  return connection_->Call(&BgpsecStub::ListFailures, v1::ListFailuresRequest());
}

std::unique_ptr<SignStream> Client::StreamSign() const {
  return OpenStream(connection_, &CryptoStub::BatchSign, &CryptoStub::AsyncBatchSign,
                    &CryptoStub::PrepareAsyncStreamSign);
}

std::unique_ptr<VerifyStream> Client::StreamVerify() const {
  return OpenStream(connection_, &CryptoStub::BatchVerify, &CryptoStub::AsyncBatchVerify,
                    &CryptoStub::PrepareAsyncStreamVerify);
}

std::unique_ptr<EcdhStream> Client::StreamEcdh() const {
  return OpenStream(connection_, &CryptoStub::BatchEcdh, &CryptoStub::AsyncBatchEcdh);
}

std::unique_ptr<SignPathsStream> Client::StreamSignPaths() const {
  return OpenStream(connection_, &BgpsecStub::SignPaths, &BgpsecStub::AsyncSignPaths,
                    &BgpsecStub::PrepareAsyncStreamSignPaths);
}

std::unique_ptr<ValidatePathsStream> Client::StreamValidatePaths() const {
  return OpenStream(connection_, &BgpsecStub::ValidatePaths, &BgpsecStub::AsyncValidatePaths,
                    &BgpsecStub::PrepareAsyncStreamValidatePaths);
}

absl::Status Client::WatchRouterKeys(
    absl::FunctionRef<bool(const v1::WatchRouterKeysResponse&)> on_change) const {
  RETURN_IF_ERROR(connection_->usable);
  Tries tries = connection_->TriesOf<v1::WatchRouterKeysRequest>(Deadline::max());
  while (true) {
    grpc::ClientContext context;
    const auto reader = connection_->StubFor<BgpsecStub>(tries).WatchRouterKeys(&context, {});
    bool has_begun = false, wanted = true;
    for (v1::WatchRouterKeysResponse change; reader->Read(&change); has_begun = true) {
      wanted = wanted && on_change(change);
      if (!wanted) context.TryCancel();
    }
    const grpc::Status status = reader->Finish();
    const auto pause = has_begun ? std::nullopt : tries.PauseAfter(status, context);
    if (!pause) return wanted ? EndOfWatch(status) : absl::OkStatus();
    std::this_thread::sleep_for(*pause);
  }
}

absl::Status Client::ForEachKey(absl::FunctionRef<absl::Status(const v1::Key&)> visit) const {
  return WalkPages(*this, &Client::ListKeys, visit);
}

absl::Status Client::ForEachRouterKey(
    absl::FunctionRef<absl::Status(const v1::RouterKey&)> visit) const {
  return WalkPages(*this, &Client::ListRouterKeys, visit);
}

absl::Status ToStatus(const v1::ItemError& error) {
  return {static_cast<absl::StatusCode>(error.code()), error.message()};
}

}  // namespace pathseal::client
