#include "rpki/router_key.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "crypto/curves/registry.h"
#include "crypto/encoding/public_key.h"

namespace pathseal::rpki {

absl::StatusOr<RouterKey> RouterKey::Create(uint32_t asn, ByteView ski, ByteView spki) {
  const absl::StatusOr<crypto::PublicKey> key = crypto::ParseSpki(spki);
  if (!key.ok()) {
    return absl::InvalidArgumentError(
        absl::StrCat("it is not a P-256 key: ", key.status().message()));
  }
  if (&key->curve() != &crypto::P256()) {
    return absl::InvalidArgumentError(
        absl::StrCat("it is not a P-256 key: its curve is ", key->curve().name));
  }
  const crypto::Ski actual = key->ComputeSki();
  if (!std::ranges::equal(ski, actual)) {
    return absl::InvalidArgumentError(absl::StrCat("the SKI is not that of its key, which is ",
                                                   absl::BytesToHexString(AsString(actual))));
  }
  return RouterKey{asn, actual, crypto::PackedKey(*key)};
}

}  // namespace pathseal::rpki
