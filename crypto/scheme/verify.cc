#include "crypto/scheme/verify.h"

#include <algorithm>
#include <array>
#include <memory>
#include <numeric>
#include <vector>

#include "crypto/scheme/equations.h"
#include "crypto/scheme/internal.h"

namespace pathseal::crypto {
namespace {

// Enough jobs to share an inversion well, and few enough to stay in the CPU's cache.
constexpr size_t kVerifyChunk = 512;

constexpr size_t kAhead = 8;  // Items whose parsing covers a read from memory.

void Prefetch(const VerifyItem& item) {
  for (const ByteView bytes : {item.signature, item.digest}) {
    if (bytes.empty()) continue;
    __builtin_prefetch(&bytes.front());
    __builtin_prefetch(&bytes.back());
  }
}

// Returns the verdict if the signature is wrong on its face, and otherwise fills in the job.
std::optional<Verdict> Pose(const VerifyItem& item, VerifyJob& job) {
  const Curve& curve = item.key->curve();
  const std::optional<Signature> signature = ParseSignature(curve, item.signature, item.encoding);
  if (!signature) return Verdict::kMalformedSignature;
  if (item.require_low_s && HasHighS(curve, *signature)) return Verdict::kInvalid;
  job.key = &item.key->point();
  job.table = item.table.words;
  if (EquationsOf(curve).pose_check(curve, item.digest, *signature, job)) return std::nullopt;
  return Verdict::kInvalid;
}

// Verifies the items at `indices`, which share a curve and a table's layout.
void VerifyAlike(Backend backend, std::span<const VerifyItem> items,
                 std::span<const uint32_t> indices, std::span<Verdict> out) {
  const Curve& curve = items[indices[0]].key->curve();
  const TableLayout layout = items[indices[0]].table.layout;
  const auto room = std::make_unique_for_overwrite<VerifyJob[]>(indices.size());
  std::vector<Verdict*> verdicts;
  verdicts.reserve(indices.size());
  for (size_t place = 0; place < indices.size(); ++place) {
    // Grouped by key, the items lie scattered over their request.
    if (place + kAhead < indices.size()) Prefetch(items[indices[place + kAhead]]);
    const uint32_t i = indices[place];
    const std::optional<Verdict> early = Pose(items[i], room[verdicts.size()]);
    out[i] = early.value_or(Verdict::kInvalid);
    if (!early) verdicts.push_back(&out[i]);
  }
  const std::span jobs(room.get(), verdicts.size());
  (layout.window > 0 ? curve.kernels(backend) : PointKernelsFor(curve, backend, jobs.size()))
      .verify_vartime(layout, jobs);
  for (size_t i = 0; i < jobs.size(); ++i)
    *verdicts[i] = jobs[i].valid ? Verdict::kValid : Verdict::kInvalid;
}

}  // namespace

void VerifyBatchVartime(Backend backend, std::span<const VerifyItem> items,
                        std::span<Verdict> out) {
  Require(items.size() == out.size(), "each item needs room for its verdict");
  std::vector<uint32_t> indices(items.size());
  std::iota(indices.begin(), indices.end(), 0);
  for (std::span<uint32_t> rest = indices; !rest.empty();) {
    const VerifyItem& first = items[rest[0]];
    const auto others = std::ranges::partition(rest, [&](uint32_t i) {
      return items[i].table.layout == first.table.layout &&
             &items[i].key->curve() == &first.key->curve();
    });
    const size_t alike = rest.size() - others.size();
    for (size_t at = 0; at < alike; at += kVerifyChunk)
      VerifyAlike(backend, items, rest.subspan(at, std::min(kVerifyChunk, alike - at)), out);
    rest = others;
  }
}

Verdict VerifyInSharesVartime(Backend backend, const VerifyItem& item, RunBoth run_both) {
  VerifyJob job;
  if (const std::optional<Verdict> early = Pose(item, job)) return *early;
  const KernelTable& kernels = KernelsFor(item.key->curve(), backend, 1);
  if (kernels.share_vartime == nullptr) {
    kernels.verify_vartime({}, {&job, 1});
  } else {
    std::array<Share, 2> shares;
    run_both([&](size_t which) { shares[which] = kernels.share_vartime(job, which); });
    kernels.join_vartime(shares, job);
  }
  return job.valid ? Verdict::kValid : Verdict::kInvalid;
}

std::string ExplainVerdict(const VerifyItem& item, Verdict verdict) {
  if (verdict == Verdict::kValid) return "";
  const Curve& curve = item.key->curve();
  const std::optional<Signature> signature = ParseSignature(curve, item.signature, item.encoding);
  if (!signature) return ExplainMalformedSignature(curve, item.signature, item.encoding);
  if (item.require_low_s && HasHighS(curve, *signature))
    return "s is above n/2, and a low s was required";
  return curve.scheme == Scheme::kSm2 ? "the signature does not match this key, SM2 ID and message"
                                      : "the signature does not match this key and digest";
}

}  // namespace pathseal::crypto
