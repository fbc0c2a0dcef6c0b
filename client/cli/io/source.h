// Streams of bytes, and the decoders that stack on them.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"

namespace pathseal::io {

class Source {
 public:
  virtual ~Source() = default;

  // Fills the start of `buffer`. Returns 0 at the end.
  virtual absl::StatusOr<size_t> Read(std::span<char> buffer) = 0;
};

// A source that can be looked into before it is consumed.
class Buffer {
 public:
  explicit Buffer(std::unique_ptr<Source> source) : source_(std::move(source)) {}

  // The next `count` bytes, or all that are left. The view lasts until the next Peek.
  // When the source fails, the bytes before the failure are served first.
  absl::StatusOr<std::string_view> Peek(size_t count) {
    const absl::StatusOr<std::string_view> bytes = PeekAtLeast(count);
    return bytes.ok() ? bytes->substr(0, count) : bytes;
  }

  // The same, with whatever else has arrived. So a reader of a pipe waits for no more than it
  // needs.
  absl::StatusOr<std::string_view> PeekAtLeast(size_t count);

  // Consumes bytes that Peek has shown.
  void Skip(size_t count) { begin_ += count; }

  // Not OK if the source has failed, even when Peek still has bytes.
  const absl::Status& status() const { return status_; }

 private:
  std::unique_ptr<Source> source_;
  std::string bytes_;
  size_t begin_ = 0, end_ = 0;
  bool ended_ = false;
  absl::Status status_;
};

// Converts UTF-16, and drops a byte-order mark.
Buffer AsUtf8(Buffer input);

}  // namespace pathseal::io
