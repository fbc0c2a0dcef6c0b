#include "keystore/stored_key.h"

#include <algorithm>
#include <cstddef>
#include <utility>
#include <variant>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/escape.h"
#include "base/limits.h"
#include "base/status.h"
#include "crypto/curves/registry.h"
#include "crypto/encoding/key_file.h"
#include "keystore/locked_allocator.h"

namespace pathseal::keystore {

using absl::InvalidArgumentError;

namespace {

absl::Status CheckVersion(const StoredKey& key, const Version& version) {
  const crypto::Curve& curve = version.pair->public_key.curve();
  if (&curve != &key.curve()) {
    return BadInput("a key's versions share their curve: this one is on ", curve.name,
                    ", and not on ", key.curve().name);
  }
  if (key.Find(version.ski()) != &version) return BadInput("it has one version twice");
  if (version.state < State::kActive || version.state > State::kRetired)
    return BadInput("a version has the unknown state ", version.state);
  if (version.id.size() > kLongestId)
    return BadInput("id has ", version.id.size(), " bytes; the limit is ", kLongestId);
  size_t chain_size = 0;
  for (const std::string& certificate : version.chain) chain_size += certificate.size();
  if (chain_size > kLongestChain)
    return BadInput("the chain has ", chain_size, " bytes; the limit is ", kLongestChain);

  const bool needs_private_half = key.purpose != Purpose::kVerify && version.verifies();
  if (version.pair->private_key.has_value() == needs_private_half) return absl::OkStatus();
  if (needs_private_half) {
    return BadInput("the purpose ", PurposeName(key.purpose),
                    " needs a private key, but this one is public");
  }
  return BadInput(version.verifies()
                      ? "a VERIFY key has no private half; import a public key instead"
                      : "a retired version has its private half");
}

absl::Status CheckVersions(const StoredKey& key) {
  const auto count = [&](State state) -> size_t {
    return std::ranges::count(key.versions, state, &Version::state);
  };
  if (count(State::kActive) != 1) return BadInput("it needs exactly one active version");
  if (count(State::kStaged) > 1) return BadInput("it has more than one staged version");
  if (key.CountVerifying() > kMostVersions || count(State::kRetired) > kMostRetired)
    return BadInput("it has too many versions; the limit is ", kMostVersions);
  for (const Version& version : key.versions) RETURN_IF_ERROR(CheckVersion(key, version));
  return absl::OkStatus();
}

}  // namespace

std::string_view PurposeName(Purpose purpose) {
  switch (purpose) {
    case Purpose::kSign:
      return "SIGN";
    case Purpose::kEcdh:
      return "ECDH";
    case Purpose::kBgpsec:
      return "BGPSEC";
    case Purpose::kVerify:
      return "VERIFY";
    default:
      return "";
  }
}

PairHandle MakePair(const crypto::PublicKey& key) {
  return std::make_shared<KeyPair>(key, key.ComputeSki());
}

PairHandle MakePair(crypto::PrivateKey key) {
  KeyPair pair{.public_key = key.public_key(),
               .ski = key.public_key().ComputeSki(),
               .fingerprint = key.ComputeFingerprint()};
  pair.private_key = std::move(key);
  return MakeLocked(std::move(pair));
}

absl::StatusOr<PairHandle> ImportPair(ByteView data, crypto::Backend backend) {
  absl::StatusOr<crypto::AnyKey> key =
      crypto::WipingStack(kKeyStackBytes, [&] { return crypto::ParseKeyFile(data, backend); });
  RETURN_IF_ERROR(key.status());
  if (const auto* public_key = std::get_if<crypto::PublicKey>(&*key)) return MakePair(*public_key);
  return MakePair(std::get<crypto::PrivateKey>(std::move(*key)));
}

StoredKey StoredKey::Of(std::string_view name, Purpose purpose, uint32_t asn, PairHandle pair,
                        int64_t created) {
  if (purpose == Purpose::kUnspecified)
    purpose = pair->private_key ? Purpose::kSign : Purpose::kVerify;
  return {.name = std::string(name),
          .purpose = purpose,
          .asn = asn,
          .versions = {{.pair = std::move(pair), .created = created, .activated = created}}};
}

size_t StoredKey::CountVerifying() const {
  return std::ranges::count_if(versions, &Version::verifies);
}

const Version* StoredKey::InState(State state) const {
  const auto found = std::ranges::find(versions, state, &Version::state);
  return found != versions.end() ? &*found : nullptr;
}

const Version* StoredKey::Find(ByteView ski) const {
  const auto found = std::ranges::find_if(
      versions, [&](const Version& version) { return std::ranges::equal(version.ski(), ski); });
  return found != versions.end() ? &*found : nullptr;
}

absl::Status CheckKeyName(std::string_view name) {
  const auto may_start = [](char c) { return absl::ascii_islower(c) || absl::ascii_isdigit(c); };
  const auto may_follow = [&](char c) { return may_start(c) || c == '.' || c == '_' || c == '-'; };
  if (name.empty()) return InvalidArgumentError("the key name is empty");
  // Not quoted: it may be a key that was pasted into the wrong field.
  if (name.size() > kLongestKeyName) {
    return InvalidArgumentError(
        absl::StrCat("the key name has ", name.size(), " bytes; the limit is ", kLongestKeyName));
  }
  if (may_start(name.front()) && std::ranges::all_of(name, may_follow)) return absl::OkStatus();
  return InvalidArgumentError(absl::StrCat(
      "the key name ", Quote(name),
      " is not allowed: use a-z, 0-9, '.', '_' and '-', and start with a letter or digit"));
}

absl::Status CheckKey(const StoredKey& key) {
  RETURN_IF_ERROR(CheckKeyName(key.name));
  const std::string_view purpose = PurposeName(key.purpose);
  if (purpose.empty()) {
    return InvalidArgumentError(absl::StrCat("unknown key purpose ", key.purpose));
  }
  RETURN_IF_ERROR(CheckVersions(key));
  if (key.purpose != Purpose::kBgpsec) {
    if (key.asn == 0) return absl::OkStatus();
    return InvalidArgumentError(
        absl::StrCat("only a BGPSEC key has an AS number; this one's purpose is ", purpose));
  }
  if (key.asn == 0) return InvalidArgumentError("a BGPSEC key needs its AS number, which is not 0");
  if (&key.curve() != &crypto::P256()) {
    return InvalidArgumentError(
        absl::StrCat("BGPsec uses P-256 alone (RFC 8608), not ", key.curve().name));
  }
  return absl::OkStatus();
}

}  // namespace pathseal::keystore
