#include "keystore/versions.h"

#include <algorithm>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/escape.h"
#include "base/status.h"
#include "crypto/encoding/x509.h"

namespace pathseal::keystore {
namespace {

template <class... Parts>
absl::Status NotNow(const Parts&... parts) {
  return absl::FailedPreconditionError(absl::StrCat(parts...));
}

std::string SkiOf(const Version& version) {
  return absl::BytesToHexString(AsString(version.ski()));
}

// For a version that was looked up in `key`.
Version& Changeable(StoredKey& key, const Version* version) {
  return key.versions[version - key.versions.data()];
}

void MakeActive(StoredKey& key, Version& version, int64_t now) {
  if (version.state == State::kActive) return;
  Changeable(key, &key.active()).state = State::kPrevious;
  version.state = State::kActive;
  version.activated = now;
}

}  // namespace

absl::StatusOr<const Version*> FindVersion(const StoredKey& key, ByteView ski) {
  if (ski.size() != sizeof(crypto::Ski))
    return BadInput("ski has ", ski.size(), " bytes; an SKI has ", sizeof(crypto::Ski));
  const Version* version = key.Find(ski);
  if (version == nullptr) {
    return NotNow("no version of ", Quote(key.name),
                  " has that SKI: it is mistyped, or the name now stands for another key. The "
                  "active version has ",
                  SkiOf(key.active()));
  }
  if (version->verifies()) return version;
  return NotNow("the version ", SkiOf(*version), " of ", Quote(key.name), " is retired");
}

Changed AddVersion(StoredKey& key, PairHandle pair, bool stage, int64_t now) {
  stage |= key.purpose == Purpose::kBgpsec;
  if (const Version* same = key.Find(pair->ski)) {
    return absl::AlreadyExistsError(absl::StrCat("that key is a ",
                                                 same->verifies() ? "" : "retired ", "version of ",
                                                 Quote(key.name), " already"));
  }
  if (const Version* staged = key.InState(State::kStaged); stage && staged != nullptr) {
    return NotNow(Quote(key.name), " has a staged version already, with the SKI ", SkiOf(*staged),
                  "; activate or retire that first");
  }
  if (key.CountVerifying() == kMostVersions) {
    return NotNow(Quote(key.name), " has ", kMostVersions,
                  " versions that are not retired, which is the limit; retire one first");
  }
  key.versions.push_back({.pair = std::move(pair), .state = State::kStaged, .created = now});
  if (!stage) MakeActive(key, key.versions.back(), now);
  return key.versions.back().ski();
}

Changed Activate(StoredKey& key, ByteView ski, int64_t now) {
  ASSIGN_OR_RETURN(const Version* version,
                   ski.empty() ? key.InState(State::kStaged) : FindVersion(key, ski));
  if (version == nullptr) {
    return NotNow(Quote(key.name),
                  " has no staged version; to go back to an older one, give its SKI");
  }
  MakeActive(key, Changeable(key, version), now);
  return version->ski();
}

Changed Retire(StoredKey& key, ByteView ski, int64_t now) {
  ASSIGN_OR_RETURN(const Version* found, FindVersion(key, ski));
  if (found->state == State::kActive) {
    return NotNow("that is the active version of ", Quote(key.name),
                  "; activate another one first, or disable or delete the key");
  }
  const crypto::Ski retired = found->ski();
  Version& version = Changeable(key, found);
  version.pair = MakePair(version.pair->public_key);
  version.retired = now;
  version.chain.clear();
  const bool is_full = key.versions.size() - key.CountVerifying() == kMostRetired;
  const auto oldest = std::ranges::find(key.versions, State::kRetired, &Version::state);
  version.state = State::kRetired;
  if (is_full) key.versions.erase(oldest);
  return retired;
}

Changed KeepChain(StoredKey& key, ByteView saved) {
  ASSIGN_OR_RETURN(crypto::Chain chain, crypto::ReadChain(saved));
  const crypto::Ski ski = chain.key.ComputeSki();
  if (key.Find(ski) == nullptr || &chain.key.curve() != &key.curve()) {
    return BadInput("the certificate is for another key, with the SKI ",
                    absl::BytesToHexString(AsString(ski)), ", which is no version of ",
                    Quote(key.name));
  }
  ASSIGN_OR_RETURN(const Version* version, FindVersion(key, ski));
  Changeable(key, version).chain = std::move(chain.certificates);
  return ski;
}

absl::Status CheckNamesEveryVersion(const StoredKey& key, std::span<const ByteView> skis) {
  const auto refuse = [](const auto&... parts) {
    return BadInput(parts..., "; nothing was deleted");
  };
  for (const ByteView ski : skis) {
    if (ski.empty()) return refuse("deleting needs the SKI of ", Quote(key.name));
    if (key.Find(ski) == nullptr) return refuse("the SKI is not that of ", Quote(key.name));
  }
  for (const Version& version : key.versions) {
    const auto names_it = [&](ByteView ski) { return key.Find(ski) == &version; };
    if (!version.verifies() || std::ranges::any_of(skis, names_it)) continue;
    return refuse("deleting ", Quote(key.name),
                  " needs the SKI of each version that is not retired, and it has ",
                  key.CountVerifying());
  }
  return absl::OkStatus();
}

}  // namespace pathseal::keystore
