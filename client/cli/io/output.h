// Writing the files that users name.
#pragma once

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
  // Refuses a path that is also among `inputs`, and a file that holds a private key.
  static absl::StatusOr<std::unique_ptr<Output>> Create(const std::string& path, Secrecy secrecy,
                                                        const std::vector<std::string>& inputs);
  Output(const Output&) = delete;
  ~Output();

  absl::Status Write(std::string_view bytes);
  absl::Status Commit(std::string_view last_bytes = {});

  bool is_terminal() const;

 private:
  Output() = default;
  absl::Status Failure() const;

  std::string path_;
  std::string temporary_, target_;  // The first becomes the second. Empty when writing in place.
  Descriptor descriptor_;
};

// Whether two paths name one file, which need not exist.
bool IsSameFile(const std::string& a, const std::string& b);

}  // namespace pathseal::io
