// Makes text from users, files and servers safe for the place where it is shown.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace pathseal {

// For a terminal, a log or a label: control characters, direction overrides and broken UTF-8 become
// \xNN.
std::string Printable(std::string_view text);

// For messages: printable, in quotes, and cut if it is long.
std::string Quote(std::string_view text, size_t longest = 130);

// A JSON string with its quotes. Broken UTF-8 becomes U+FFFD.
void AppendJsonString(std::string_view text, std::string& out);

// A CSV cell. One that a spreadsheet would run as a formula gets a leading apostrophe.
void AppendCsvCell(std::string_view text, std::string& out);

}  // namespace pathseal
