// What services and tools put around a signature.
#pragma once

#include <string_view>

#include "base/bytes.h"

namespace pathseal::crypto {

// What `bytes` seem to be, and what to do about it: words to follow "this is". Empty if nothing
// shows.
std::string_view NameWrapper(ByteView bytes);

}  // namespace pathseal::crypto
