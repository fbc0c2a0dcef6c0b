// Batches and their results. A request views its caller's bytes, and nothing in it is trusted:
// enums are numbered as in the API and may hold any number.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/bytes.h"
#include "crypto/base/integer.h"
#include "crypto/base/secret.h"
#include "crypto/scheme/keys.h"
#include "crypto/scheme/signature.h"
#include "engine/call.h"
#include "engine/signer.h"

namespace pathseal::engine {

enum class Hash : int32_t {
  kUnspecified = 0,
  kSha256 = 1,
  kSha384 = 2,
  kSha512 = 3,
  kSha224 = 4,
  kSha1 = 5,
  kSm3 = 6,
  kNone = 7,
};

enum class Encoding : int32_t { kUnspecified = 0, kDer = 1, kP1363 = 2 };

enum class Verdict : int32_t {
  kValid = 1,
  kInvalid = 2,
  kMalformedSignature = 3,
  kError = 4,
  kSkipped = 5,
};

struct Input {
  enum class Kind { kMissing, kMessage, kDigest };

  static Input Message(ByteView bytes) { return {Kind::kMessage, bytes}; }
  static Input Digest(ByteView bytes) { return {Kind::kDigest, bytes}; }

  Kind kind = Kind::kMissing;
  ByteView bytes;
};

// The arguments of crypto::ParsePublicKey.
struct InlineKey {
  ByteView data;
  std::string_view curve;
};

struct KeyRef {
  // Missing, the name of a stored key, or the key itself.
  std::variant<std::monostate, std::string_view, InlineKey> key;
  ByteView known_ski;  // Unless it is empty, the stored key must have or have had this version.
};

struct SignOptions {
  Hash hash = Hash::kUnspecified;
  Encoding encoding = Encoding::kUnspecified;
  NonceSource nonce_source = NonceSource::kUnspecified;
  bool low_s = false;
  ByteView sm2_id;
  bool sm2_id_is_empty = false;
};

struct SignRequest {
  std::string_view key_name;
  std::span<const Input> items;
  SignOptions options;
  ByteView ski;  // Pins the key, unless it is empty.
};

struct SignResult {
  std::vector<crypto::EncodedSignature> signatures;  // One per item; empty where it failed.
  ItemErrors errors;
  crypto::Ski ski;
  Tally tally;
};

struct VerifyOptions {
  Hash hash = Hash::kUnspecified;
  Encoding encoding = Encoding::kUnspecified;
  bool require_low_s = false;
  ByteView sm2_id;
  bool sm2_id_is_empty = false;
};

struct VerifyItem {
  uint32_t key_index = 0;
  Input input;
  ByteView signature;
  const VerifyOptions* options = nullptr;  // Replaces the batch's.
};

struct VerifyRequest {
  std::span<const KeyRef> keys;
  std::span<const VerifyItem> items;
  VerifyOptions options;
  bool stop_at_first_failure = false;  // Every item after the first that is not valid is skipped.
  bool explain = false;                // Fill `rejections`.
};

struct Rejection {
  uint32_t index;
  std::string detail;
};

// A valid item that a stored key's active version did not sign.
struct OtherVersion {
  uint32_t index;
  crypto::Ski ski;
};

struct VerifyResult {
  std::vector<Verdict> verdicts;  // One per item.
  bool all_valid = false;         // False for an empty batch.
  ItemErrors errors;
  ItemErrors key_errors;              // By the key's position.
  std::vector<Rejection> rejections;  // In order, and no more than there may be errors.
  // For each key, a stored one's active version, if that signed an item. Empty if the batch has no
  // stored key.
  std::vector<std::optional<crypto::Ski>> active_skis;
  std::vector<OtherVersion> other_versions;  // In order.
  std::vector<Tally> tallies;
};

struct EcdhRequest {
  std::string_view key_name;  // Empty: a fresh ephemeral key for each peer.
  std::span<const InlineKey> peers;
  bool cofactor = false;  // Makes no difference on a curve of prime order.
  ByteView ski;           // Pins the named key, unless it is empty.
};

// Empty where the peer failed.
struct Agreement {
  ByteView shared_secret() const { return {secret->data(), secret_size}; }

  crypto::Secret<std::array<uint8_t, crypto::kMaxBytes>> secret;
  size_t secret_size = 0;
  std::string ephemeral_public_key;  // SubjectPublicKeyInfo, DER; empty with a named key.
};

struct EcdhResult {
  std::vector<Agreement> agreements;  // One per peer.
  std::optional<crypto::Ski> ski;     // Of a named key.
  ItemErrors errors;
  std::vector<Tally> tallies;
};

}  // namespace pathseal::engine
