// A route as a dump or a capture holds it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "bgpsec/as_path.h"
#include "bgpsec/prefix.h"
#include "bgpsec/route.h"
#include "bgpsec/update.h"

namespace pathseal::bgpsec::mrt {

// One prefix that one peer announced. Its views last until the next is asked for.
struct Entry {
  static constexpr size_t kUnknownSize = 0;

  uint64_t offset = 0;  // Of its record, after decompression.
  uint32_t time = 0;    // Of its record, in seconds since 1970.

  // The sender and the receiver. The _LOCAL subtypes hold what the collector sent, so there the
  // two have changed places already. RIB dumps name no receiver: local_as is 0.
  uint32_t peer_as = 0;
  uint32_t local_as = 0;
  ByteView peer_address;

  Prefix prefix;
  ByteView next_hop;  // May be empty.
  Attributes attributes;
  size_t asn_size = 4;  // In attributes.as_path, unless it parses only with the other size.

  // What to validate. A signed route is a whole UPDATE, rebuilt where the dump holds none; an
  // unsigned one is just its prefix. It has no session.
  Route route;

  // Lets an unsigned route view `prefix`. For when the entry has its lasting address.
  void FinishRoute() {
    if (route.update.empty())
      route = {.afi = prefix.afi(), .safi = prefix.safi(), .nlri = prefix.nlri()};
  }

  // From the BGPsec_PATH if there is one, else from AS_PATH and AS4_PATH.
  absl::StatusOr<AsPath> GetAsPath() const;
};

// What a reader has met besides routes and damage, and should tell its user.
struct Remarks {
  uint64_t unsupported = 0;   // Records or UPDATEs of a type or address family that is passed over.
  uint64_t withdrawals = 0;   // UPDATEs that only withdraw.
  uint64_t unstated_ids = 0;  // Lists with path identifiers that nothing had announced.
  uint64_t ambiguous = 0;     // Lists that could be read with them, too.
};

}  // namespace pathseal::bgpsec::mrt
