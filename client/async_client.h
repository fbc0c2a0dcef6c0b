// Calls that return at once, for a program with an event loop.
//
//   const AsyncClient client(Client("unix:/run/pathseal/client.sock"));
//   Pending call = client.ValidatePaths(request, [&](auto answer) { Post(std::move(answer)); });
#pragma once

#include <chrono>
#include <memory>
#include <optional>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "client/client.h"

namespace pathseal::client {

// A call or a watch that is under way. Destroying it cancels that.
class [[nodiscard]] Pending {
 public:
  class Call;

  Pending() = default;
  explicit Pending(std::shared_ptr<Call> call) : call_(std::move(call)) {}
  Pending(Pending&&) = default;
  Pending& operator=(Pending&& other) noexcept;
  ~Pending() { Cancel(); }

  // Waits for a callback that is running on another thread. None starts afterwards.
  void Cancel();

 private:
  std::shared_ptr<Call> call_;
};

// Thread-safe. Callbacks run on gRPC's threads, and must not block. If the client's settings are
// unusable, they run before the call returns.
class AsyncClient {
 public:
  template <class Response>
  using Done = absl::AnyInvocable<void(absl::StatusOr<Response>)>;

  // In place of ClientOptions::timeout.
  using Timeout = std::optional<std::chrono::nanoseconds>;

  // It shares that client's connections.
  explicit AsyncClient(const Client& client) : connection_(client.connection_) {}

  // Each takes what it needs of the request before it returns.
  Pending BatchSign(const v1::BatchSignRequest& request, Done<v1::BatchSignResponse> done,
                    Timeout timeout = {}) const;
  Pending BatchVerify(const v1::BatchVerifyRequest& request, Done<v1::BatchVerifyResponse> done,
                      Timeout timeout = {}) const;
  Pending BatchEcdh(const v1::BatchEcdhRequest& request, Done<v1::BatchEcdhResponse> done,
                    Timeout timeout = {}) const;
  Pending SignPaths(const v1::SignPathsRequest& request, Done<v1::SignPathsResponse> done,
                    Timeout timeout = {}) const;
  Pending ValidatePaths(const v1::ValidatePathsRequest& request,
                        Done<v1::ValidatePathsResponse> done, Timeout timeout = {}) const;
  Pending GetKey(const v1::GetKeyRequest& request, Done<v1::Key> done, Timeout timeout = {}) const;

  // Calls `on_change` at once, then for each change of the router keys, and last with the error
  // that ends the watch. It has no time limit.
  Pending WatchRouterKeys(Done<v1::WatchRouterKeysResponse> on_change) const;

 private:
  std::shared_ptr<Connection> connection_;
};

}  // namespace pathseal::client
