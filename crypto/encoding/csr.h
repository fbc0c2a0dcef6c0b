// PKCS #10 requests, in DER. The same arguments give the same bytes. INTERNAL if the signature does
// not verify: a faulty one beside the right one would reveal the key.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "crypto/base/backend.h"
#include "crypto/scheme/keys.h"

namespace pathseal::crypto {

// With which a BGPsec router asks for its certificate (RFC 8209, section 3.2).
absl::StatusOr<std::string> CreateRouterCsr(const PrivateKey& key, Backend backend, uint32_t asn,
                                            uint32_t router_id);

// An ordinary one, signed with the curve's default hash. names.h gives the forms of its names.
absl::StatusOr<std::string> CreateCsr(const PrivateKey& key, Backend backend,
                                      std::string_view subject,
                                      std::span<const std::string_view> alternative_names);

}  // namespace pathseal::crypto
