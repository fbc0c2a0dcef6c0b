// JSON, one level at a time, read by simdjson.
#pragma once

#include <memory>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace pathseal::io {

// Keeps its buffers from one object to the next.
class JsonParser {
 public:
  JsonParser();
  ~JsonParser();

  // Visits each member, by default but for null ones: a string as its text, and any other value as
  // JSON. After an error, what has been visited does not count.
  absl::Status ForEachMember(
      std::string_view object,
      absl::FunctionRef<void(std::string_view name, std::string_view value, bool is_string)> visit,
      bool with_nulls = false);

  // Visits each element of an array, as JSON.
  absl::Status ForEachElement(std::string_view array,
                              absl::FunctionRef<void(std::string_view)> visit);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pathseal::io
