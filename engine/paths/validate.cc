#include "engine/paths/validate.h"

#include <algorithm>
#include <array>
#include <deque>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/limits.h"
#include "base/status.h"
#include "bgpsec/path.h"
#include "crypto/curves/registry.h"
#include "crypto/scheme/verify.h"
#include "engine/slices.h"

namespace pathseal::engine {
namespace {

using bgpsec::PathState;

// Bounds the memory of a round, and still gives the verifier thousands of hops to regroup.
constexpr size_t kRoutesPerGroup = 4096;

// Hashing a whole path is quadratic in its length, so a path must earn each further round by
// passing the one before (RFC 8205, section 8.3). Nearly all real paths end in the first.
constexpr size_t kFirstRoundHops = 8;
constexpr size_t kMaxRoundHops = 32;

// A route whose newer hops, if any, have all passed.
struct OpenRoute {
  PathResult* result;
  bgpsec::Prefix prefix;
  bgpsec::Path rest;
  uint32_t target_as;  // Of the newest hop of `rest`.
  // Its share of this round's checks.
  uint32_t first_check = 0;
  uint32_t check_count = 0;
};

struct HopCheck {
  std::array<uint8_t, 32> digest;
  ByteView signature;
  std::span<const rpki::RouterKey> keys;  // A hop without any is its route's last check.
  precompute::HopId id;                   // If it may be cached.
  uint32_t first_verdict;                 // It has one for each key, unless it is kKnown.
};

constexpr uint32_t kKnown = precompute::HopCache::kKnown;

class Validator {
 public:
  Validator(Verifier& verifier, precompute::HopCache& known_hops, const Call& call,
            FindKeys find_keys, HopTally& tally)
      : verifier_(verifier),
        known_hops_(known_hops),
        call_(call),
        find_keys_(find_keys),
        tally_(tally) {}

  // Leaves a verdict in the result of each route, and `routes` empty.
  absl::Status Judge(std::vector<OpenRoute>& routes) {
    for (size_t hops = kFirstRoundHops; !routes.empty(); hops = std::min(2 * hops, kMaxRoundHops)) {
      RETURN_IF_ERROR(PrepareChecks(routes, hops));
      RETURN_IF_ERROR(Verify(routes));

      size_t kept = 0;
      for (OpenRoute& route : routes) {
        if (Advance(route)) routes[kept++] = route;
      }
      routes.resize(kept);
    }
    return absl::OkStatus();
  }

 private:
  std::span<HopCheck> ChecksOf(const OpenRoute& route) {
    return std::span(checks_).subspan(route.first_check, route.check_count);
  }

  absl::Status PrepareChecks(std::span<OpenRoute> routes, size_t max_hops) {
    size_t checks = 0, hashed_bytes = 0, scratch_size = 0;
    for (OpenRoute& route : routes) {
      const size_t size = bgpsec::HopReader::ScratchSize(route.rest);
      route.first_check = checks;
      route.check_count = std::min(route.rest.size(), max_hops);
      checks += route.check_count;
      hashed_bytes += route.check_count * size;
      scratch_size = std::max(scratch_size, size);
    }
    checks_.resize(checks);
    return verifier_.runner().Run(call_, routes.size(),
                                  HashingSliceSize(routes.size(), hashed_bytes),
                                  [&](size_t begin, size_t end) {
                                    std::vector<uint8_t> scratch(scratch_size);
                                    for (size_t i = begin; i < end; ++i)
                                      PrepareRoute(routes[i], scratch);
                                  });
  }

  void PrepareRoute(OpenRoute& route, std::span<uint8_t> scratch) {
    bgpsec::HopReader hops(route.rest, route.prefix, route.target_as, scratch);
    uint32_t count = 0;
    for (HopCheck& check : ChecksOf(route)) {
      const bgpsec::Hop hop = hops.Next();
      ++count;
      check.keys = find_keys_(hop.segment.asn, hop.ski);
      if (check.keys.empty()) break;
      check.signature = hop.signature;
      std::copy_n(hop.ComputeDigest().bytes.begin(), check.digest.size(), check.digest.begin());
      if (MayCache(check))
        check.id = known_hops_.Identify(check.keys[0].key, check.digest, check.signature);
    }
    route.check_count = count;
  }

