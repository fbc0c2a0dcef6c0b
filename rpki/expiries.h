// When the router keys of files run out. RTR and SLURM state no dates.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/time/time.h"
#include "crypto/scheme/keys.h"

namespace pathseal::rpki {

// The latest date that each kind of file gives a key. A validator's output has the first date in
// the key's whole chain, which is often a CRL's, and so hours away while all is well.
struct Expiry {
  std::optional<absl::Time> by_certificate, by_feed;
};

class Expiries {
 public:
  void Add(uint32_t asn, const crypto::Ski& ski, absl::Time expires, bool is_feed);
  void Sort();  // Between Add and Find.

  // Raises the dates in `expiry` to those that are here.
  void Find(uint32_t asn, const crypto::Ski& ski, Expiry& expiry) const;

 private:
  // Small, since there may be a million. Dates only inform, so a hash will do for the name.
  struct Entry {
    uint64_t name;
    int64_t expires : 63;
    bool is_feed : 1;
  };

  std::vector<Entry> entries_;
};

}  // namespace pathseal::rpki
