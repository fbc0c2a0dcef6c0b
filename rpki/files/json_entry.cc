#include "rpki/files/json_entry.h"

#include "absl/strings/str_cat.h"

namespace pathseal::rpki {

std::string TextOf(simdjson::dom::element value) {
  if (std::string_view text; !value.get(text)) return std::string(text);
  if (uint64_t number; !value.get(number)) return absl::StrCat(number);
  return value.is_null() ? "" : simdjson::minify(value);
}

TextEntry EntryOf(simdjson::dom::object object) {
  TextEntry entry;
  for (const auto [name, value] : object) {
    const EntryField field = FieldNamed(name);
    if (field == nullptr) continue;
    entry.*field = TextOf(value);
    // As a JSON number, asdot's 1.10 cannot be told from 1.1.
    if (field == &TextEntry::asn && value.type() == simdjson::dom::element_type::DOUBLE) {
      entry.asn += " (a fraction)";
    }
  }
  return entry;
}

}  // namespace pathseal::rpki
