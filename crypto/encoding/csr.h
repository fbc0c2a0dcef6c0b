// The PKCS #10 request with which a BGPsec router asks for its certificate (RFC 8209, section 3.2).
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "crypto/base/backend.h"
#include "crypto/scheme/keys.h"

namespace pathseal::crypto {

// In DER, signed with SHA-256. The same arguments give the same bytes. INTERNAL if the
// signature does not verify: a faulty one beside the right one would reveal the key.
absl::StatusOr<std::string> CreateRouterCsr(const PrivateKey& key, Backend backend, uint32_t asn,
                                            uint32_t router_id);

}  // namespace pathseal::crypto
