// What a session tells the metrics and the log.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/log/log.h"

namespace pathseal::gateway {

// Why a route is not signed. The metric's labels follow.
enum class Cause : uint8_t {
  kNoBgpsec,
  kNoKey,
  kNotListed,
  kNoMark,
  kNoSignatures,
  kPathDiffers,
  kRefused,
  kServer,
};
inline constexpr auto kCauseNames =
    std::to_array<std::string_view>({"no_bgpsec", "no_key", "not_listed", "no_mark",
                                     "no_signatures", "path_differs", "refused", "server"});

// Of a route that came in. All but the first are numbered as a Verdict is.
inline constexpr auto kVerdictNames =
    std::to_array<std::string_view>({"unsigned", "valid", "not_valid", "unchecked"});

// How the neighbour holds one of the router's routes.
enum class Sent : uint8_t { kAbsent, kSigned, kUnsigned, kWithheld };
inline constexpr auto kSentNames =
    std::to_array<std::string_view>({"", "signed", "unsigned", "withheld"});

struct Counts {
  bool is_up = false, receives_bgpsec = false, sends_bgpsec = false;
  uint64_t falls = 0, refused_updates = 0;
  size_t to_sign_again = 0;
  std::array<size_t, kVerdictNames.size()> received{};
  std::array<size_t, kSentNames.size()> sent{};
  std::array<uint64_t, kCauseNames.size()> left_unsigned{};
};

struct Report {
  static constexpr size_t kWarningsAtOnce = 20;

  // For what a neighbour can cause at any rate.
  void Warn(std::string_view text) {
    if (warnings_left == 0) return;
    LOG(WARNING) << "Session " << name << ": " << text
                 << (--warnings_left == 0 ? "; further warnings are left out for a while" : "");
  }

  std::string name;
  Counts counts;
  size_t warnings_left = kWarningsAtOnce;
};

}  // namespace pathseal::gateway
