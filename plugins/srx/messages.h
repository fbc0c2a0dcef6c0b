// Between the host's structures and ours. A host may free them with NIST's functions, so each part
// comes from malloc, as there.
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "bgpsec/path.h"
#include "bgpsec/route.h"
#include "plugins/srx/api.h"

namespace pathseal::srx {

// Without a path. It points into `prefix`.
bgpsec::Route RouteFor(const Prefix& prefix);

ByteView ValueOf(const uint8_t* attribute);

Hashed* NewEmptyHashed();  // For a path that must not be signed.
Hashed* NewHashed(const bgpsec::Path& path, const bgpsec::Prefix& prefix, uint32_t own_as);
void Free(Hashed* hashed);

// The route that a Hashed was made of, by us or by NIST's library. It points into that and into
// `storage`.
absl::StatusOr<bgpsec::Route> RouteIn(const Hashed& hashed, std::string& storage);

Signature* NewSignature(ByteView ski, ByteView der);
void Free(Signature* signature);

}  // namespace pathseal::srx
