// Whether a route that the router sends may be signed. Nothing is, unless it was received so or is
// listed as ours.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <variant>

#include "base/bytes.h"
#include "bgpsec/as_path.h"
#include "gateway/bgp/update_reader.h"
#include "gateway/routes/hub.h"

namespace pathseal::gateway {

// Tells routes apart by all that they say, and however their AS_PATH is cut into segments. It is
// salted, so that no neighbour can make two alike.
using Fingerprint = std::array<uint32_t, 2>;
Fingerprint FingerprintOf(ByteView next_hop, ByteView attributes, const bgpsec::AsPath& as_path);

// How a route could be signed, now or once its signatures are here.
struct Recipe {
  bool is_possible() const { return pcount > 0; }

  uint32_t source = 0;  // The mark of the session that it came in on.
  uint8_t pcount = 0;
  bool originates = false;
};

// What a recipe comes to just now.
struct Prospect {
  std::optional<Cause> obstacle;
  std::shared_ptr<const Route> received;  // Null for an origination.
  // Differs for other signatures to extend, or another key. Odd; or 0 if there are no signatures.
  uint32_t version = 0;
};

// The recipe, or why there is none.
std::variant<Recipe, Cause> FindRecipe(const Signing& signing, const bgpsec::Prefix& prefix,
                                       const bgpsec::AsPath& as_path, const Marks& marks);

// `fingerprint` is that of the router's route, which has `next_hop` and `attributes`.
Prospect Examine(const Hub& hub, const bgpsec::Prefix& prefix, const Recipe& recipe,
                 ByteView next_hop, ByteView attributes, const Fingerprint& fingerprint);

// Just Prospect::version.
uint32_t VersionOf(const Hub& hub, const bgpsec::Prefix& prefix, const Recipe& recipe);

}  // namespace pathseal::gateway
