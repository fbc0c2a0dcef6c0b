// Writing the files that users name.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/descriptor.h"

namespace pathseal::io {

enum class Secrecy { kPublic, kSecret };  // A secret's file gets mode 0600.

// A file, or standard output for the path "-". A regular file appears whole at Commit or not at
// all, behind a link too, so a failure leaves an older one as it was.
class Output {
 public:
  // A lasting draft has a fixed, hidden name, where a later process can take it up.
  enum class Draft { kOwn, kLasting };

  // Refuses a path that is also among `inputs`, and a file that holds a private key.
  static absl::StatusOr<std::unique_ptr<Output>> Create(const std::string& path, Secrecy secrecy,
                                                        const std::vector<std::string>& inputs,
                                                        Draft draft = Draft::kOwn);

  // For a file of our own beside a lasting draft, whose lock keeps other writers away.
  static absl::Status Replace(const std::string& path, std::string_view bytes);

  Output(const Output&) = delete;
  ~Output();

  absl::Status Write(std::string_view bytes);
  absl::Status Commit(std::string_view last_bytes = {});

  bool is_terminal() const;

  // Empty when writing in place.
  const std::string& draft() const { return temporary_; }

  // For a lasting draft: goes on after so many of its bytes, and drops the rest.
  absl::Status Rewind(uint64_t size);

  // Puts a lasting draft on the disk. From then on, a failure leaves it there.
  absl::Status Keep();

 private:
  Output() = default;
  absl::Status OpenLastingDraft(mode_t mode);
  absl::Status Failure() const;

  std::string path_;
  std::string temporary_, target_;  // The first becomes the second. Empty when writing in place.
  Descriptor descriptor_;
  bool is_kept_ = false;
  bool may_hit_a_key_ = true;
};

// Whether two paths name one file, which need not exist.
bool IsSameFile(const std::string& a, const std::string& b);

}  // namespace pathseal::io
