#include "rpki/files/feed_pruner.h"

#include <array>
#include <utility>

#include "absl/strings/str_cat.h"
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
      ++depth_;
      if (depth_ == 2 && c == '[' && NamesKeyArray(name_)) {
        entries_at_ = last_entry_at_ = kept_.size() + i + 1 - kept_from;
      } else if (depth_ == 2 && c == '[') {
        kept_ += piece.substr(kept_from, i + 1 - kept_from);
        dropping_ = true;
      } else if (depth_ == 3 && entries_at_ != 0) {
        last_entry_at_ = kept_.size() + i - kept_from;
      }
    } else if (--depth_ == 1) {
      entries_at_ = last_entry_at_ = 0;
      if (std::exchange(dropping_, false)) kept_from = i;
    }
  }
  if (!dropping_) kept_ += piece.substr(kept_from);
}

// The 0 stands in for the latest entry, so the parser still checks the comma before that.
std::string FeedPruner::TakeEntries() {
  const size_t size = last_entry_at_ - entries_at_;
  if (size == 0) return "";
  std::string entries = absl::StrCat("[", std::string_view(kept_).substr(entries_at_, size), " 0]");
  kept_.erase(entries_at_, size);
  last_entry_at_ = entries_at_;
  return entries;
}

}  // namespace pathseal::rpki
