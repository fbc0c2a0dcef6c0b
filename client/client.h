// The C++ client of pathseald. Requests and responses are the messages of pathseal.v1, and a
// failed call carries the server's status code and message.
//
//   const Client client;
//   v1::SignRequest request;
//   request.set_key_name("release");
//   request.set_message("hello");
//   absl::StatusOr<v1::SignResponse> response = client.Sign(request);
#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "absl/functional/any_invocable.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/limits.h"
#include "pathseal/v1/bgpsec.pb.h"
#include "pathseal/v1/crypto.pb.h"
#include "pathseal/v1/keys.pb.h"

namespace pathseal::client {

// The server lists 1,024 errors for a batch, so in one of this size every failure has its cause.
inline constexpr int kBatchItems = 1024;
// A batch should also end at this many bytes, so that long items cannot inflate the client's
// memory.
inline constexpr size_t kBatchBytes = 1 << 20;
// The limit on one message, either way.
using pathseal::kMaxMessageBytes;

// Sends batches without waiting for their answers, so that the server never idles. Only
// ClientOptions::window batches are unanswered at any time, which bounds the memory in use.
// One thread at a time may use it. Destroying it cancels what is unanswered.
//
//   auto stream = client.StreamVerify();
//   while (ReadBatch(&batch)) {
//     if (!stream->Send(batch, [](auto response) { return Print(response); }).ok()) break;
//   }
//   return stream->Flush();
template <class Request, class Response>
class Stream {
 public:
  // Gets one batch's response, or the error for which the server refused that batch alone.
  // Returning an error ends the stream. It must not call Send or Flush.
  using Callback = absl::AnyInvocable<absl::Status(absl::StatusOr<Response>)>;

  virtual ~Stream() = default;

  // Callbacks run in the order of their batches, on the caller's thread, inside Send and Flush.
  // Once the stream has ended, both return the reason and no callback runs.
  virtual absl::Status Send(const Request& batch, Callback callback) = 0;

  // Waits until every batch is answered. More may be sent afterwards.
  virtual absl::Status Flush() = 0;
};

using SignStream = Stream<v1::BatchSignRequest, v1::BatchSignResponse>;
using VerifyStream = Stream<v1::BatchVerifyRequest, v1::BatchVerifyResponse>;
using EcdhStream = Stream<v1::BatchEcdhRequest, v1::BatchEcdhResponse>;
using SignPathsStream = Stream<v1::SignPathsRequest, v1::SignPathsResponse>;
using ValidatePathsStream = Stream<v1::ValidatePathsRequest, v1::ValidatePathsResponse>;

// The contents of PEM files.
struct TlsOptions {
  std::string server_ca;
  std::string certificate, key;  // Both or neither. Without them a client can only verify.
  std::string server_name;       // To expect in the server's certificate, if not the address's.
};

struct ClientOptions {
  // How long a call, or a stream that awaits an answer, waits for the server.
  std::chrono::milliseconds timeout = std::chrono::minutes(2);
  // How many of a stream's batches may be unanswered.
  size_t window = 8;
  // Without it, TLS is as the variables of environment.h say.
  std::optional<TlsOptions> tls;
  // How long a call is tried again while the server is away, stopping or overloaded.
  std::chrono::milliseconds retry_for = std::chrono::seconds(10);
};

class Connection;

// Thread-safe. Each client has connections of its own, which its copies share.
//
// Calls with one item that several threads make at once travel in batches: Sign, Verify and Ecdh,
// and SignPaths and ValidatePaths with one route. Each still has its own result and deadline.
class Client {
 public:
  // `address` is "unix:PATH" or "HOST:PORT". The first call connects, and fails with UNAVAILABLE
  // when nothing answers there for ClientOptions::retry_for.
  //
  // For replicas it is "HOST:PORT,HOST:PORT", whose names are looked up once, or
  // "dns:///NAME:PORT". Calls and a stream's batches then take turns over the healthy ones.
  explicit Client(const std::string& address, const ClientOptions& options = {});

  // The server is $PATHSEAL_SERVER, or else the one that was started without flags. With either
  // constructor, variables that are wrong make every call fail with the cause.
  Client();

