#include "base/json_object.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/escape.h"
#include "base/status.h"

namespace pathseal {

absl::StatusOr<simdjson::dom::object> ParseDocument(simdjson::dom::parser& parser,
                                                    std::string& text) {
  text.reserve(text.size() + simdjson::SIMDJSON_PADDING);  // Spares simdjson a copy.
  simdjson::dom::element root;
  if (const simdjson::error_code error = parser.parse(text).get(root)) {
    return absl::InvalidArgumentError(
        absl::StrCat("the JSON is malformed or cut short: ", simdjson::error_message(error)));
  }
  simdjson::dom::object object;
  if (root.get(object)) return absl::UnimplementedError("the JSON is not an object");
  return object;
}

absl::Status CheckMembers(simdjson::dom::object object, std::string_view where, Names allowed) {
  std::vector<std::string_view> seen;
  for (const auto [name, value] : object) {
    if (std::ranges::count(allowed, name) == 0) {
      return absl::InvalidArgumentError(absl::StrCat(where, " has the unknown member ", Quote(name),
                                                     "; it may have ",
                                                     absl::StrJoin(allowed, ", ")));
    }
    if (std::ranges::count(seen, name) != 0) {
      return absl::InvalidArgumentError(absl::StrCat(where, " has the member ", name, " twice"));
    }
    seen.push_back(name);
  }
  return absl::OkStatus();
}

absl::StatusOr<simdjson::dom::object> CheckedObject(simdjson::dom::element value,
                                                    std::string_view where, Names allowed) {
  simdjson::dom::object object;
  if (value.get(object))
    return absl::InvalidArgumentError(absl::StrCat(where, " is not an object"));
  RETURN_IF_ERROR(CheckMembers(object, where, allowed));
  return object;
}

}  // namespace pathseal
