// Lines, and rows of CSV (RFC 4180) as people and spreadsheets save them.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace pathseal {

// In the order in which to try them on a header.
inline constexpr std::array kCsvDelimiters = {',', ';', '\t', '|'};
inline constexpr size_t kMostTitleLines = 100;  // Above a header.
inline constexpr size_t kMostCells = 16'384;    // In a row, as in a spreadsheet.

// The error after which more text could make a row whole.
inline constexpr std::string_view kOpenQuote = "a quote is never closed";

// Removes the first line from `text`, with its LF, CRLF or CR, and returns it without.
std::string_view TakeLine(std::string_view& text);

// Splits the row that starts `text`, and returns how many lines it has. Spaces around quotes are
// dropped. If `is_spaced`, so is one space after each delimiter.
absl::StatusOr<size_t> SplitRow(std::string_view text, char delimiter, bool is_spaced,
                                std::vector<std::string>& cells);

}  // namespace pathseal
