// Strict reading of JSON objects, for files that people write by hand.
#pragma once

#include <simdjson.h>

#include <initializer_list>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace pathseal {

using Names = std::initializer_list<std::string_view>;

// The result points into `parser`. Unimplemented for JSON that is not an object.
absl::StatusOr<simdjson::dom::object> ParseDocument(simdjson::dom::parser& parser,
                                                    std::string& text);

// Refuses an unknown or repeated member. `where` names the object in the error.
absl::Status CheckMembers(simdjson::dom::object object, std::string_view where, Names allowed);
absl::StatusOr<simdjson::dom::object> CheckedObject(simdjson::dom::element value,
                                                    std::string_view where, Names allowed);

}  // namespace pathseal
