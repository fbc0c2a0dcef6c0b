#include "rpki/expiries.h"

#include <algorithm>

#include "absl/hash/hash.h"

namespace pathseal::rpki {

void Expiries::Add(uint32_t asn, const crypto::Ski& ski, absl::Time expires, bool is_feed) {
  if (expires != absl::InfiniteFuture())
    entries_.push_back({absl::HashOf(asn, ski), absl::ToUnixSeconds(expires), is_feed});
}

void Expiries::Sort() {
  entries_.shrink_to_fit();
  std::ranges::sort(entries_, {}, &Entry::name);
}

void Expiries::Find(uint32_t asn, const crypto::Ski& ski, Expiry& expiry) const {
  for (const Entry& entry :
       std::ranges::equal_range(entries_, absl::HashOf(asn, ski), {}, &Entry::name)) {
    std::optional<absl::Time>& date = entry.is_feed ? expiry.by_feed : expiry.by_certificate;
    date = std::max<std::optional<absl::Time>>(date, absl::FromUnixSeconds(entry.expires));
  }
}

}  // namespace pathseal::rpki
