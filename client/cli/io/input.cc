#include "client/cli/io/input.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/csv.h"
#include "base/descriptor.h"
#include "base/status.h"
#include "base/wiping.h"
#include "client/cli/io/interrupt.h"
#include "client/cli/io/terminal.h"

namespace pathseal::io {

class Input::File final : public Source {
 public:
  File(Descriptor descriptor, uint64_t size) : descriptor_(std::move(descriptor)), size_(size) {}

  absl::StatusOr<size_t> Read(std::span<char> buffer) override {
    while (true) {
      RETURN_IF_ERROR(CheckInterrupt());
      if (const ssize_t size = read(descriptor_.get(), buffer.data(), buffer.size()); size >= 0) {
        position_ += size;
        return size;
      }
      if (errno != EINTR) return absl::ErrnoToStatus(errno, "cannot read");
    }
  }

  std::optional<double> fraction() const {
    if (size_ == 0) return std::nullopt;
    return std::min(1.0, static_cast<double>(position_) / static_cast<double>(size_));
  }

 private:
  const Descriptor descriptor_;
  const uint64_t size_;  // 0 if unknown.
  uint64_t position_ = 0;
};

Input::Input(std::string name, std::unique_ptr<File> file)
    : name_(std::move(name)), file_(file.get()), buffer_(std::move(file)) {}

absl::StatusOr<Input> Input::Open(const std::string& path) {
  // A second reader would find it empty, and might take that for the message.
  static bool standard_input_is_taken = false;
  if (path == "-" && std::exchange(standard_input_is_taken, true)) {
    return BadInput("only one file can come from standard input; name the others");
  }
  Descriptor owner(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                               : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const int descriptor = owner.get();
  struct stat facts{};
  if (descriptor < 0 || fstat(descriptor, &facts) != 0) {
    return absl::ErrnoToStatus(errno, "cannot open " + NameOfInput(path));
  }
  auto file = std::make_unique<File>(std::move(owner), S_ISREG(facts.st_mode) ? facts.st_size : 0);
  if (S_ISDIR(facts.st_mode)) return BadInput(path, " is a folder, not a file");
  if (isatty(descriptor) == 1) Warn("reading from the terminal; end with Ctrl-D");
  return Input(NameOfInput(path), std::move(file));
}

std::optional<double> Input::fraction() const { return file_->fraction(); }

absl::StatusOr<std::optional<std::string_view>> Input::ReadLine() {
  if (failed_) return std::nullopt;
  ++line_number_;
  for (bool too_long = false;; too_long = true) {
    const std::string_view window = Peek(kMaxLineBytes + 2).value_or("");
    std::string_view rest = window;
    const std::string_view line = TakeLine(rest);
    if (line.size() > kMaxLineBytes) {
      Skip(kMaxLineBytes);
      continue;
    }
    // What a failure has cut off is not a line.
    if (line.size() == window.size() && !buffer_.status().ok()) {
      failed_ = true;
      return buffer_.status();
    }
    Skip(window.size() - rest.size());
    if (too_long) return BadInput("the line is longer than 1 MiB");
    if (window.empty()) return std::nullopt;
    return line;
  }
}

absl::StatusOr<SecretBytes> ReadSmallFile(const std::string& path) {
  ASSIGN_OR_RETURN(Input input, Input::Open(path));
  SecretBytes bytes(kMaxLineBytes + 1);
  for (size_t size = 0; size < bytes.size();) {
    const std::span room(reinterpret_cast<char*>(&bytes[size]), bytes.size() - size);
    ASSIGN_OR_RETURN(const size_t count, At(input.name(), input.file_->Read(room)));
    if (count == 0) bytes.resize(size);
    size += count;
  }
  if (bytes.empty()) return BadInput(input.name(), " is empty");
  if (bytes.size() > kMaxLineBytes) {
    return BadInput(input.name(), " has over 1 MiB, too much for a key or a signature");
  }
  return bytes;
}

std::string NameOfInput(const std::string& path) { return path == "-" ? "standard input" : path; }

}  // namespace pathseal::io
