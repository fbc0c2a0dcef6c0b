// What signing and verification share: checking options, and turning inputs into digests.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "crypto/base/bytes.h"
#include "crypto/curves/curve.h"
#include "crypto/scheme/hash.h"
#include "crypto/scheme/signature.h"
#include "engine/call.h"
#include "engine/requests.h"
#include "engine/workers.h"

namespace pathseal::engine {

// Options that have been checked.
struct Format {
  static absl::StatusOr<Format> From(Hash hash, Encoding encoding, ByteView sm2_id);

  crypto::Hash HashOn(const crypto::Curve& curve) const {
    return hash ? *hash : DefaultHash(curve);
  }

  std::optional<crypto::Hash> hash;  // Empty for the curve's default.
  crypto::SignatureEncoding encoding;
};

// Refuses a missing input, and a digest that `hash` cannot have made.
absl::Status CheckInput(const Input& input, crypto::Hash hash);

// Hashes a batch's messages together, and owns their digests.
class Digests {
 public:
  // Points `digest` at the input's digest: at once, or in Compute for a message. Until then
  // it must not move.
  void Add(const Input& input, crypto::Hash hash, ByteView& digest);

  // Call it once, after every Add. Fails only if `call` ends.
  absl::Status Compute(const Call& call, Workers& workers);

 private:
  struct Message {
    ByteView* bytes;  // The message, and then its digest.
    crypto::Hash hash;
  };

  std::vector<Message> messages_;
  std::vector<crypto::Digest> digests_;
  size_t work_ = 0;  // In bytes hashed.
};

}  // namespace pathseal::engine
