// The two kinds of JSON file: a validator's output, and SLURM.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "rpki/files/slurm.h"
#include "rpki/key_list.h"

namespace pathseal::rpki {

// Takes a validator's output in pieces, and keeps all but the contents of the top-level arrays
// that hold no router keys. A million ROAs so cost no memory; they are checked only for balance.
class FeedPruner {
 public:
  void Append(std::string_view piece);

  // Whether every bracket and string so far has been closed.
  bool whole() const { return depth_ == 0 && !in_string_; }

  std::string& kept() { return kept_; }

 private:
  std::string kept_;
  std::string name_;  // The last string at the top level.
  int64_t depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
  bool dropping_ = false;
};

// Adds the keys of rpki-client's, Routinator's or FORT's JSON. Unimplemented for other JSON.
absl::Status ParseJsonFeed(FeedPruner& feed, KeyList& list);

// RFC 8416, in UTF-8. Refuses a member that the RFC does not define.
absl::StatusOr<Slurm> ParseSlurm(std::string text);

}  // namespace pathseal::rpki
