#include "client/cli/io/checkpoint.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/byte_reader.h"
#include "base/version.h"

namespace pathseal::io {
namespace {

// Another release may write other rows, so it does not go on with ours.
std::string CheckpointMark() { return absl::StrCat("pathseal ", kVersion, " checkpoint\n"); }

uint32_t CrcOf(std::string_view bytes) { return static_cast<uint32_t>(absl::ComputeCrc32c(bytes)); }

}  // namespace

std::string_view Counts::Add(std::string_view group, std::string_view name, size_t most_names) {
  auto& counts = groups_[group];
  if (counts.size() >= most_names && !counts.contains(name)) name = kOther;
  ++counts[name];
  return name;
}

uint64_t Counts::Of(std::string_view group, std::string_view name) const {
  const auto counts = groups_.find(group);
  return counts != groups_.end() && counts->second.contains(name) ? counts->second.at(name) : 0;
}

uint64_t Counts::Sum(std::string_view group) const {
  uint64_t sum = 0;
  for (const auto& [name, count] : Sorted(group)) sum += count;
  return sum;
}

std::vector<std::pair<std::string_view, uint64_t>> Counts::Sorted(std::string_view group) const {
  std::vector<std::pair<std::string_view, uint64_t>> sorted;
  if (const auto counts = groups_.find(group); counts != groups_.end())
    sorted.assign(counts->second.begin(), counts->second.end());
  std::ranges::sort(sorted, {},
                    [](const auto& each) { return std::pair(~each.second, each.first); });
  return sorted;
}

std::string Checkpoint::ToBytes() const {
  std::string out = CheckpointMark();
  const auto number = [&](uint64_t value) {
    AppendU32(out, value >> 32);
    AppendU32(out, value);
  };
  const auto text = [&](std::string_view value) {
    number(value.size());
    out += value;
  };
  for (const Extent& extent : {settings, files, answered, written}) {
    number(extent.size);
    number(static_cast<uint32_t>(extent.crc));
  }
  number(pins.size());
  for (const auto& [name, ski] : pins) {
    text(name);
    text(ski);
  }
  for (const auto& [group, names] : counts.groups_) {
    for (const auto& [name, count] : names) {
      text(group);
      text(name);
      number(count);
    }
  }
  AppendU32(out, CrcOf(out));
  return out;
}

std::optional<Checkpoint> Checkpoint::Parse(std::string_view bytes) {
  if (bytes.size() < 4) return std::nullopt;
  std::string_view body = bytes.substr(0, bytes.size() - 4);
  if (CrcOf(body) != LoadU32(AsBytes(bytes).last(4).data()) ||
      !absl::ConsumePrefix(&body, CheckpointMark()))
    return std::nullopt;
  ByteReader reader(AsBytes(body));
  const auto number = [&] {
    const uint64_t high = reader.U32();
    return high << 32 | reader.U32();
  };
  const auto text = [&] { return std::string(AsString(reader.Bytes(number()))); };
  Checkpoint read;
  for (Extent* extent : {&read.settings, &read.files, &read.answered, &read.written})
    *extent = {number(), absl::crc32c_t(static_cast<uint32_t>(number()))};
  for (uint64_t count = number(); count > 0 && reader.ok(); --count) {
    const std::string name = text();
    read.pins[name] = text();
  }
  while (!reader.empty()) {
    const std::string group = text(), name = text();
    read.counts.groups_[group][name] = number();
  }
  return reader.ok() ? std::optional(std::move(read)) : std::nullopt;
}

}  // namespace pathseal::io
