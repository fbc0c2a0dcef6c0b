// What the `path` commands share.
#pragma once

#include "absl/status/status.h"
#include "bgpsec/route.h"
#include "client/cli/api.h"
#include "client/cli/io/routes.h"

namespace pathseal::cli {

// Twice as many as have been assigned. The bound keeps made-up input from filling the memory.
inline constexpr size_t kMostAses = 250'000;

// The session on which `found` arrived: `given`, with what the route or its file names.
absl::StatusOr<bgpsec::Session> SessionOf(const io::FoundRoute& found, bgpsec::Session given);

// Returns about how many bytes it wrote.
size_t ToWire(const bgpsec::Route& route, v1::Route& wire);

void ToWire(const bgpsec::Session& session, v1::Session& wire);

io::Cell StateCell(v1::PathState state);

// Blank where a route has none.
io::Cell PrefixCell(const io::FoundRoute& found);
io::Cell AsPathCell(const io::FoundRoute& found);

}  // namespace pathseal::cli
