// A validator's output in JSON.
#pragma once

#include "absl/status/status.h"
#include "rpki/files/feed_pruner.h"
#include "rpki/key_list.h"

namespace pathseal::rpki {

// Adds the keys of rpki-client's, Routinator's, FORT's or rpki-prover's JSON. Unimplemented for
// other JSON.
absl::Status ParseJsonFeed(FeedPruner& feed, KeyList& list);

// Before ParseJsonFeed, and as often as it helps: moves keys from `feed` to `list`.
absl::Status TakeWholeEntries(FeedPruner& feed, KeyList& list);

}  // namespace pathseal::rpki
