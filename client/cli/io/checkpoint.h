// How far a job has got, as the file from which it can be resumed.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/crc/crc32c.h"

namespace pathseal::io {

// How many items or bytes, and their checksum. That notices accidents: whoever can change a job's
// input on purpose could change its results too.
struct Extent {
  bool operator==(const Extent&) const = default;

  void AddBytes(std::string_view bytes) {
    size += bytes.size();
    crc = absl::ExtendCrc32c(crc, bytes);
  }

  uint64_t size = 0;
  absl::crc32c_t crc{0};
};

// Counts by name, in groups.
class Counts {
 public:
  static constexpr std::string_view kOther = "other";

  // Past `most_names` in a group, new names count as kOther. Returns the name that was counted,
  // which lasts as long as `name`.
  std::string_view Add(std::string_view group, std::string_view name, size_t most_names = 1000);

  uint64_t Of(std::string_view group, std::string_view name) const;
  uint64_t Sum(std::string_view group) const;

  // The largest first, and then by name.
  std::vector<std::pair<std::string_view, uint64_t>> Sorted(std::string_view group) const;

 private:
  friend struct Checkpoint;
  absl::flat_hash_map<std::string, absl::flat_hash_map<std::string, uint64_t>> groups_;
};

struct Checkpoint {
  // Empty for bytes that are damaged, or from another release.
  static std::optional<Checkpoint> Parse(std::string_view bytes);
  std::string ToBytes() const;

  Extent settings;  // Of the options and keys that decide the rows.
  Extent files;     // Of the names of the inputs, and the contents of those that are files.
  Extent answered;  // Of the input's items that have their rows.
  Extent written;   // Of those rows.
  Counts counts;
  std::map<std::string, std::string, std::less<>> pins;  // The SKIs of the keys in use, by name.
};

}  // namespace pathseal::io
