#include "plugins/srx/validator.h"

#include <algorithm>
#include <mutex>
#include <shared_mutex>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/escaping.h"
#include "base/status.h"
#include "engine/paths/validate.h"
#include "plugins/host.h"
#include "plugins/srx/messages.h"

namespace pathseal::srx {

using plugins::Refusal;

// Each is taken as it is needed.
struct Validator::Caches {
  static constexpr size_t kTableBytes = 256 << 20, kHopBytes = 128 << 20;

  engine::Runner this_thread;
  engine::Verifier verifier{crypto::BestBackend(), kTableBytes, this_thread};
  precompute::HopCache known_hops{kHopBytes};
};

Validator::Validator() = default;
Validator::~Validator() = default;

absl::Status Validator::Add(uint32_t asn, ByteView ski, ByteView spki, uint8_t source) {
  const absl::StatusOr<rpki::RouterKey> key = rpki::RouterKey::Create(asn, ski, spki);
  if (!key.ok())
    return Refusal(kBadKey, "the key ", absl::BytesToHexString(AsString(ski)), " of AS", asn, ": ",
                   key.status().message());
  const std::lock_guard lock(lock_);
  keys_.try_emplace({asn, key->ski}, Trusted{*key}).first->second.sources.set(source);
  return absl::OkStatus();
}

bool Validator::Remove(uint32_t asn, const crypto::Ski& ski, uint8_t source) {
  const std::lock_guard lock(lock_);
  const auto found = keys_.find({asn, ski});
  if (found == keys_.end() || !found->second.sources[source]) return false;
  if (found->second.sources.reset(source).none()) keys_.erase(found);
  return true;
}

void Validator::RemoveAll(uint8_t source) {
  const std::lock_guard lock(lock_);
  absl::erase_if(keys_, [&](auto& entry) { return entry.second.sources.reset(source).none(); });
}

void Validator::Clear() {
  const std::lock_guard lock(lock_);
  keys_ = decltype(keys_)();
  caches_ = nullptr;
  needs_new_caches_ = true;
}

absl::StatusOr<uint32_t> Validator::Validate(Validation& data) {
  if (data.attribute == nullptr) return Refusal(kNoData);  // An unsigned route.
  // Whatever the verdict, the host needs a hash message, or it would sign the route as its own.
  const bool needs_hashed = data.hashed[0] == nullptr;
  if (needs_hashed) data.hashed[0] = NewEmptyHashed();
  if (data.prefix == nullptr) return Refusal(kNoPrefix, "the route has no prefix");
  bgpsec::Route route = RouteFor(*data.prefix);
  route.bgpsec_path = ValueOf(data.attribute);
  const bgpsec::ParsedRoute parsed = ParseRoute(route);
  if (parsed.state == bgpsec::PathState::kError) return Refusal(kNoPrefix, parsed.detail);
  if (parsed.state != bgpsec::PathState::kValid) {
    plugins::Say("validate", parsed.detail);
    return parsed.state == bgpsec::PathState::kUnsigned && parsed.path.size() > 0 ? kBadAlgorithm
                                                                                  : kSyntax;
  }
  if (needs_hashed)
    Free(std::exchange(data.hashed[0], NewHashed(parsed.path, *parsed.prefix, data.own_as.get())));

  // The interface names no peer, so the checks that depend on one are left out.
  const bgpsec::Session session{.local_as = data.own_as.get(),
                                .allow_pcount_zero = true,
                                .peer_in_confederation = parsed.path.segment(0).in_confederation(),
                                .skip_peer_check = true,
                                .allow_own_as = UINT32_MAX};
  const auto find_keys = [&](uint32_t asn, ByteView ski) -> std::span<const rpki::RouterKey> {
    std::pair<uint32_t, crypto::Ski> name{asn, {}};
    std::ranges::copy(ski, name.second.begin());
    const auto found = keys_.find(name);
    return found != keys_.end() ? std::span(&found->second.key, 1) : std::span<rpki::RouterKey>();
  };
  if (needs_new_caches_) {
    const std::lock_guard lock(lock_);
    if (needs_new_caches_) caches_ = std::make_unique<Caches>();
    needs_new_caches_ = false;
  }
  const std::shared_lock lock(lock_);
  if (keys_.empty() || caches_ == nullptr)
    return Refusal(kNoKeysYet | kKeyNotFound,
                   "there is no router key at all, so paths cannot be judged");
  absl::Cleanup if_thrown = [&] { needs_new_caches_ = true; };
  const auto judged =
      ValidatePaths(caches_->verifier, caches_->known_hops, {}, find_keys, {session, {&route, 1}});
  std::move(if_thrown).Cancel();
  RETURN_IF_ERROR(plugins::WithCode(kNoData, judged.status()));
  const engine::PathResult& result = judged->results[0];
  if (result.state == bgpsec::PathState::kValid) return 0;
  if (result.state == bgpsec::PathState::kNotValid)
    return result.fault == engine::PathFault::kKeyNotFound ? kKeyNotFound : kBadSignature;
  plugins::Say("validate", result.detail);
  return kSyntax;
}

}  // namespace pathseal::srx
