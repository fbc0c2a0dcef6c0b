// A router key as an object in JSON, in a feed or in SLURM.
#pragma once

#include <simdjson.h>

#include <string>

#include "rpki/files/entry.h"

namespace pathseal::rpki {

// A string's contents, nothing for null, and any other value as it is written.
std::string TextOf(simdjson::dom::element value);

// Ignores the members that it does not know.
TextEntry EntryOf(simdjson::dom::object object);

}  // namespace pathseal::rpki
