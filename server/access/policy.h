// Who may do what with which keys. docs/security.md describes the file.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace pathseal::server {

// What an RPC needs. Every grant on a key includes kRead, the right to see its public half.
// kFailures is about no key.
enum class Right {
  kNone,
  kRead,
  kSign,
  kPathSign,
  kEcdh,
  kCreate,
  kImport,
  kDelete,
  kCsr,
  kRotate,
  kActivate,
  kRetire,
  kDisable,
  kEnable,
  kCertify,
  kFailures
};

// As a policy spells it.
std::string_view RightName(Right right);

// `*` stands for any run of characters.
bool MatchesPattern(std::string_view pattern, std::string_view name);

struct Grant {
  std::vector<std::string> identities, keys;
  std::vector<Right> rights;
};

class Policy {
 public:
  Policy() = default;  // No grants.

  // Refuses whatever it does not understand: a misspelling must not change who may sign.
  static absl::StatusOr<Policy> Parse(std::string saved);

  // `identities` are the DNS and URI names of one certificate. Without a key, tells whether they
  // have the right on any.
  bool Allows(std::span<const std::string> identities, Right right,
              std::optional<std::string_view> key) const;

 private:
  std::vector<Grant> grants_;
};

}  // namespace pathseal::server
