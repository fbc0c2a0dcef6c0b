// Reading files and folders, and who may have written them.
#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/wiping.h"

namespace pathseal {

// For messages: printable and never cut, with and without quotes.
std::string QuotePath(const std::filesystem::path& path);
std::string PrintablePath(const std::filesystem::path& path);

// "cannot ACTION "PATH": cause". Unlike absl::ErrnoToStatus, it never gives NOT_FOUND or
// PERMISSION_DENIED, which in a response would blame the client.
absl::Status FileError(int error, std::string_view action, const std::filesystem::path& path);

// A whole file or pipe of at most `limit` bytes. No other copy is left, and errors name it.
absl::StatusOr<SecretBytes> ReadSecretFile(const std::filesystem::path& path, size_t limit);
absl::StatusOr<SecretBytes> ReadSecretFile(int fd, const std::filesystem::path& path, size_t limit);

// Hands a regular file to `take` piece by piece, until that returns false. Errors call it "it".
absl::Status ReadPieces(const std::filesystem::path& path,
                        absl::FunctionRef<bool(std::string_view)> take);

// The names in a folder, sorted. Subfolders, and links to them, may be left out.
enum class Subfolders { kListed, kLeftOut };
absl::StatusOr<std::vector<std::string>> ListFolder(const std::filesystem::path& path,
                                                    Subfolders subfolders);

// As sshd does: PERMISSION_DENIED unless `user` or root owns the file or folder, and nobody else
// can write to it. Otherwise someone could plant a key.
absl::Status CheckOwnership(const struct stat& facts, const std::filesystem::path& path,
                            uid_t user);

}  // namespace pathseal
