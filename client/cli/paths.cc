#include "client/cli/paths.h"

#include "base/status.h"
#include "client/cli/names.h"

namespace pathseal::cli {

absl::StatusOr<bgpsec::Session> SessionOf(const io::FoundRoute& found, bgpsec::Session given) {
  if (const auto& named = found.route.session) {
    // Otherwise a file could choose the AS for which its paths count as valid.
    if (given != bgpsec::Session() && given != *named) {
      return BadInput(found.Place(),
                      ": its `# session` line differs from the options; "
                      "leave out the one or the other");
    }
    given = *named;
  }
  if (found.entry != nullptr) {
    if (found.entry->peer_as != 0 || found.is_from_mrt()) given.peer_as = found.entry->peer_as;
    if (found.entry->local_as != 0) given.local_as = found.entry->local_as;
  }
  if (given.local_as == 0) {
    return BadInput(found.file, " does not say which AS received its routes; give --local-as");
  }
  given.skip_peer_check |= given.peer_as == 0;
  return given;
}

size_t ToWire(const bgpsec::Route& route, v1::Route& wire) {
  wire.set_update(AsString(route.update));
  wire.set_afi(route.afi);
  wire.set_safi(route.safi);
  wire.set_nlri(AsString(route.nlri));
  wire.set_bgpsec_path(AsString(route.bgpsec_path));
  wire.set_originate(route.originate);
  wire.set_add_path(route.add_path);
  return route.update.size() + route.bgpsec_path.size();
}

void ToWire(const bgpsec::Session& session, v1::Session& wire) {
  wire.set_local_as(session.local_as);
  wire.set_peer_as(session.peer_as);
  wire.set_allow_pcount_zero(session.allow_pcount_zero);
  wire.set_peer_in_confederation(session.peer_in_confederation);
  wire.set_confederation_id(session.confederation_id);
  wire.set_skip_peer_check(session.skip_peer_check);
  wire.set_allow_own_as(session.allow_own_as);
}

io::Cell StateCell(v1::PathState state) {
  if (state == v1::PATH_STATE_UNSIGNED || state == v1::PATH_STATE_NO_ROUTE) return NameOf(state);
  return {NameOf(state), state == v1::PATH_STATE_VALID ? io::Style::kGood : io::Style::kBad};
}

io::Cell PrefixCell(const io::FoundRoute& found) {
  const std::optional<bgpsec::Prefix> prefix = found.Prefix();
  return prefix ? prefix->ToText() : io::Cell();
}

io::Cell AsPathCell(const io::FoundRoute& found) {
  const absl::StatusOr<bgpsec::AsPath> as_path = found.AsPath();
  return as_path.ok() ? bgpsec::AsPathToText(*as_path) : io::Cell();
}

}  // namespace pathseal::cli
