#include "client/cli/io/input.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <filesystem>

#include "base/csv.h"
#include "base/descriptor.h"
#include "base/files.h"
#include "base/status.h"
#include "base/wiping.h"
#include "client/cli/io/interrupt.h"
#include "client/cli/io/terminal.h"

namespace pathseal::io {

class Input::File final : public Source {
 public:
  File(Descriptor descriptor, uint64_t size, Pause pause)
      : descriptor_(std::move(descriptor)), size_(size), pause_(std::move(pause)) {}

  absl::StatusOr<size_t> Read(std::span<char> buffer) override {
    if (IsTimeToPause()) {
      due_.reset();
      if (const absl::Status status = pause_(); !status.ok())
        return absl::CancelledError(status.message());
    }
    while (true) {
      RETURN_IF_ERROR(CheckInterrupt());
      if (const ssize_t size = read(descriptor_.get(), buffer.data(), buffer.size()); size >= 0) {
        position_ += size;
        if (pause_ && !due_) due_ = Clock::now() + std::chrono::milliseconds(400);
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
  using Clock = std::chrono::steady_clock;

  // When the writer has stopped for a moment; or at the latest when due, since a busy pipe may
  // bring few rows.
  bool IsTimeToPause() const {
    constexpr int kMomentMs = 20;
    pollfd readable{descriptor_.get(), POLLIN};
    return due_ && (Clock::now() >= *due_ || poll(&readable, 1, kMomentMs) <= 0);
  }

  const Descriptor descriptor_;
  const uint64_t size_;  // 0 if unknown.
  const Pause pause_;
  std::optional<Clock::time_point> due_;  // Empty if nothing was read since the last pause.
  uint64_t position_ = 0;
};

absl::StatusOr<Input> Input::Open(const std::string& path, Pause pause) {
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
  auto file = std::make_unique<File>(std::move(owner), S_ISREG(facts.st_mode) ? facts.st_size : 0,
                                     S_ISREG(facts.st_mode) ? nullptr : std::move(pause));
  if (S_ISDIR(facts.st_mode)) return BadInput(path, " is a folder, not a file");
  if (isatty(descriptor) == 1) Warn("reading from the terminal; end with Ctrl-D");
  File* const kept = file.get();
  Input input(NameOfInput(path), std::move(file));
  input.file_ = kept;
  return input;
}

std::optional<double> Input::fraction() const {
  return file_ == nullptr ? std::nullopt : file_->fraction();
}

std::string_view Input::PeekLines(size_t known) {
  constexpr size_t kReach = kMaxLineBytes + 2;
  for (size_t seen = whole_; whole_ <= known;) {
    const std::string_view bytes = PeekAtLeast(std::min(seen + 1, kReach)).value_or("");
    if (bytes.size() <= seen || seen >= kReach) return bytes.substr(0, kReach);
    // A CR at the very end may be half of a CRLF, so it is looked at again.
    const size_t from = seen - (seen > whole_ ? 1 : 0);
    const size_t end =
        bytes.substr(from, bytes.size() - from - bytes.ends_with('\r')).find_last_of("\r\n");
    if (end != std::string_view::npos) whole_ = from + end + 1;
    seen = bytes.size();
  }
  return Peek(std::min(whole_, kReach)).value_or("");
}

absl::StatusOr<std::optional<std::string_view>> Input::ReadLine() {
  if (failed_) return std::nullopt;
  ++line_number_;
  for (bool too_long = false;; too_long = true) {
    const std::string_view window = PeekLines();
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

absl::StatusOr<std::vector<std::string>> ListInputs(const std::vector<std::string>& paths,
                                                    bool with_hidden) {
  namespace fs = std::filesystem;
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    if (path != "-" && access(path.c_str(), R_OK) != 0)
      return absl::ErrnoToStatus(errno, "cannot open " + path);
    std::error_code error;
    if (path == "-" || !fs::is_directory(path, error)) {
      files.push_back(path);
      continue;
    }
    const size_t first = files.size();
    for (fs::recursive_directory_iterator entry(path, error), end; !error && entry != end;
         entry.increment(error)) {
      const std::string name = entry->path().filename();
      if (!with_hidden && (name.starts_with('.') || name == "_SUCCESS")) {
        entry.disable_recursion_pending();
      } else if (!fs::is_directory(entry->symlink_status(error))) {
        files.push_back(entry->path());
      }
    }
    if (error) return FileError(error.value(), "list all of", path);
    if (files.size() == first) return BadInput("the folder ", path, " has no files");
    std::sort(files.begin() + first, files.end());
  }
  return files;
}

std::string NameOfInput(const std::string& path) { return path == "-" ? "standard input" : path; }

}  // namespace pathseal::io
