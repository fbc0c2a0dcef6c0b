#include "client/cli/io/json.h"

#include <simdjson.h>

#include <string>

#include "absl/strings/ascii.h"
#include "base/escape.h"
#include "base/status.h"

namespace pathseal::io {
namespace {

namespace ondemand = simdjson::ondemand;

// Checks a value, and appends it without white space. Numbers keep their digits, however many.
bool AppendValue(ondemand::value value, int depth_left, std::string& out) {
  ondemand::json_type type{};
  if (depth_left == 0 || value.type().get(type)) return false;
  const auto separate = [&] { out += out.back() == '{' || out.back() == '[' ? "" : ","; };
  if (ondemand::object object; type == ondemand::json_type::object && !value.get(object)) {
    out += '{';
    for (auto member : object) {
      std::string_view name;
      ondemand::value inner;
      if (member.unescaped_key().get(name) || member.value().get(inner)) return false;
      separate();
      AppendJsonString(name, out);
      out += ':';
      if (!AppendValue(inner, depth_left - 1, out)) return false;
    }
    out += '}';
    return true;
  }
  if (ondemand::array array; type == ondemand::json_type::array && !value.get(array)) {
    out += '[';
    for (auto element : array) {
      separate();
      if (ondemand::value inner; element.get(inner) || !AppendValue(inner, depth_left - 1, out))
        return false;
    }
    out += ']';
    return true;
  }
  const std::string_view token = absl::StripTrailingAsciiWhitespace(value.raw_json_token());
  out += token;
  if (type == ondemand::json_type::string) return !value.get_string().error();
  if (type == ondemand::json_type::number) return !value.get_double().error();
  return token == "true" || token == "false" || token == "null";
}

}  // namespace

struct JsonParser::State {
  simdjson::error_code Start(std::string_view json) {
    padded.assign(json).resize(json.size() + simdjson::SIMDJSON_PADDING);
    return parser.iterate(padded.data(), json.size(), padded.size()).get(document);
  }

  // False unless it is whole.
  bool Write(ondemand::value value) {
    constexpr int kDeepest = 100;
    written.clear();
    return AppendValue(value, kDeepest, written);
  }

  ondemand::parser parser;
  ondemand::document document;
  std::string padded, written;
};

JsonParser::JsonParser() : state_(std::make_unique<State>()) {}
JsonParser::~JsonParser() = default;

absl::Status JsonParser::ForEachMember(
    std::string_view object,
    absl::FunctionRef<void(std::string_view name, std::string_view value, bool is_string)> visit,
    bool with_nulls) {
  const auto broken = [](std::string_view cause = "") {
    return BadInput("not a whole JSON object", cause);
  };
  const simdjson::error_code error = state_->Start(object);
  if (error == simdjson::UTF8_ERROR) return broken(": the text is not UTF-8");
  ondemand::object members;
  if (error || state_->document.get(members)) return broken();
  for (auto member : members) {
    std::string_view name, text;
    ondemand::value value;
    if (member.unescaped_key().get(name) || member.value().get(value)) return broken();
    const bool is_string = value.raw_json_token().starts_with('"');
    if (is_string ? value.get(text) != simdjson::SUCCESS : !state_->Write(value)) return broken();
    if (is_string || with_nulls || state_->written != "null")
      visit(name, is_string ? text : state_->written, is_string);
  }
  return state_->document.at_end() ? absl::OkStatus() : broken();
}

absl::Status JsonParser::ForEachElement(std::string_view array,
                                        absl::FunctionRef<void(std::string_view)> visit) {
  const auto broken = [] { return BadInput("not a whole JSON array"); };
  ondemand::array elements;
  if (state_->Start(array) || state_->document.get(elements)) return broken();
  for (auto element : elements) {
    if (ondemand::value value; element.get(value) || !state_->Write(value)) return broken();
    visit(state_->written);
  }
  return state_->document.at_end() ? absl::OkStatus() : broken();
}

}  // namespace pathseal::io
