#include "server/wire/format.h"

#include "absl/strings/escaping.h"
#include "utf8_validity.h"

namespace pathseal::server::wire {

bool IsUtf8(std::string_view text) { return utf8_range::IsStructurallyValid(text); }

std::string ForceUtf8(std::string_view text) {
  return IsUtf8(text) ? std::string(text) : absl::CHexEscape(text);
}

}  // namespace pathseal::server::wire
