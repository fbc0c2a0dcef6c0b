// A named key with its versions, and the rules that every one of them obeys.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "crypto/scheme/keys.h"

namespace pathseal::keystore {

// Both are numbered as in the API and in key files.
enum class Purpose : int32_t { kUnspecified = 0, kSign = 1, kEcdh = 2, kBgpsec = 3, kVerify = 4 };
enum class State : int32_t { kActive = 1, kStaged = 2, kPrevious = 3, kRetired = 4 };

// "SIGN", "ECDH", "BGPSEC" or "VERIFY"; empty for any other value.
std::string_view PurposeName(Purpose purpose);

// Of versions that are not retired. A wrong signature is tried against each.
inline constexpr size_t kMostVersions = 16;
// Beyond so many, the oldest retired versions are forgotten.
inline constexpr size_t kMostRetired = 48;
inline constexpr size_t kLongestChain = 32 << 10, kLongestId = 64;

struct KeyPair {
  crypto::PublicKey public_key;
  crypto::Ski ski;
  std::optional<crypto::PrivateKey> private_key;
  crypto::Fingerprint fingerprint{};  // Of the private key.
};

// A private key lies in locked memory, and is wiped with its last handle.
using PairHandle = std::shared_ptr<const KeyPair>;
PairHandle MakePair(const crypto::PublicKey& key);
PairHandle MakePair(crypto::PrivateKey key);

// From a file as ParseKeyFile takes it.
absl::StatusOr<PairHandle> ImportPair(ByteView data, crypto::Backend backend);

struct Version {
  const crypto::Ski& ski() const { return pair->ski; }
  bool verifies() const { return state != State::kRetired; }

  PairHandle pair;  // Without a private half just if it is retired, or the purpose is kVerify.
  State state = State::kActive;
  int64_t created = 0, activated = 0, retired = 0;  // In Unix time; 0 for never, or not known.
  std::string id;                                   // The caller's own, such as a CKA_ID.
  std::vector<std::string> chain;                   // Certificates in DER, its own first.
};

// A copy shares the private keys.
struct StoredKey {
  // With one version. The purpose defaults to kSign, or kVerify for a public key.
  static StoredKey Of(std::string_view name, Purpose purpose, uint32_t asn, PairHandle pair,
                      int64_t created);

  const crypto::Curve& curve() const { return versions[0].pair->public_key.curve(); }
  const Version& active() const { return *InState(State::kActive); }
  size_t CountVerifying() const;

  // Null if there is none.
  const Version* InState(State state) const;
  const Version* Find(ByteView ski) const;

  std::string name;
  Purpose purpose;
  uint32_t asn;  // Zero unless the purpose is kBgpsec.
  bool disabled = false;
  std::vector<Version> versions;  // Oldest first. One is active, and at most one is staged.
};

// Keeps a key as it was for the call that uses it, even if it is changed or deleted meanwhile.
using KeyHandle = std::shared_ptr<const StoredKey>;

// Of stack that key files and hash states pass through, which callers' own wiping does not reach.
inline constexpr size_t kKeyStackBytes = 16 << 10;

// Names match [a-z0-9][a-z0-9._-]{0,127}, so they are safe in paths, logs and labels.
absl::Status CheckKeyName(std::string_view name);

// Checks the name, the limits, and that purpose, AS, curve and versions fit together.
absl::Status CheckKey(const StoredKey& key);

}  // namespace pathseal::keystore
