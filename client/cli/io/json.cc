#include "client/cli/io/json.h"

#include <simdjson.h>

#include "base/status.h"

namespace pathseal::io {

struct JsonParser::State {
  simdjson::dom::parser parser;
};

JsonParser::JsonParser() : state_(std::make_unique<State>()) {
  state_->parser.number_as_string(true);  // Whole numbers past 64 bits keep their digits.
}
JsonParser::~JsonParser() = default;

absl::Status JsonParser::ForEachMember(
    std::string_view object,
    absl::FunctionRef<void(std::string_view name, std::string_view value, bool is_string)> visit) {
  simdjson::dom::object members;
  if (const auto error = state_->parser.parse(object.data(), object.size()).get(members)) {
    return BadInput("not a whole JSON object",
                    error == simdjson::UTF8_ERROR ? ": the text is not UTF-8" : "");
  }
  for (const auto [name, value] : members) {
    if (std::string_view text; value.get(text) == simdjson::SUCCESS) {
      visit(name, text, true);
    } else if (value.get_bigint().get(text) == simdjson::SUCCESS) {
      visit(name, text, false);
    } else if (!value.is_null()) {
      visit(name, simdjson::minify(value), false);
    }
  }
  return absl::OkStatus();
}

absl::Status JsonParser::ForEachElement(std::string_view array,
                                        absl::FunctionRef<void(std::string_view)> visit) {
  simdjson::dom::array elements;
  if (state_->parser.parse(array.data(), array.size()).get(elements))
    return BadInput("not a whole JSON array");
  for (const simdjson::dom::element element : elements) visit(simdjson::minify(element));
  return absl::OkStatus();
}

}  // namespace pathseal::io
