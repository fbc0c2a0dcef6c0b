#include "rpki/files/csv.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "bgpsec/asn.h"
#include "rpki/files/entry.h"

namespace pathseal::rpki {
namespace {

using Row = std::vector<std::string>;

// Takes the first row off `text`. A quote that opens a cell protects separators and line ends.
Row TakeRow(std::string_view& text, char separator) {
  Row row(1);
  bool quoted = false;
  while (!text.empty()) {
    const char c = text.front();
    text.remove_prefix(1);
    if (c == '"' && quoted && text.starts_with('"')) {
      row.back() += c;
      text.remove_prefix(1);
    } else if (c == '"' && (quoted || absl::StripAsciiWhitespace(row.back()).empty())) {
      quoted = !quoted;
    } else if (!quoted && (c == '\n' || c == '\r')) {
      break;
    } else if (!quoted && c == separator) {
      row.emplace_back();
    } else {
      row.back() += c;
    }
  }
  for (std::string& cell : row) absl::StripAsciiWhitespace(&cell);
  return row;
}

struct Layout {
  char separator;
  std::vector<EntryField> columns;  // Null for a column of no interest.
  std::string_view rows;

  TextEntry EntryOf(const Row& row) const {
    TextEntry entry;
    for (size_t i = 0; i < std::min(row.size(), columns.size()); ++i) {
      if (columns[i] != nullptr) entry.*columns[i] = row[i];
    }
    return entry;
  }
};

// The layout, if the first row of `text` is a header or, in a file without one, a key.
std::optional<Layout> LayoutAt(std::string_view text, char separator) {
  Layout layout{.separator = separator, .rows = text};
  const Row row = TakeRow(layout.rows, separator);
  for (const std::string& cell : row) layout.columns.push_back(FieldNamed(cell));
  const auto has = [&](EntryField field) { return std::ranges::count(layout.columns, field) > 0; };
  if (has(&TextEntry::asn) && has(&TextEntry::ski) && has(&TextEntry::key)) return layout;

  // A validator's table of ROAs is a feed too, without router keys.
  const auto names_prefix = [](const std::string& cell) {
    return FoldName(cell) == "ipprefix" || FoldName(cell) == "prefix";
  };
  if (has(&TextEntry::asn) && std::ranges::any_of(row, names_prefix)) return Layout{separator};

  if (row.size() >= 3 && bgpsec::ParseAsn(row[0]).ok() &&
      DecodeSki(row[1]).value_or("").size() == sizeof(crypto::Ski)) {
    return Layout{separator, {&TextEntry::asn, &TextEntry::ski, &TextEntry::key}, text};
  }
  return std::nullopt;
}

std::optional<Layout> FindLayout(std::string_view text) {
  constexpr int kMaxTitleRows = 100;
  for (int line = 0; line < kMaxTitleRows && !text.empty(); ++line) {
    for (const char separator : {',', ';', '\t', '|'}) {
      if (std::optional<Layout> layout = LayoutAt(text, separator)) return layout;
    }
    text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size() - 1) + 1);
  }
  return std::nullopt;
}

}  // namespace

absl::Status ParseCsvFeed(std::string_view text, KeyList& list) {
  const std::optional<Layout> layout = FindLayout(text);
  if (!layout) return absl::UnimplementedError("no row names the columns of AS, SKI and key");
  list.is_feed = true;
  const bool ends_in_a_row = !text.ends_with('\n') && !text.ends_with('\r');

  for (std::string_view rows = layout->rows; !rows.empty();) {
    const Row row = TakeRow(rows, layout->separator);
    if (std::ranges::all_of(row, &std::string::empty) || row[0].starts_with('#')) continue;
    const TextEntry entry = layout->EntryOf(row);
    if (FieldNamed(entry.asn) == &TextEntry::asn) continue;  // The header again.
    // A quote that never closes has swallowed the rest, just as if that were missing.
    const auto swallowed = [](const std::string& cell) { return cell.find('\n') != cell.npos; };
    if (rows.empty() && (ends_in_a_row || std::ranges::any_of(row, swallowed)) && !IsWhole(entry)) {
      return absl::InvalidArgumentError("the CSV is cut short: its last row is not a whole key");
    }
    AddEntry(entry, list);
  }
  return absl::OkStatus();
}

}  // namespace pathseal::rpki
