// A public key that an AS has published for BGPsec.
#pragma once

#include <compare>
#include <cstdint>

#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "crypto/scheme/keys.h"
#include "crypto/scheme/packed_key.h"

namespace pathseal::rpki {

// All three members identify it: a key may serve several ASes, and an AS have several keys.
struct RouterKey {
  uint32_t asn;
  crypto::Ski ski;
  crypto::PackedKey key;

  // Takes a DER SubjectPublicKeyInfo. Refuses a key that is not P-256, or not that of `ski`.
  static absl::StatusOr<RouterKey> Create(uint32_t asn, ByteView ski, ByteView spki);

  auto operator<=>(const RouterKey&) const = default;
};

}  // namespace pathseal::rpki
