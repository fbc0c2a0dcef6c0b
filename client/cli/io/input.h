// Reading the files that users name, in bounded memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/wiping.h"
#include "client/cli/io/packed.h"
#include "client/cli/io/source.h"
#include "crypto/base/secret.h"

namespace pathseal::io {

// The longest line or row of a text file.
inline constexpr size_t kMaxLineBytes = 1 << 20;

// A file, or standard input for the path "-". Only Open's errors name the file.
class Input {
 public:
  // Called from inside a read, so that what came before is answered before the read waits. An error
  // ends the input with CANCELLED.
  using Pause = std::function<absl::Status()>;

  // On a pipe, `pause` is called within half a second of each read. On a file it never is.
  static absl::StatusOr<Input> Open(const std::string& path, Pause pause = nullptr);

  // For tests.
  Input(std::string name, std::unique_ptr<Source> source)
      : name_(std::move(name)), buffer_(std::move(source)) {}

  // See Decompressed and AsUtf8. Call them before consuming anything.
  void Decompress() { buffer_ = Decompressed(std::move(buffer_)); }
  void DecodeText() { buffer_ = AsUtf8(std::move(buffer_)); }

  absl::StatusOr<std::string_view> Peek(size_t count) { return buffer_.Peek(count); }
  absl::StatusOr<std::string_view> PeekAtLeast(size_t count) { return buffer_.PeekAtLeast(count); }
  void Skip(size_t count) {
    buffer_.Skip(count);
    whole_ -= std::min(whole_, count);
  }

  // Whole lines, and more than `known` bytes of them. Failing that, all that is left, or all that
  // is in reach of a line's limit. It is cut to a little over that limit.
  std::string_view PeekLines(size_t known = 0);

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

  std::string name_;
  File* file_ = nullptr;  // Owned by buffer_.
  Buffer buffer_;
  size_t whole_ = 0;  // So many of the next bytes are known to end with a line.
  uint64_t line_number_ = 0;
  bool failed_ = false;
};

// The whole of a key or signature file, as it is. No other copy is made.
absl::StatusOr<SecretBytes> ReadSmallFile(const std::string& path);

// `paths`, with the files under each folder in its place, sorted. By default hidden names are left
// out, and the _SUCCESS of data engines. Fails if a path cannot be read, which should not show an
// hour into a job.
absl::StatusOr<std::vector<std::string>> ListInputs(const std::vector<std::string>& paths,
                                                    bool with_hidden = false);

// "standard input" for "-".
std::string NameOfInput(const std::string& path);

}  // namespace pathseal::io
