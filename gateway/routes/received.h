// The routes that one neighbour has announced, as the router has heard them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "bgpsec/prefix.h"
#include "gateway/bgp/families.h"
#include "gateway/bgp/marks.h"
#include "gateway/bgp/update_reader.h"
#include "gateway/routes/prefix_map.h"
#include "gateway/routes/prefix_set.h"
#include "gateway/routes/report.h"

namespace pathseal::gateway {

// It outlives its session's connections, for graceful restart.
class Received {
 public:
  struct Signed {
    std::shared_ptr<const Route> route;
    Verdict verdict = Verdict::kUnchecked;
  };
  using SignedRoutes = PrefixMap<Signed>;

  // Each replaces what the prefix had, stale or not.
  SignedRoutes::Slot PutSigned(const bgpsec::Prefix& prefix, Signed signed_route);
  void PutUnsigned(const bgpsec::Prefix& prefix);
  void Erase(const bgpsec::Prefix& prefix);

  // Null unless the prefix has a signed route, stale or not.
  std::shared_ptr<const Route> FindSigned(const bgpsec::Prefix& prefix) const;

  // Those that are not stale. Change them only through the calls above.
  SignedRoutes& signed_routes(uint16_t afi) { return fresh_[afi]->signed_routes; }
  size_t size() const { return fresh_.ipv4->size() + fresh_.ipv6->size(); }

  // The session has fallen. Routes of the families `kept` turn stale, and all others go.
  void Retire(Families kept);
  void DropStale(uint16_t afi) { stale_[afi] = std::make_unique<Table>(); }

  // Stale ones too, in the order of kVerdictNames.
  std::array<size_t, kVerdictNames.size()> Count() const;

 private:
  struct Table {
    void Erase(const bgpsec::Prefix& prefix);
    size_t size() const { return signed_routes.size() + unsigned_routes.size(); }

    SignedRoutes signed_routes;
    PrefixSet unsigned_routes;
    std::array<size_t, kVerdictNames.size()> by_verdict{};
  };
  using Tables = ByFamily<std::unique_ptr<Table>>;

  Tables fresh_{std::make_unique<Table>(), std::make_unique<Table>()};
  Tables stale_{std::make_unique<Table>(), std::make_unique<Table>()};
};

}  // namespace pathseal::gateway
