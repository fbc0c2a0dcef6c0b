// gRPC over one HTTP/2 connection, by nghttp2. One call at a time.
#pragma once

#include <nghttp2/nghttp2.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/wiping.h"
#include "client/blocking/transport.h"

namespace pathseal::blocking {

struct Method {
  std::string_view path;
  // A stream of batches. It stays open, which saves a fifth of a small call's time.
  bool is_stream = false;
  bool is_repeatable = true;
};

// Not thread-safe.
class Channel {
 public:
  explicit Channel(Transport transport);
  Channel(const Channel&) = delete;

  // The response, or the server's status. For a stream both are those of a batch, without their
  // wrapping.
  absl::StatusOr<SecretBytes> Call(const Method& method, ByteView request, Deadline deadline);

  // False once the connection has failed, or the server has asked for another.
  bool is_usable() const;

  // The server has said how the last call ended.
  bool was_answered() const { return !has_failed_; }

 private:
  struct Stream {
    int32_t id = 0;
    bool stays_open = false, is_closed = false;
    std::string outbox;
    size_t sent = 0;
    SecretBytes inbox;
    std::optional<absl::StatusCode> code;
    std::string message;
  };

  static Stream* StreamOf(nghttp2_session* session, int32_t id);
  static const nghttp2_session_callbacks* Callbacks();
  absl::Status Open(const Method& method, Stream& stream);
  absl::Status Exchange(const Method& method, Stream& stream, Deadline deadline);
  absl::Status Flush(Deadline deadline);

  Transport transport_;
  std::map<std::string_view, Stream> streams_;  // By path.
  std::unique_ptr<nghttp2_session, void (*)(nghttp2_session*)> session_;
  std::string frames_;
  bool has_failed_ = false;
};

}  // namespace pathseal::blocking
