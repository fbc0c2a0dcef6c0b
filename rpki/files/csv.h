// Router keys as CSV, which FORT writes and spreadsheets write back.
#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "rpki/key_list.h"

namespace pathseal::rpki {

// Adds the keys in `text`, which is UTF-8. Unimplemented if it is no such table.
absl::Status ParseCsvFeed(std::string_view text, KeyList& list);

}  // namespace pathseal::rpki
