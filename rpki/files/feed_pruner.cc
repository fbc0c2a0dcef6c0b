#include "rpki/files/feed_pruner.h"

#include <array>

#include "rpki/files/entry.h"

namespace pathseal::rpki {

bool NamesKeyArray(std::string_view name) {
  const std::string folded = FoldName(name);
  return folded == "bgpseckeys" || folded == "routerkeys";
}

void FeedPruner::Append(std::string_view piece) {
  static constexpr auto kMatters = [] {
    std::array<bool, 256> matters{};
    for (const char c : std::string_view("\"\\[]{}")) matters[c] = true;
    return matters;
  }();
  constexpr size_t kLongestName = 64;

  size_t kept_from = 0;
  for (size_t i = 0; i < piece.size(); ++i) {
    const char c = piece[i];
    if (escaped_) {
      escaped_ = false;
    } else if (!kMatters[static_cast<uint8_t>(c)]) {
      if (depth_ != 1) {  // Nearly every byte of a feed passes here.
        while (i + 1 < piece.size() && !kMatters[static_cast<uint8_t>(piece[i + 1])]) ++i;
      } else if (in_string_ && name_.size() < kLongestName) {
        name_ += c;
      }
    } else if (c == '"') {
      in_string_ = !in_string_;
      if (in_string_ && depth_ == 1) name_.clear();
    } else if (in_string_ || c == '\\') {
      escaped_ = c == '\\';
    } else if (c == '[' || c == '{') {
      if (++depth_ == 2 && c == '[' && !NamesKeyArray(name_)) {
        kept_ += piece.substr(kept_from, i + 1 - kept_from);
        dropping_ = true;
      }
    } else if (--depth_ == 1 && dropping_) {
      kept_from = i;
      dropping_ = false;
    }
  }
  if (!dropping_) kept_ += piece.substr(kept_from);
}

}  // namespace pathseal::rpki
