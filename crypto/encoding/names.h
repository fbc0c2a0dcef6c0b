// The names in a certificate request, from text to DER. Every error is INVALID_ARGUMENT.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace pathseal::crypto {

// Takes RFC 4514's "CN=a.example,O=Example", or OpenSSL's "/O=Example/CN=a.example", which is the
// same name. Empty text is the empty name.
absl::StatusOr<std::string> EncodeSubject(std::string_view text);

// Each starts with "DNS:", "IP:", "URI:" or "email:", or is a bare host name or address.
absl::StatusOr<std::string> EncodeAlternativeNames(std::span<const std::string_view> names);

}  // namespace pathseal::crypto
