// What a wrong path attribute costs (RFC 4271, section 6.3, as RFC 7606 revises it).
#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "bgpsec/update.h"

namespace pathseal::bgpsec {

// Who sent an UPDATE, from the farthest to the nearest. Some attributes count only from near by.
enum class Sender : uint8_t { kOutside, kConfederation, kOwnAs };

// Checks flags, lengths, ORIGIN and AS_PATH. What is only discarded is no error. InvalidArgument
// withdraws the UPDATE's routes; DataLoss resets the session, and wins over it.
absl::Status CheckAttributes(const Update& update, Sender sender);

// Whether an attribute of a good signed route goes on to a peer in another AS. What was only
// discarded does not, nor what means nothing there.
bool IsPassedOn(const Attribute& attribute, bool in_confederation);

}  // namespace pathseal::bgpsec
