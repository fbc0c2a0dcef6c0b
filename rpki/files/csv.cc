#include "rpki/files/csv.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "base/csv.h"
#include "base/digits.h"
#include "base/escape.h"
#include "base/status.h"
#include "bgpsec/asn.h"
#include "rpki/files/entry.h"

namespace pathseal::rpki {
namespace {

using Row = std::vector<std::string>;

// Takes the first row off `text`, without the white space around its cells.
absl::StatusOr<Row> TakeRow(std::string_view& text, char separator) {
  Row row;
  ASSIGN_OR_RETURN(size_t lines, SplitRow(text, separator, /*is_spaced=*/false, row));
  while (lines-- > 0) TakeLine(text);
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
  const Row row = TakeRow(layout.rows, separator).value_or(Row());
  for (const std::string& cell : row) layout.columns.push_back(FieldNamed(cell));
  const auto has = [&](EntryField field) { return std::ranges::count(layout.columns, field) > 0; };
  if (has(&TextEntry::asn) && has(&TextEntry::ski) && has(&TextEntry::key)) return layout;

  // A validator's table of ROAs is a feed too, without router keys.
  const auto names_prefix = [](const std::string& cell) {
    return FoldName(cell) == "ipprefix" || FoldName(cell) == "prefix";
  };
  if (has(&TextEntry::asn) && std::ranges::any_of(row, names_prefix)) return Layout{separator};

  if (row.size() >= 3 && bgpsec::ParseAsn(row[0]).ok() &&
      DecodeHexOrBase64(row[1]).value_or("").size() == sizeof(crypto::Ski)) {
    return Layout{separator, {&TextEntry::asn, &TextEntry::ski, &TextEntry::key}, text};
  }
  return std::nullopt;
}

std::optional<Layout> FindLayout(std::string_view text) {
  for (size_t line = 0; line < kMostTitleLines && !text.empty(); ++line) {
    for (const char separator : kCsvDelimiters) {
      if (std::optional<Layout> layout = LayoutAt(text, separator)) return layout;
    }
    TakeLine(text);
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
    if (rows.starts_with('#')) {
      TakeLine(rows);
      continue;
    }
    const absl::StatusOr<Row> split = TakeRow(rows, layout->separator);
    if (!split.ok())
      return At("the CSV is cut short or damaged at " + Quote(TakeLine(rows), 40), split.status());
    const Row& row = *split;
    if (std::ranges::all_of(row, &std::string::empty) || row[0].starts_with('#')) continue;
    const TextEntry entry = layout->EntryOf(row);
    if (FieldNamed(entry.asn) == &TextEntry::asn) continue;  // The header again.
    if (rows.empty() && ends_in_a_row && !IsWhole(entry)) {
      return absl::InvalidArgumentError("the CSV is cut short: its last row is not a whole key");
    }
    AddEntry(entry, list);
    RETURN_IF_ERROR(list.CheckRoom(0));
  }
  return absl::OkStatus();
}

}  // namespace pathseal::rpki
