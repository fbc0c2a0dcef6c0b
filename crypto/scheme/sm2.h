// The signer's identity in SM2 (GB/T 32918.2). A message M is signed as the digest SM3(Z || M).
#pragma once

#include <cstddef>

#include "absl/status/status.h"
#include "base/bytes.h"
#include "crypto/scheme/hash.h"
#include "crypto/scheme/keys.h"

namespace pathseal::crypto {

// Refuses an ID whose length in bits does not fit Z's two bytes for it.
absl::Status CheckSm2Id(ByteView id);

// Z, for an ID that passed that check. An empty one stands for "1234567812345678" (GB/T 35276).
Digest Sm2Identity(const PublicKey& key, ByteView id);

}  // namespace pathseal::crypto
