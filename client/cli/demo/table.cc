#include "client/cli/demo/table.h"

#include <random>
#include <string>

#include "absl/log/check.h"
#include "base/byte_reader.h"

namespace pathseal::demo {
namespace {

// The ASes at each distance, and the share of the routes that start there. Real tables have 3.5 to
// 4.4 ASes in the average path; this one has 3.8.
constexpr size_t kAses[] = {1, 30, 320, 380, 180, 65, 24};
constexpr double kShares[] = {0.001, 0.07, 0.35, 0.35, 0.16, 0.05, 0.02};

// Zipf's law: a few ASes have most of the customers and most of the prefixes.
std::discrete_distribution<size_t> Skewed(size_t count) {
  std::vector<double> weights(count);
  for (size_t i = 0; i < count; ++i) weights[i] = 1 / static_cast<double>(i + 1);
  return {weights.begin(), weights.end()};
}

// One in six is a /48 of 3fff::/20, and the rest are /24s of 240.0.0.0/4. Neither block is routed.
bgpsec::Prefix PrefixNumber(uint32_t number) {
  const bool is_ipv6 = number % 6 == 5;
  std::string nlri = is_ipv6 ? "\x30\x3f\xff" : "";
  AppendU32(nlri, is_ipv6 ? number / 6 : 0x18f00000 + number - number / 6);
  const auto prefix = bgpsec::Prefix::FromNlri(is_ipv6 ? bgpsec::kAfiIpv6 : bgpsec::kAfiIpv4,
                                               bgpsec::kSafiUnicast, AsBytes(nlri));
  CHECK_OK(prefix.status());
  return *prefix;
}

}  // namespace

Table GenerateTable(size_t routes) {
  CHECK_LE(routes, kMostRoutes);
  std::mt19937_64 random(routes);
  Table table;
  std::vector<std::discrete_distribution<size_t>> pick_as;
  uint32_t asn = Table::kPeerAs;
  for (const size_t count : kAses) {
    std::vector<Table::As> level(count);
    for (Table::As& as : level) {
      as.asn = asn++;
      as.next_as = table.levels.empty() ? Table::kReceiverAs
                                        : table.levels.back()[pick_as.back()(random)].asn;
    }
    table.levels.push_back(std::move(level));
    pick_as.push_back(Skewed(count));
  }

  std::discrete_distribution<uint32_t> pick_level(std::begin(kShares), std::end(kShares));
  for (uint32_t route = 0; route < routes; ++route) {
    const uint32_t origin_level = pick_level(random);
    table.routes.push_back({PrefixNumber(route), origin_level + 1});
    uint32_t at = table.levels[origin_level][pick_as[origin_level](random)].asn;
    for (size_t depth = origin_level + 1; depth-- > 0;) {
      std::vector<Table::As>& level = table.levels[depth];
      Table::As& as = level[at - level.front().asn];
      as.routes.push_back(route);
      at = as.next_as;
    }
  }
  for (auto& level : table.levels)
    std::erase_if(level, [](const Table::As& as) { return as.routes.empty(); });
  return table;
}

}  // namespace pathseal::demo
