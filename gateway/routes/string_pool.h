// Keeps one copy of bytes that many routes share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "base/bytes.h"

namespace pathseal::gateway {

class StringPool {
 public:
  using Id = uint32_t;  // Half a pointer's size. 0 is none.

  // Each call needs one of Release.
  Id Keep(ByteView bytes) {
    const auto [kept, is_new] = uses_.try_emplace(AsString(bytes));
    Uses& uses = kept->second;
    if (is_new) {
      if (free_.empty()) {
        free_.push_back(by_id_.size());
        by_id_.emplace_back();
      }
      uses.id = free_.back();
      free_.pop_back();
      by_id_[uses.id] = &*kept;
    }
    ++uses.count;
    return uses.id;
  }

  void Release(Id id) {
    if (id == 0 || --by_id_[id]->second.count > 0) return;
    uses_.erase(uses_.find(by_id_[id]->first));
    free_.push_back(id);
  }

  ByteView operator[](Id id) const { return AsBytes(by_id_[id]->first); }
  size_t size() const { return uses_.size(); }

 private:
  struct Uses {
    Id id = 0;
    uint32_t count = 0;
  };

  absl::node_hash_map<std::string, Uses> uses_;
  std::vector<std::pair<const std::string, Uses>*> by_id_{nullptr};
  std::vector<Id> free_;
};

}  // namespace pathseal::gateway
