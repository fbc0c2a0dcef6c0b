// Makes text from users, files and servers safe for the place where it is shown.
#pragma once

#include <string>
#include <string_view>

namespace pathseal::io {

bool IsUtf8(std::string_view text);

// For a terminal: control characters, direction overrides and broken UTF-8 become \xNN.
std::string Printable(std::string_view text);

// A JSON string with its quotes. Broken UTF-8 becomes U+FFFD.
void AppendJsonString(std::string_view text, std::string& out);

// A CSV cell. One that a spreadsheet would run as a formula gets a leading apostrophe.
void AppendCsvCell(std::string_view text, std::string& out);

}  // namespace pathseal::io
