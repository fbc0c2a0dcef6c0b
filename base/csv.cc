#include "base/csv.h"

#include <algorithm>

#include "absl/strings/strip.h"
#include "base/status.h"

namespace pathseal {
namespace {

std::string_view SkipSpaces(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(' '), text.size()));
}

}  // namespace

std::string_view TakeLine(std::string_view& text) {
  const auto end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
  const std::string_view line(text.begin(), end);
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : !text.empty());
  return line;
}

absl::StatusOr<size_t> SplitRow(std::string_view text, char delimiter, bool is_spaced,
                                std::vector<std::string>& cells) {
  const auto ends_cell = [&](char c) { return c == delimiter || c == '\n' || c == '\r'; };
  size_t lines = 1;
  for (size_t count = 1;; ++count) {
    if (count > kMostCells) return BadInput("the row has over ", kMostCells, " cells");
    if (cells.size() < count) cells.emplace_back();  // Older cells keep their memory.
    std::string& cell = cells[count - 1];
    if (SkipSpaces(text).starts_with('"')) {
      text = SkipSpaces(text).substr(1);
      for (cell.clear();; cell += '"') {
        const size_t quote = text.find('"');
        if (quote == std::string_view::npos) return BadInput(kOpenQuote);
        cell += text.substr(0, quote);
        text.remove_prefix(quote + 1);
        if (!absl::ConsumePrefix(&text, "\"")) break;
      }
      text = SkipSpaces(text);
      if (!text.empty() && !ends_cell(text[0])) {
        return BadInput("a quoted cell does not end at its closing quote");
      }
      for (std::string_view rest = cell; !rest.empty();) {
        const size_t size = rest.size();
        lines += TakeLine(rest).size() < size;
      }
    } else {
      cell.assign(text.begin(), std::ranges::find_if(text, ends_cell));
      text.remove_prefix(cell.size());
    }
    if (!text.starts_with(delimiter)) {
      cells.resize(count);
      return lines;
    }
    text.remove_prefix(1);
    if (is_spaced) absl::ConsumePrefix(&text, " ");
  }
}

}  // namespace pathseal
