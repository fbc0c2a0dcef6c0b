#include "client/cli/path_summary.h"

#include <algorithm>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "client/cli/names.h"
#include "client/cli/paths.h"

namespace pathseal::cli {
namespace {

constexpr std::string_view kStates = "states", kFaults = "faults", kFailingAses = "failing_ases";

// The values that were counted, in the API's order.
template <class Enum>
std::vector<std::pair<std::string_view, uint64_t>> InOrder(const io::Counts& counts,
                                                           std::string_view group) {
  auto counted = counts.Sorted(group);
  std::ranges::stable_sort(
      counted, {}, [](const auto& each) { return std::ranges::find(NamesOf<Enum>(), each.first); });
  return counted;
}

std::vector<std::pair<uint32_t, uint64_t>> WorstFirst(const io::Counts& counts) {
  std::vector<std::pair<uint32_t, uint64_t>> ases;
  for (const auto& [name, count] : counts.Sorted(kFailingAses)) {
    if (uint32_t asn = 0; absl::SimpleAtoi(name, &asn)) ases.emplace_back(asn, count);
  }
  std::ranges::sort(ases, {}, [](const auto& each) { return std::pair(~each.second, each.first); });
  return ases;
}

}  // namespace

void CountPath(const v1::PathResult& result, io::Counts& counts) {
  counts.Add(kStates, NameOf(result.state()));
  if (result.state() != v1::PATH_STATE_NOT_VALID) return;
  counts.Add(kFaults, NameOf(result.fault()));
  counts.Add(kFailingAses, absl::StrCat(result.failing_as()), kMostAses);
}

PathSummary::PathSummary(const io::Counts& counts, uint64_t damage)
    : counts_(counts),
      damage_(damage),
      routes_(counts.Sum(kStates) - counts.Of(kStates, NameOf(v1::PATH_STATE_NO_ROUTE))) {}

Exit PathSummary::exit() const {
  if (damage_ > 0 || routes_ == 0 || counts_.Of(kStates, NameOf(v1::PATH_STATE_ERROR)) > 0)
    return Exit::kError;
  return counts_.Of(kStates, NameOf(v1::PATH_STATE_VALID)) == routes_ ? Exit::kOk : Exit::kNotValid;
}

std::string PathSummary::ToText() const {
  std::string text = io::Counted(routes_, "route") + "\n";
  const auto line = [&](std::string_view label, uint64_t count) {
    absl::StrAppendFormat(&text, "  %-20s %12s\n", label, io::Grouped(count));
  };
  for (const auto& [state, count] : InOrder<v1::PathState>(counts_, kStates)) {
    line(state, count);
    if (state != NameOf(v1::PATH_STATE_NOT_VALID)) continue;
    for (const auto& [fault, faults] : InOrder<v1::PathFault>(counts_, kFaults))
      line(absl::StrCat("  ", fault), faults);
  }
  if (damage_ > 0) line("damaged input", damage_);
  constexpr size_t kShown = 10;
  const auto worst = WorstFirst(counts_);
  if (!worst.empty())
    text += worst.size() > kShown ? "The ASes that fail most\n" : "Failing ASes\n";
  for (size_t i = 0; i < std::min(worst.size(), kShown); ++i)
    line(absl::StrCat("AS", worst[i].first), worst[i].second);
  return text;
}

void PathSummary::PrintJson() const {
  const auto object = [](const auto& counted) {
    return io::Cell::Object({counted.begin(), counted.end()});
  };
  std::vector<io::Cell> failing;
  for (const auto& [asn, count] : WorstFirst(counts_))
    failing.push_back(io::Cell::Object({{"asn", asn}, {"routes", count}}));
  io::PrintRecord(io::Format::kJson, {{"routes", routes_},
                                      {kStates, object(InOrder<v1::PathState>(counts_, kStates))},
                                      {kFaults, object(InOrder<v1::PathFault>(counts_, kFaults))},
                                      {kFailingAses, io::Cell::Array(failing)},
                                      {"damaged", damage_}});
}

}  // namespace pathseal::cli