  // Several keys under one SKI would take a collision of SHA-1.
  bool MayCache(const HopCheck& check) const {
    return known_hops_.enabled() && check.keys.size() == 1;
  }

  // Gives each check its verdicts.
  absl::Status Verify(std::span<const OpenRoute> routes) {
    items_.clear();
    verdicts_.clear();
    unpacked_.clear();
    unpacked_index_.clear();
    std::vector<HopCheck*> cached;
    std::vector<precompute::HopId> ids;
    cached.reserve(checks_.size());
    ids.reserve(checks_.size());
    for (const OpenRoute& route : routes) {
      for (HopCheck& check : ChecksOf(route)) {
        if (MayCache(check)) {
          cached.push_back(&check);
          ids.push_back(check.id);
        } else {
          AddItems(check);
        }
      }
    }
    // A few routes never wait for another batch.
    constexpr size_t kLeastToShare = 512;
    return VerifyUnknown(cached, ids, /*shares=*/ids.size() >= kLeastToShare);
  }

  // Verifies the items that have no verdict yet, with those of the `cached` hops that are unknown.
  // If it `shares`, it leaves hops to a batch that is at work on them, and then looks again.
  absl::Status VerifyUnknown(std::span<HopCheck* const> cached,
                             std::span<const precompute::HopId> ids, bool shares) {
    const std::vector<uint32_t> firsts =
        ids.empty() ? std::vector<uint32_t>() : known_hops_.Look(ids, shares);
    std::vector<HopCheck*> left;
    std::vector<precompute::HopId> own_ids, left_ids, valid_ids;
    for (size_t i = 0; i < cached.size(); ++i) {
      if (firsts[i] == i) {
        AddItems(*cached[i]);
        own_ids.push_back(ids[i]);
      } else if (firsts[i] == precompute::HopCache::kInWork) {
        left.push_back(cached[i]);
        left_ids.push_back(ids[i]);
      } else {
        cached[i]->first_verdict = firsts[i] == kKnown ? kKnown : cached[firsts[i]]->first_verdict;
      }
    }
    const size_t done = verdicts_.size();
    verdicts_.resize(items_.size());
    absl::Status status = verifier_.Verify(call_, std::span(items_).subspan(done),
                                           std::span(verdicts_).subspan(done));
    for (size_t i = 0; status.ok() && i < cached.size(); ++i) {
      if (firsts[i] == i && verdicts_[cached[i]->first_verdict] == crypto::Verdict::kValid)
        valid_ids.push_back(ids[i]);
    }
    known_hops_.Remember(valid_ids);
    if (shares) known_hops_.Release(own_ids);
    if (!status.ok() || left.empty()) return status;
    known_hops_.Await(left_ids);
    return VerifyUnknown(left, left_ids, /*shares=*/false);
  }

  void AddItems(HopCheck& check) {
    if (items_.empty()) {
      items_.reserve(checks_.size());
      unpacked_index_.reserve(checks_.size());
    }
    check.first_verdict = items_.size();
    for (const rpki::RouterKey& key : check.keys)
      items_.push_back(
          {.key = Unpacked(key), .digest = check.digest, .signature = check.signature});
  }

  // The verifier tells keys apart by their addresses, so each is unpacked once in a round.
  const crypto::PublicKey* Unpacked(const rpki::RouterKey& key) {
    const auto [entry, is_new] = unpacked_index_.try_emplace(&key);
    if (is_new) entry->second = &unpacked_.emplace_back(key.key.Unpack());
    return entry->second;
  }

