#include "server/metrics/failing_ases.h"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

namespace pathseal::server {

uint64_t FailingAses::ScoreOf(uint32_t asn) const {
  const auto found = scores_.find(asn);
  return found == scores_.end() ? 0 : found->second;
}

void FailingAses::HalveScores() {
  absl::erase_if(scores_, [](auto& entry) { return (entry.second /= 2) == 0; });
}

bool FailingAses::MakeRoomFor(uint64_t score) {
  if (counts_.shown.size() < kMostShown) return true;
  if (replacements_ == kReplacementsInAPeriod) return false;
  const auto lowest = std::ranges::min_element(
      counts_.shown, {}, [&](const auto& shown) { return ScoreOf(shown.first); });
  if (score <= 2 * ScoreOf(lowest->first)) return false;
  counts_.shown.erase(lowest);
  ++replacements_;
  return true;
}

void FailingAses::Count(const ByAs& batch, Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  if (now >= period_end_) {
    // A long calm counts as the periods that it spans.
    const auto periods = std::min<int64_t>(64, 1 + (now - period_end_) / kPeriod);
    for (int64_t i = 0; i < periods && !scores_.empty(); ++i) HalveScores();
    period_end_ = now + kPeriod;
    replacements_ = 0;
  }
  std::vector<std::pair<uint64_t, uint32_t>> ranked;
  ranked.reserve(batch.size());
  for (const auto& [asn, counts] : batch)
    ranked.emplace_back(scores_[asn] += counts[0] + counts[1], asn);
  std::ranges::sort(ranked, std::greater());

  bool has_room = true;  // Once there is none for one AS, there is none for those below it.
  for (const auto& [score, asn] : ranked) {
    const bool is_shown =
        counts_.shown.contains(asn) || (has_room = has_room && MakeRoomFor(score));
    Counts& total = is_shown ? counts_.shown[asn] : counts_.other;
    for (size_t i = 0; i < total.size(); ++i) total[i] += batch.at(asn)[i];
  }
  while (scores_.size() > kMostScores) HalveScores();
}

FailingAses::Snapshot FailingAses::Read() const {
  const std::lock_guard lock(mutex_);
  return counts_;
}

}  // namespace pathseal::server
