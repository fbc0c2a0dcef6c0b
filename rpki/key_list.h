// What one reading of a source yields.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "base/bytes.h"
#include "rpki/key_set.h"

namespace pathseal::rpki {

struct ListedKey {
  RouterKey key;
  absl::Time expires = absl::InfiniteFuture();
  absl::Time starts = absl::InfinitePast();
};

// In all files and caches together. A few kilobytes of certificates can name any number of ASes.
// So many keys take about 260 MiB, and under 1 GiB while they are being replaced.
inline constexpr size_t kMostRouterKeys = 1'200'000;

absl::Status TooManyKeys();  // ResourceExhausted.

struct KeyList {
  static constexpr size_t kMaxWarnings = 1000;

  // Adds the key, or skips it if RouterKey::Create refuses it.
  void Add(uint32_t asn, ByteView ski, ByteView spki, absl::Time expires = absl::InfiniteFuture(),
           absl::Time starts = absl::InfinitePast());

  // ResourceExhausted unless `more` keys fit beside those that it has.
  absl::Status CheckRoom(size_t more) const;

  // Counts an unusable entry. `entry` holds no position, so that it reads the same after a reload.
  void Skip(std::string_view entry, std::string_view cause);

  // Drops the warning if there are kMaxWarnings already.
  void Warn(std::string warning);

  std::deque<ListedKey> keys;  // A vector would need thrice the memory as it grew.
  size_t room = kMostRouterKeys;
  size_t skipped = 0;
  std::vector<std::string> warnings;    // Escaped for the log.
  bool is_feed = false;                 // A validator's output, and not just some certificates.
  std::optional<absl::Time> generated;  // The time that a feed states.
};

// "the key of AS64496 with SKI ab4d...", for messages.
std::string NameOfKey(uint32_t asn, ByteView ski);

}  // namespace pathseal::rpki
