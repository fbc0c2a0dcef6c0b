#include <algorithm>
#include <cstdint>
#include <ranges>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/escape.h"
#include "base/limits.h"
#include "base/status.h"
#include "crypto/encoding/public_key.h"
#include "engine/engine.h"
#include "engine/inputs.h"
#include "engine/slices.h"

namespace pathseal::engine {
namespace {

// With stop_at_first_failure, items are verified in rounds that double from this size.
constexpr size_t kFirstRound = 256;

struct VerifyingKey {
  const crypto::Curve& curve() const { return point.curve(); }

  crypto::PublicKey point;     // Of a stored key, the active version's.
  keystore::KeyHandle stored;  // Null for a key that came with the request.
  std::vector<const keystore::KeyPair*>
      others;  // Its other versions that verify, the newest first.
};
using ResolvedKey = absl::StatusOr<VerifyingKey>;

ResolvedKey Resolve(const KeyRef& ref, const Keys& keys) {
  if (const auto* key = std::get_if<InlineKey>(&ref.key)) {
    if (!ref.known_ski.empty())
      return BadInput("known_ski is for a stored key, but no name is given");
    ASSIGN_OR_RETURN(const crypto::PublicKey point, crypto::ParsePublicKey(key->data, key->curve));
    return VerifyingKey{point};
  }
  const auto* name = std::get_if<std::string_view>(&ref.key);
  if (name == nullptr) {
    return absl::InvalidArgumentError("neither a key name nor a public key is given");
  }
  ASSIGN_OR_RETURN(const keystore::KeyHandle stored, keys.Get(*name));
  // Anyone may verify, so neither this nor the result tells an SKI that no signature gives away.
  if (!ref.known_ski.empty() && stored->Find(ref.known_ski) == nullptr)
    return absl::FailedPreconditionError(
        absl::StrCat("the name ", Quote(*name), " now stands for another key"));
  VerifyingKey key{stored->active().pair->public_key, stored};
  for (const keystore::Version& version : stored->versions | std::views::reverse) {
    if (version.verifies() && version.state != keystore::State::kActive)
      key.others.push_back(version.pair.get());
  }
  return key;
}

Verdict FromCrypto(crypto::Verdict verdict) {
  if (verdict == crypto::Verdict::kValid) return Verdict::kValid;
  return verdict == crypto::Verdict::kInvalid ? Verdict::kInvalid : Verdict::kMalformedSignature;
}

// Consecutive items of a request, verified together.
class Round {
 public:
  Round(const VerifyRequest& request, const Format& format, std::span<const ResolvedKey> keys,
        size_t begin, size_t end)
      : request_(request), format_(format), keys_(keys), begin_(begin), end_(end) {
    jobs_.reserve(end - begin);
    places_.reserve(end - begin);
    for (size_t i = begin; i < end_; ++i) {
      absl::Status status = Prepare(request.items[i]);
      if (status.ok()) {
        places_.push_back(i);
      } else {
        AddItemError(errors_, i, std::move(status));
        if (request.stop_at_first_failure) end_ = i + 1;
      }
    }
  }

  absl::Status Run(const Call& call, Workers& workers, Verifier& verifier) {
    RETURN_IF_ERROR(digests_.Compute(call, workers));
    verdicts_.resize(jobs_.size());
    RETURN_IF_ERROR(verifier.Verify(call, jobs_, verdicts_));
    std::vector<uint32_t> failed;
    for (size_t job = 0; job < jobs_.size(); ++job) {
      if (verdicts_[job] == crypto::Verdict::kInvalid) failed.push_back(job);
    }
    for (size_t turn = 0;; ++turn) {
      std::erase_if(failed, [&](uint32_t job) {
        return verdicts_[job] == crypto::Verdict::kValid || turn == KeyOf(job).others.size();
      });
      if (failed.empty()) return absl::OkStatus();
      RETURN_IF_ERROR(TryOtherVersion(call, workers, verifier, failed, turn));
    }
  }

  // Returns whether every item was valid.
  bool Report(VerifyResult& result) {
    bool all_valid = true;
    size_t job = 0;
    auto error = errors_.begin();
    for (size_t i = begin_; i < end_ && (all_valid || !request_.stop_at_first_failure); ++i) {
      Tally& tally = TallyFor(result.tallies, CurveOf(request_.items[i]));
      if (job < places_.size() && places_[job] == i) {
        result.verdicts[i] = FromCrypto(verdicts_[job]);
        ++(result.verdicts[i] == Verdict::kValid ? tally.ok : tally.rejected);
        if (request_.explain && result.verdicts[i] != Verdict::kValid &&
            result.rejections.size() < kMaxItemErrors) {
          result.rejections.emplace_back(i, ExplainVerdict(jobs_[job], verdicts_[job]));
        }
        if (result.verdicts[i] == Verdict::kValid) ReportSigner(job, result);
        ++job;
      } else {
        result.verdicts[i] = Verdict::kError;
        ++tally.errors;
        if (error != errors_.end()) AddItemError(result.errors, i, std::move(error++->status));
      }
      all_valid &= result.verdicts[i] == Verdict::kValid;
    }
    return all_valid;
  }

