// The API's enums as words on the command line.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/generated_enum_reflection.h"

namespace pathseal::cli {

// The command line names an enum's values as the API does, without the prefix and in lower case.
// The list is indexed by value, and the name of 0 is empty.
std::vector<std::string> EnumNames(const google::protobuf::EnumDescriptor& type);
absl::StatusOr<int> FindName(const std::vector<std::string>& names, std::string_view what,
                             std::string_view name);

template <class Enum>
const std::vector<std::string>& NamesOf() {
  static const auto names = EnumNames(*google::protobuf::GetEnumDescriptor<Enum>());
  return names;
}

template <class Enum>
std::string NameOf(Enum value) {
  const size_t index = value;  // A newer server may know more values.
  return index < NamesOf<Enum>().size() ? NamesOf<Enum>()[index] : absl::StrCat(int{value});
}

// Ignores letter case and punctuation. Empty text gives the value 0, the server's default.
template <class Enum>
absl::StatusOr<Enum> Parse(std::string_view what, std::string_view name) {
  ASSIGN_OR_RETURN(const int value, FindName(NamesOf<Enum>(), what, name));
  return static_cast<Enum>(value);
}

}  // namespace pathseal::cli