  // OK if the server, or the one service named, is serving. Otherwise UNAVAILABLE, at once.
  absl::Status CheckHealth(const std::string& service = "") const;
  absl::StatusOr<v1::GetServerInfoResponse> GetServerInfo() const;

  absl::StatusOr<v1::Key> CreateKey(const v1::CreateKeyRequest& request) const;
  // Over TCP without TLS it sends nothing, and gives PERMISSION_DENIED.
  absl::StatusOr<v1::Key> ImportKey(const v1::ImportKeyRequest& request) const;
  absl::StatusOr<v1::Key> GetKey(const v1::GetKeyRequest& request) const;
  absl::StatusOr<v1::ListKeysResponse> ListKeys(const v1::ListKeysRequest& request) const;
  absl::StatusOr<v1::DeleteKeyResponse> DeleteKey(const v1::DeleteKeyRequest& request) const;
  absl::StatusOr<v1::CreateCsrResponse> CreateCsr(const v1::CreateCsrRequest& request) const;
  // With `data` it is as careful as ImportKey.
  absl::StatusOr<v1::Key> RotateKey(const v1::RotateKeyRequest& request) const;
  absl::StatusOr<v1::Key> ActivateKey(const v1::ActivateKeyRequest& request) const;
  absl::StatusOr<v1::Key> RetireKey(const v1::RetireKeyRequest& request) const;
  absl::StatusOr<v1::Key> DisableKey(const v1::DisableKeyRequest& request) const;
  absl::StatusOr<v1::Key> EnableKey(const v1::EnableKeyRequest& request) const;
  absl::StatusOr<v1::Key> SetCertificates(const v1::SetCertificatesRequest& request) const;

  absl::StatusOr<v1::SignResponse> Sign(const v1::SignRequest& request) const;
  absl::StatusOr<v1::BatchSignResponse> BatchSign(const v1::BatchSignRequest& request) const;
  std::unique_ptr<SignStream> StreamSign() const;

  // A wrong signature is not an error: test the response's `valid`.
  absl::StatusOr<v1::VerifyResponse> Verify(const v1::VerifyRequest& request) const;
  absl::StatusOr<v1::BatchVerifyResponse> BatchVerify(const v1::BatchVerifyRequest& request) const;
  std::unique_ptr<VerifyStream> StreamVerify() const;

  absl::StatusOr<v1::EcdhResponse> Ecdh(const v1::EcdhRequest& request) const;
  absl::StatusOr<v1::BatchEcdhResponse> BatchEcdh(const v1::BatchEcdhRequest& request) const;
  std::unique_ptr<EcdhStream> StreamEcdh() const;

  absl::StatusOr<v1::SignPathsResponse> SignPaths(const v1::SignPathsRequest& request) const;
  std::unique_ptr<SignPathsStream> StreamSignPaths() const;

  absl::StatusOr<v1::ValidatePathsResponse> ValidatePaths(
      const v1::ValidatePathsRequest& request) const;
  std::unique_ptr<ValidatePathsStream> StreamValidatePaths() const;

  absl::StatusOr<v1::ListRouterKeysResponse> ListRouterKeys(
      const v1::ListRouterKeysRequest& request) const;

  absl::StatusOr<v1::ListFailuresResponse> ListFailures() const;

  // Calls `on_change` at once, and then for each change of the router keys, with no time limit.
  // Returns OK when `on_change` returns false, and otherwise the reason why the watch ended. The
  // watch of AsyncClient can be cancelled from outside.
  absl::Status WatchRouterKeys(
      absl::FunctionRef<bool(const v1::WatchRouterKeysResponse&)> on_change) const;

  // These two walk every page of a list, and stop at the first error, `visit`'s included.
  absl::Status ForEachKey(absl::FunctionRef<absl::Status(const v1::Key&)> visit) const;
  absl::Status ForEachRouterKey(absl::FunctionRef<absl::Status(const v1::RouterKey&)> visit) const;

 private:
  friend class AsyncClient;
  std::shared_ptr<Connection> connection_;
};

// The status that the server put into a batch's `errors`.
absl::Status ToStatus(const v1::ItemError& error);

}  // namespace pathseal::client