 private:
  const VerifyingKey& KeyOf(size_t job) const {
    return *keys_[request_.items[places_[job]].key_index];
  }

  void ReportSigner(size_t job, VerifyResult& result) const {
    if (result.active_skis.empty() || KeyOf(job).stored == nullptr) return;
    std::optional<crypto::Ski>& active = result.active_skis[request_.items[places_[job]].key_index];
    if (!signers_.empty() && signers_[job] != nullptr) {
      result.other_versions.emplace_back(places_[job], signers_[job]->ski);
    } else if (!active) {
      active = KeyOf(job).stored->active().ski();
    }
  }

  // Verifies these jobs again, each with its key's other version number `turn`.
  absl::Status TryOtherVersion(const Call& call, Workers& workers, Verifier& verifier,
                               std::span<const uint32_t> failed, size_t turn) {
    Digests digests;
    std::vector<crypto::VerifyItem> again;
    again.reserve(failed.size());
    for (const uint32_t job : failed) {
      crypto::VerifyItem& retry = again.emplace_back(jobs_[job]);
      retry.key = &KeyOf(job).others[turn]->public_key;
      if (retry.key->curve().scheme != crypto::Scheme::kSm2) continue;
      // SM2's digest covers the key.
      const VerifyItem& item = request_.items[places_[job]];
      digests.Add(item.input, *retry.key, item.options ? *Format::From(*item.options) : format_,
                  retry.digest);
    }
    std::vector<crypto::Verdict> verdicts(again.size());
    RETURN_IF_ERROR(digests.Compute(call, workers));
    RETURN_IF_ERROR(verifier.Verify(call, again, verdicts));
    signers_.resize(jobs_.size());
    for (size_t i = 0; i < failed.size(); ++i) {
      if (verdicts[i] != crypto::Verdict::kValid) continue;
      verdicts_[failed[i]] = verdicts[i];
      signers_[failed[i]] = KeyOf(failed[i]).others[turn];
    }
    return absl::OkStatus();
  }

  // Adds the item's job, unless something is wrong with it.
  absl::Status Prepare(const VerifyItem& item) {
    if (item.key_index >= keys_.size()) {
      return absl::InvalidArgumentError(absl::StrCat(
          "key_index is ", item.key_index, ", but the batch has ", keys_.size(), " keys"));
    }
    const ResolvedKey& key = keys_[item.key_index];
    RETURN_IF_ERROR(key.status());
    ASSIGN_OR_RETURN(const Format format, item.options ? Format::From(*item.options) : format_);
    RETURN_IF_ERROR(format.CheckFit(key->curve()));
    RETURN_IF_ERROR(CheckInput(item.input, format, key->curve()));
    jobs_.push_back({.key = &key->point,
                     .signature = item.signature,
                     .encoding = format.encoding,
                     .require_low_s = format.low_s});
    digests_.Add(item.input, key->point, format, jobs_.back().digest);
    return absl::OkStatus();
  }

  const crypto::Curve* CurveOf(const VerifyItem& item) const {
    const bool has_key = item.key_index < keys_.size() && keys_[item.key_index].ok();
    return has_key ? &keys_[item.key_index]->curve() : nullptr;
  }

  const VerifyRequest& request_;
  const Format& format_;
  const std::span<const ResolvedKey> keys_;
  const size_t begin_;
  size_t end_;
  Digests digests_;
  ItemErrors errors_;
  std::vector<crypto::VerifyItem> jobs_;
  std::vector<uint32_t> places_;  // Of each job in the request.
  std::vector<crypto::Verdict> verdicts_;
  std::vector<const keystore::KeyPair*> signers_;  // Of each job that another version signed.
};

}  // namespace

absl::StatusOr<VerifyResult> Engine::Verify(const Call& call, const VerifyRequest& request) {
  const size_t count = request.items.size();
  RETURN_IF_ERROR(CheckBatchSize(count, "items"));
  RETURN_IF_ERROR(CheckBatchSize(request.keys.size(), "keys"));
  ASSIGN_OR_RETURN(const Format format, Format::From(request.options));

  std::vector<ResolvedKey> keys(request.keys.size());
  RETURN_IF_ERROR(workers_.Run(call, keys.size(), kKeysPerSlice, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      keys[i] = Resolve(request.keys[i], keys_);
      if (!keys[i].ok()) continue;
      if (absl::Status test = self_tests_->Check(keys[i]->curve()); !test.ok()) keys[i] = test;
    }
  }));

  VerifyResult result{.verdicts = std::vector(count, Verdict::kSkipped), .all_valid = count > 0};
  for (size_t i = 0; i < keys.size(); ++i) {
    if (!keys[i].ok()) AddItemError(result.key_errors, i, keys[i].status());
    if (keys[i].ok() && keys[i]->stored != nullptr) result.active_skis.resize(keys.size());
  }
  size_t size = request.stop_at_first_failure ? kFirstRound : count;
  for (size_t begin = 0; begin < count && result.all_valid; begin += size, size *= 2) {
    Round round(request, format, keys, begin, std::min(count, begin + size));
    RETURN_IF_ERROR(round.Run(call, workers_, verifier_));
    result.all_valid = round.Report(result);
  }
  return result;
}

}  // namespace pathseal::engine
