// What signing and verification share: checking options, and turning inputs into digests.
#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "crypto/curves/curve.h"
#include "crypto/scheme/hash.h"
#include "crypto/scheme/signature.h"
#include "engine/call.h"
#include "engine/requests.h"
#include "engine/workers.h"

namespace pathseal::engine {

// Options that have been checked, but for their fit to a curve.
struct Format {
  static absl::StatusOr<Format> From(const SignOptions& options);
  static absl::StatusOr<Format> From(const VerifyOptions& options);

  // Refuses what the curve's scheme cannot do.
  absl::Status CheckFit(const crypto::Curve& curve) const;

  crypto::Hash HashOn(const crypto::Curve& curve) const {
    return hash ? *hash : DefaultHash(curve);
  }

  std::optional<crypto::Hash> hash;  // Empty for the curve's default.
  crypto::SignatureEncoding encoding;
  bool low_s;
  ByteView sm2_id;             // Other curves ignore it, so that a batch may mix them with SM2.
  bool names_no_hash = false;  // It takes only digests, of any length.
};

// Refuses a missing input, and a digest that the format's hash cannot have made.
absl::Status CheckInput(const Input& input, const Format& format, const crypto::Curve& curve);

// Hashes a batch's messages together, and owns their digests.
class Digests {
 public:
  // Points `digest` at the input's digest: at once, or in Compute for a message. Until then
  // it must not move, nor must the key.
  void Add(const Input& input, const crypto::PublicKey& key, const Format& format,
           ByteView& digest);

  // Call it once, after every Add. Fails only if `call` ends.
  absl::Status Compute(const Call& call, Workers& workers);

 private:
  struct Message {
    ByteView* bytes;  // The message, and then its digest.
    crypto::Hash hash;
    const crypto::Digest* identity;  // On SM2, what goes before the message.
  };

  // SM2's Z costs four short messages, so items share it. IDs compare by address.
  struct Signer {
    const crypto::PublicKey* key;
    ByteView id;
    crypto::Digest identity;
  };
  const crypto::Digest* IdentityOf(const crypto::PublicKey& key, ByteView id);

  std::deque<Signer> signers_;
  absl::flat_hash_map<std::tuple<const void*, const void*, size_t>, const Signer*> signer_index_;
  size_t identity_work_ = 0;  // In bytes hashed.
  std::vector<Message> messages_;
  std::vector<crypto::Digest> digests_;
};

}  // namespace pathseal::engine
