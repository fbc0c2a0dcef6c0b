// Bytes to and from the server, on a socket or in TLS. No step outlasts its deadline or raises a
// signal.
#pragma once

#include <openssl/types.h>

#include <chrono>
#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "base/address.h"
#include "base/bytes.h"
#include "base/descriptor.h"
#include "client/environment.h"

namespace pathseal::blocking {

using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;

using TlsContext = std::shared_ptr<SSL_CTX>;
absl::StatusOr<TlsContext> LoadTls(const client::TlsSettings& files);

// Errors are UNAVAILABLE or DEADLINE_EXCEEDED; a certificate that is refused gives UNAUTHENTICATED.
class Transport {
 public:
  // `address` may also be a Unix socket's.
  static absl::StatusOr<Transport> Connect(const TcpAddress& address, Deadline deadline);

  // The server's certificate must have `name`.
  absl::Status StartTls(SSL_CTX& context, const std::string& name, Deadline deadline);

  absl::Status Write(ByteView bytes, Deadline deadline);

  // Waits for at least one byte, and returns how many it has put into `room`.
  absl::StatusOr<size_t> Read(std::span<uint8_t> room, Deadline deadline);

 private:
  explicit Transport(Descriptor socket);

  absl::Status Await(short event, Deadline deadline) const;
  void StayAwake();
  absl::Status Send(ByteView bytes, Deadline deadline);
  absl::StatusOr<size_t> Receive(std::span<uint8_t> room, Deadline deadline);

  // Repeats one of OpenSSL's steps until it succeeds, and carries its records meanwhile.
  absl::StatusOr<size_t> Drive(auto step, Deadline deadline);

  Descriptor socket_;
  bool is_local_ = false;
  size_t seen_ = 0;  // Bytes that have been received, but are still on the socket.
  Deadline last_heard_, sleeps_until_;        // For StayAwake.
  std::unique_ptr<SSL, void (*)(SSL*)> tls_;  // It works on memory, and never sees the socket.
};

}  // namespace pathseal::blocking
