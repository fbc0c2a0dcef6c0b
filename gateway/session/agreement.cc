#include "gateway/session/agreement.h"

#include <algorithm>

namespace pathseal::gateway {
namespace {

// When only the gateway has restarted, neither side sets its Forwarding State bits, though both
// have gone on forwarding. Each would then drop the other's stale routes before the new ones came
// (RFC 4724, section 4.2). So the gateway sets them, for a side that has not restarted itself.
Open PassedOn(Open open, bool after_start) {
  if (after_start && open.restart && !open.restart->has_restarted) {
    open.restart->kept_forwarding = open.restart->families;
  }
  open.sends_bgpsec = open.receives_bgpsec = {};
  open.removed.clear();
  return open;
}

}  // namespace

Open OpenForRouter(Open neighbours, bool after_start) {
  return PassedOn(std::move(neighbours), after_start);
}

Open OpenForNeighbour(Open routers, bool signs, bool after_start) {
  Open open = PassedOn(std::move(routers), after_start);
  open.receives_bgpsec = open.families;
  if (signs) open.sends_bgpsec = open.families;
  return open;
}

Agreement::Agreement(const Open& ours, const Open& theirs)
    : families(ours.families & theirs.families),
      signed_in(ours.receives_bgpsec & theirs.sends_bgpsec),
      signed_out(ours.sends_bgpsec & theirs.receives_bgpsec),
      neighbour_validates(families & theirs.receives_bgpsec),
      offered_to_sign(families & ours.sends_bgpsec),
      longest_message(ours.extended_messages && theirs.extended_messages ? bgpsec::kMaxMessageSize
                                                                         : kPlainMessageSize),
      hold(std::min(ours.hold_seconds, theirs.hold_seconds)),
      restarts_gracefully(ours.restart && theirs.restart) {
  if (!restarts_gracefully) return;
  kept = families & theirs.restart->families;
  restart_time = std::chrono::seconds(theirs.restart->seconds);
  kept_from_before = kept & theirs.restart->kept_forwarding;
}

std::optional<Fault> Agreement::RequireBgpsec() const {
  if (families != Families() && signed_in == families && signed_out == offered_to_sign)
    return std::nullopt;
  return Fault{ErrorCode::kUnsupportedCapability,
               "it lacks BGPsec for some family or direction, and bgpsec_only is set",
               BgpsecCapabilities(families, offered_to_sign)};
}

}  // namespace pathseal::gateway
