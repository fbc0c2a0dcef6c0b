// Holds router certificates and requests against their profile: RFC 8209 and RFC 8608, with what
// they take from RFC 6487. No chain is checked.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/bytes.h"

namespace pathseal::rpki {

struct Finding {
  bool is_broken;         // Otherwise it is advice.
  std::string_view rule;  // Such as "RFC 8209 3.1.3.2".
  std::string detail;
};

struct Inspection {
  bool is_request = false;
  bool is_authority = false;  // A CA's certificate, which makes no claim to be a router's.
  std::string ski;            // That of its key, if it can be read.
  std::vector<Finding> findings;
};

// One for each certificate and request in `file`, DER or PEM. Unimplemented if it holds neither.
absl::StatusOr<std::vector<Inspection>> Inspect(ByteView file, absl::Time now);

}  // namespace pathseal::rpki
