#include "engine/call.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"

namespace pathseal::engine {

absl::Status Call::CheckDeadline() const {
  if (std::chrono::system_clock::now() < deadline) return absl::OkStatus();
  return absl::DeadlineExceededError("the deadline passed before the batch was done");
}

absl::Status Call::Check() const {
  RETURN_IF_ERROR(CheckDeadline());
  if (is_cancelled && is_cancelled()) return absl::CancelledError("the call was cancelled");
  return precondition ? precondition() : absl::OkStatus();
}

void AddItemError(ItemErrors& errors, size_t index, absl::Status status) {
  if (errors.size() == kMaxItemErrors) return;
  errors.push_back({static_cast<uint32_t>(index), std::move(status)});
}

Tally& TallyFor(std::vector<Tally>& tallies, const crypto::Curve* curve) {
  const auto found = std::ranges::find(tallies, curve, &Tally::curve);
  return found != tallies.end() ? *found : tallies.emplace_back(Tally{.curve = curve});
}

}  // namespace pathseal::engine
