// Router certificates (RFC 8209). They are trusted as given: no chain is checked.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/status/status.h"
#include "base/bytes.h"
#include "rpki/key_list.h"

namespace pathseal::rpki {

inline constexpr uint64_t kMaxAsesPerCertificate = 65'536;

// What a key vault's list says of a certificate, whose own AS numbers then go unread.
struct Listing {
  uint32_t asn;
  ByteView ski;
};

// Adds the key of each certificate in `file`, DER or PEM, under each of its ASes. Each has its
// dates. Unimplemented if the file holds no certificate.
absl::Status ParseCertificates(ByteView file, KeyList& list,
                               const std::optional<Listing>& listing = std::nullopt);

}  // namespace pathseal::rpki
