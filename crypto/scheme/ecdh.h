// Elliptic-curve Diffie-Hellman.
#pragma once

#include <cstdint>
#include <span>

#include "crypto/base/backend.h"
#include "crypto/scheme/keys.h"

namespace pathseal::crypto {

struct EcdhItem {
  const PrivateKey* key;
  const PublicKey* peer;
  std::span<uint8_t> shared_secret;  // Receives the x coordinate; as wide as the field.
};

// The cofactor variant (SP 800-56A, section 5.7.1.2) multiplies by the curve's cofactor too.
enum class EcdhVariant { kPlain, kCofactor };

// All keys and peers of a batch share one curve; it aborts otherwise.
void EcdhBatch(Backend backend, std::span<const EcdhItem> items,
               EcdhVariant variant = EcdhVariant::kPlain);

}  // namespace pathseal::crypto
