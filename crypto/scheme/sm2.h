// The signer's identity in SM2 (GB/T 32918.2). A message M is signed as the digest SM3(Z || M).
#pragma once

#include <cstddef>
#include <string_view>

#include "absl/status/status.h"
#include "base/bytes.h"
#include "crypto/scheme/hash.h"
#include "crypto/scheme/keys.h"

namespace pathseal::crypto {

// Refuses an ID whose length in bits does not fit Z's two bytes for it.
absl::Status CheckSm2Id(ByteView id);

// For a signer who names none (GB/T 35276).
inline constexpr std::string_view kDefaultSm2Id = "1234567812345678";

// The ID that the API's two fields stand for.
inline ByteView ChooseSm2Id(ByteView id, bool is_empty) {
  return id.empty() && !is_empty ? AsBytes(kDefaultSm2Id) : id;
}

// Z, for an ID that passed that check. It may be empty.
Digest Sm2Identity(const PublicKey& key, ByteView id);

}  // namespace pathseal::crypto
