// Reading the files that users name, in bounded memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "base/wiping.h"
#include "client/cli/io/source.h"
#include "crypto/base/secret.h"

namespace pathseal::io {

// The longest line or row of a text file.
inline constexpr size_t kMaxLineBytes = 1 << 20;

// A file, or standard input for the path "-". Only Open's errors name the file.
class Input {
 public:
  static absl::StatusOr<Input> Open(const std::string& path);

  // See Decompressed and AsUtf8. Call them before consuming anything.
  void Decompress() { buffer_ = Decompressed(std::move(buffer_)); }
  void DecodeText() { buffer_ = AsUtf8(std::move(buffer_)); }

  absl::StatusOr<std::string_view> Peek(size_t count) { return buffer_.Peek(count); }
  void Skip(size_t count) { buffer_.Skip(count); }

  // The next line, without its LF, CRLF or CR; nullopt at the end. The view lasts until the next
  // call. Reading goes on after an error: with the next line if this one was too long, else with
  // the end.
  absl::StatusOr<std::optional<std::string_view>> ReadLine();

  // Of the line that was read last, from 1.
  uint64_t line_number() const { return line_number_; }

  const std::string& name() const { return name_; }

  // How much of the file has been read; unknown for a pipe.
  std::optional<double> fraction() const;

 private:
  class File;
  friend absl::StatusOr<SecretBytes> ReadSmallFile(const std::string& path);

  Input(std::string name, std::unique_ptr<File> file);

  std::string name_;
  File* file_;  // Owned by buffer_.
  Buffer buffer_;
  uint64_t line_number_ = 0;
  bool failed_ = false;
};

// The whole of a key or signature file, as it is. No other copy is made.
absl::StatusOr<SecretBytes> ReadSmallFile(const std::string& path);

// "standard input" for "-".
std::string NameOfInput(const std::string& path);

}  // namespace pathseal::io
