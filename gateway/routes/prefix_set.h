// Prefixes that are only counted, in less than twice the bytes that an UPDATE has for them.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "absl/container/btree_set.h"
#include "absl/hash/hash.h"
#include "base/byte_reader.h"
#include "bgpsec/prefix.h"

namespace pathseal::gateway {

class PrefixSet {
 public:
  void Insert(const bgpsec::Prefix& prefix) {
    IsShort(prefix) ? void(short_.insert(Packed(prefix)))
                    : void(hashes_.insert(absl::HashOf(prefix)));
  }
  void Erase(const bgpsec::Prefix& prefix) {
    IsShort(prefix) ? short_.erase(Packed(prefix)) : hashes_.erase(absl::HashOf(prefix));
  }
  size_t size() const { return short_.size() + hashes_.size(); }

 private:
  static bool IsShort(const bgpsec::Prefix& prefix) {
    return prefix.afi() == bgpsec::kAfiIpv4 && prefix.length() < 32;
  }

  // Its bits, and a 1 that marks their end.
  static uint32_t Packed(const bgpsec::Prefix& prefix) {
    std::array<uint8_t, 4> address{};
    std::ranges::copy(prefix.nlri().subspan(1), address.begin());
    return LoadU32(address.data()) | 0x8000'0000 >> prefix.length();
  }

  absl::btree_set<uint32_t> short_;
  absl::btree_set<size_t> hashes_;
};

}  // namespace pathseal::gateway
