// The value of `init`, which names the lists of a key vault.
#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "plugins/srx/signer.h"
#include "plugins/srx/validator.h"

namespace pathseal::srx {

// Takes "PUB:FILE;PRIV:FILE", either part, or nothing. A list or a key that cannot be read gets a
// line, and the rest go on, since some hosts name both lists in any case.
absl::Status LoadVault(std::string_view value, Validator& validator, Signer& signer);

}  // namespace pathseal::srx