  // Returns whether the route needs another round.
  bool Advance(OpenRoute& route) {
    for (const HopCheck& check : ChecksOf(route)) {
      if (check.first_verdict != kKnown) {
        const auto verdicts = std::span(verdicts_).subspan(check.first_verdict, check.keys.size());
        if (std::ranges::count(verdicts, crypto::Verdict::kValid) == 0) {
          Fail(route, verdicts);
          return false;
        }
      }
      ++tally_.valid;
      route.target_as = route.rest.segment(0).asn;
      route.rest = route.rest.WithoutNewest();
    }
    return route.rest.size() > 0;
  }

  // The newest hop of route.rest got `verdicts`, one from each of its keys.
  void Fail(const OpenRoute& route, std::span<const crypto::Verdict> verdicts) {
    PathResult& result = *route.result;
    result.state = PathState::kNotValid;
    result.failing_as = route.rest.segment(0).asn;
    if (verdicts.empty()) {
      ++tally_.key_not_found;
      result.fault = PathFault::kKeyNotFound;
      result.detail = absl::StrCat(
          "AS", result.failing_as, " has no router key with SKI ",
          absl::BytesToHexString(AsString(route.rest.signatures().first(bgpsec::kSkiSize))));
      return;
    }
    ++tally_.bad_signature;
    result.fault = PathFault::kBadSignature;
    result.detail = absl::StrCat(
        "the signature of AS", result.failing_as, " to AS", route.target_as,
        verdicts[0] == crypto::Verdict::kMalformedSignature ? " is not well-formed DER for P-256"
                                                            : " does not verify");
  }

  Verifier& verifier_;
  precompute::HopCache& known_hops_;
  const Call& call_;
  const FindKeys find_keys_;
  HopTally& tally_;
  std::vector<HopCheck> checks_;
  std::deque<crypto::PublicKey> unpacked_;
  absl::flat_hash_map<const rpki::RouterKey*, const crypto::PublicKey*> unpacked_index_;
  std::vector<crypto::VerifyItem> items_;
  std::vector<crypto::Verdict> verdicts_;
};

absl::Status CheckRequest(const ValidatePathsRequest& request) {
  RETURN_IF_ERROR(CheckBatchSize(request.routes.size(), "routes"));
  if (request.session) return bgpsec::CheckSession(*request.session);
  if (std::ranges::none_of(request.routes, [](const auto& r) { return r.session.has_value(); })) {
    return absl::InvalidArgumentError("the request needs a session, with local_as and peer_as");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ValidatePathsResult> ValidatePaths(Verifier& verifier,
                                                  precompute::HopCache& known_hops,
                                                  const Call& call, FindKeys find_keys,
                                                  const ValidatePathsRequest& request) {
  RETURN_IF_ERROR(CheckRequest(request));
  const size_t count = request.routes.size();
  const bgpsec::Session shared_session = request.session.value_or(bgpsec::Session());

  ValidatePathsResult out{.results = std::vector<PathResult>(count),
                          .tally = {.curve = &crypto::P256()}};
  Validator validator(verifier, known_hops, call, find_keys, out.hops);
  std::vector<OpenRoute> open;
  open.reserve(std::min(count, kRoutesPerGroup));
  for (size_t i = 0; i < count; ++i) {
    const bgpsec::Route& route = request.routes[i];
    const bgpsec::Session& session = route.session ? *route.session : shared_session;
    bgpsec::ParsedRoute parsed = bgpsec::ReceiveRoute(route, session);
    out.results[i].state = parsed.state;
    if (parsed.state == PathState::kValid) {
      open.push_back({.result = &out.results[i],
                      .prefix = *parsed.prefix,
                      .rest = parsed.path,
                      .target_as = bgpsec::ReceiverOf(parsed.path, session)});
    } else {
      out.results[i].resets_session = parsed.resets_session;
      out.results[i].detail = std::move(parsed.detail);
    }
    if (open.size() == kRoutesPerGroup || i + 1 == count) {
      RETURN_IF_ERROR(validator.Judge(open));
    }
  }

  for (const PathResult& result : out.results) {
    out.tally.ok += result.state == PathState::kValid;
    out.tally.errors += result.state == PathState::kError;
  }
  out.tally.rejected = count - out.tally.ok - out.tally.errors;
  return out;
}

}  // namespace pathseal::engine
