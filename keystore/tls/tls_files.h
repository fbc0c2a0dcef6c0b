// One side's certificate and key, and the authorities that it trusts for the other.
#pragma once

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "base/wiping.h"
#include "crypto/base/secret.h"

namespace pathseal::keystore {

struct TlsPaths {
  std::filesystem::path certificate, key, authorities;  // The first two may be empty, or the last.
};

// Clean PEM, whatever form the files had. gRPC is shown only what has passed these checks.
struct TlsFiles {
  // Errors name the file.
  static absl::StatusOr<TlsFiles> Load(const TlsPaths& paths);

  std::string certificate, authorities;
  SecretBytes key;  // Ends with a zero.
};

}  // namespace pathseal::keystore
