#include "client/cli/names.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "base/escape.h"
#include "base/status.h"

namespace pathseal::cli {

std::vector<std::string> EnumNames(const google::protobuf::EnumDescriptor& type) {
  const size_t prefix = type.value(0)->name().rfind('_') + 1;  // Of PREFIX_UNSPECIFIED.
  std::vector<std::string> names = {""};
  while (const auto* value = type.FindValueByNumber(names.size())) {
    names.push_back(absl::AsciiStrToLower(value->name().substr(prefix)));
  }
  return names;
}

absl::StatusOr<int> FindName(const std::vector<std::string>& names, std::string_view what,
                             std::string_view name) {
  if (name.empty()) return 0;
  std::string wanted = absl::AsciiStrToLower(name);
  std::erase_if(wanted, [](char c) { return c == '-' || c == '_' || c == ' '; });
  const auto found = std::find(names.begin() + 1, names.end(), wanted);
  if (found != names.end()) return found - names.begin();
  return BadInput("unknown ", what, " ", Quote(name), "; choose from ",
                  absl::StrJoin(names.begin() + 1, names.end(), ", "));
}

}  // namespace pathseal::cli
