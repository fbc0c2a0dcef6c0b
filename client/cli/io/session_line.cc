#include "client/cli/io/session_line.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/escape.h"
#include "base/status.h"

namespace pathseal::io {
namespace {

constexpr std::string_view kSessionMark = "# session";

// Calls visit(name, member) for each.
void ForEachSetting(auto& line, auto visit) {
  visit("local_as", line.session.local_as);
  visit("peer_as", line.session.peer_as);
  visit("allow_pcount_zero", line.session.allow_pcount_zero);
  visit("peer_in_confederation", line.session.peer_in_confederation);
  visit("confederation_id", line.session.confederation_id);
  visit("skip_peer_check", line.session.skip_peer_check);
  visit("allow_own_as", line.session.allow_own_as);
  visit("add_path", line.add_path);
}

}  // namespace

// With its first setting, so that no comment of prose passes for one.
bool SessionLine::Starts(std::string_view line) {
  return absl::StartsWithIgnoreCase(absl::StripLeadingAsciiWhitespace(line),
                                    absl::StrCat(kSessionMark, " local_as="));
}

absl::StatusOr<SessionLine> SessionLine::Parse(std::string_view line) {
  SessionLine parsed;
  for (const std::string_view word :
       absl::StrSplit(absl::StripAsciiWhitespace(line).substr(kSessionMark.size()),
                      absl::ByAsciiWhitespace(), absl::SkipEmpty())) {
    const std::pair<std::string_view, std::string_view> parts =
        absl::StrSplit(word, absl::MaxSplits('=', 1));
    uint32_t number = 0;
    bool is_known = false;
    ForEachSetting(parsed, [&](std::string_view name, auto& member) {
      if (!absl::EqualsIgnoreCase(name, parts.first)) return;
      is_known = absl::SimpleAtoi(parts.second, &number) && (member = number) == number;
    });
    if (!is_known) return BadInput(Quote(word), " is no setting of a session");
  }
  return parsed;
}

std::string SessionLine::ToString() const {
  std::string line = absl::StrCat(kSessionMark, " local_as=", session.local_as);
  ForEachSetting(*this, [&](std::string_view name, uint32_t value) {
    if (value != 0 && name != "local_as") absl::StrAppend(&line, " ", name, "=", value);
  });
  return line;
}

}  // namespace pathseal::io
