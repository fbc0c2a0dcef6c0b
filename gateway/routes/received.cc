#include "gateway/routes/received.h"

#include <utility>

namespace pathseal::gateway {

using bgpsec::Prefix;

void Received::Table::Erase(const Prefix& prefix) {
  unsigned_routes.Erase(prefix);
  const SignedRoutes::Slot slot = signed_routes.Find(prefix);
  if (slot == SignedRoutes::kNone) return;
  --by_verdict[static_cast<size_t>(signed_routes[slot].value.verdict)];
  signed_routes.Erase(slot);
}

void Received::Erase(const Prefix& prefix) {
  fresh_[prefix.afi()]->Erase(prefix);
  stale_[prefix.afi()]->Erase(prefix);
}

Received::SignedRoutes::Slot Received::PutSigned(const Prefix& prefix, Signed signed_route) {
  stale_[prefix.afi()]->Erase(prefix);
  Table& table = *fresh_[prefix.afi()];
  table.unsigned_routes.Erase(prefix);
  const SignedRoutes::Slot slot = table.signed_routes.FindOrAdd(prefix);
  Signed& held = table.signed_routes[slot].value;
  if (held.route != nullptr) --table.by_verdict[static_cast<size_t>(held.verdict)];
  held = std::move(signed_route);
  ++table.by_verdict[static_cast<size_t>(held.verdict)];
  return slot;
}

void Received::PutUnsigned(const Prefix& prefix) {
  Erase(prefix);
  fresh_[prefix.afi()]->unsigned_routes.Insert(prefix);
}

std::shared_ptr<const Route> Received::FindSigned(const Prefix& prefix) const {
  for (const Tables* tables : {&fresh_, &stale_}) {
    const SignedRoutes& routes = (*tables)[prefix.afi()]->signed_routes;
    if (const auto slot = routes.Find(prefix); slot != SignedRoutes::kNone)
      return routes[slot].value.route;
  }
  return nullptr;
}

// Routes that were stale already go in any case (RFC 4724, section 4.2).
void Received::Retire(Families kept) {
  for (const uint16_t afi : kAfis) {
    stale_[afi] = std::exchange(fresh_[afi], std::make_unique<Table>());
    if (!kept[afi]) DropStale(afi);
  }
}

std::array<size_t, kVerdictNames.size()> Received::Count() const {
  std::array<size_t, kVerdictNames.size()> counts{};
  for (const Table* table :
       {fresh_.ipv4.get(), fresh_.ipv6.get(), stale_.ipv4.get(), stale_.ipv6.get()}) {
    counts[0] += table->unsigned_routes.size();
    for (size_t verdict = 1; verdict < counts.size(); ++verdict)
      counts[verdict] += table->by_verdict[verdict];
  }
  return counts;
}

}  // namespace pathseal::gateway
