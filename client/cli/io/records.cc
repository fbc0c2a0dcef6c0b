#include "client/cli/io/records.h"

#include <algorithm>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/csv.h"
#include "base/escape.h"
#include "base/status.h"
#include "client/cli/io/terminal.h"

namespace pathseal::io {
namespace {

constexpr size_t kMostWarnings = 20;

bool IsBlank(std::string_view text) { return absl::StripAsciiWhitespace(text).empty(); }

// Whether each delimiter outside quotes has a space after it.
bool IsSpaced(std::string_view line, char delimiter) {
  bool is_quoted = false, is_spaced = false;
  for (size_t i = 0; i + 1 < line.size(); ++i) {
    is_quoted ^= line[i] == '"';
    if (is_quoted || line[i] != delimiter) continue;
    is_spaced = line[i + 1] == ' ';
    if (!is_spaced) break;
  }
  return is_spaced;
}

// In hex or base64. The shortest has 42 bytes, so a title may hold a digest of SHA-256.
bool HasSignature(std::string_view line) {
  const auto is_outside = [](char c) {
    return !absl::ascii_isalnum(c) && !absl::StrContains("+/_-", c);
  };
  for (auto at = line.begin(); at != line.end();) {
    const std::string_view word(at, std::find_if(at, line.end(), is_outside));
    // Unlike a path or a long name, base64 has many letters of both cases.
    const auto has_many = [&](auto is_kind) {
      return std::ranges::count_if(word, is_kind) * 6 >= std::ssize(word);
    };
    if (std::ranges::all_of(word, absl::ascii_isxdigit)
            ? word.size() >= 84
            : word.size() >= 56 && has_many(absl::ascii_isupper) && has_many(absl::ascii_islower))
      return true;
    at = word.empty() ? at + 1 : word.end();
  }
  return false;
}

}  // namespace

absl::Status RecordReader::Start() {
  input_.Decompress();
  RETURN_IF_ERROR(RefuseOtherFormats(input_.PeekAtLeast(kLongestMagic).value_or("")));
  input_.DecodeText();
  RETURN_IF_ERROR(input_.Peek(1).status());
  bool is_array = false, is_blank = true;
  for (size_t titles = 0, seen = 0; titles < kMostTitleLines; ++titles) {
    const std::string_view window = input_.PeekLines(seen);
    std::string_view rest = window.substr(seen);
    if (rest.empty()) break;
    const std::string_view line = TakeLine(rest);
    seen = window.size() - rest.size();
    is_array |= is_blank && absl::StripLeadingAsciiWhitespace(line).starts_with('[');
    is_blank &= IsBlank(line);
    if (!is_array && absl::StripLeadingAsciiWhitespace(line).starts_with('{')) {
      return absl::OkStatus();
    }
    if (!IsHeader(line)) continue;
    RETURN_IF_ERROR(ReadHeader());
    for (size_t i = 0; i <= titles; ++i) {
      ASSIGN_OR_RETURN(const auto above, input_.ReadLine());
      if (i == titles || !CouldBeRow(above.value_or(""))) continue;
      return BadInput("line ", i + 1,
                      " is above the header, but could be a row; move it below, or remove it");
    }
    return absl::OkStatus();
  }
  if (is_blank) return BadInput("it is empty");
  if (is_array) return BadInput("it is a JSON array; put one object on each line: jq -c '.[]'");
  return BadInput("it is neither JSON Lines nor CSV with a header that names one of: ",
                  absl::StrJoin(std::span(columns_.names).first(columns_.required), ", "),
                  "; name yours with --column");
}

// A quoted cell may go on in lines that a pipe has yet to bring.
absl::StatusOr<size_t> RecordReader::SplitNextRow() {
  for (size_t known = 0;;) {
    const std::string_view lines = input_.PeekLines(known).substr(0, kMaxLineBytes);
    absl::StatusOr<size_t> split = SplitRow(lines, delimiter_, is_spaced_, cells_);
    if (split.status().message() != kOpenQuote || lines.size() <= known) return split;
    known = lines.size();
  }
}

bool RecordReader::Next(Record& record) {
  record.values.resize(columns_.names.size());
  record.is_json.resize(columns_.names.size());
  while (true) {
    for (auto& value : record.values) value.reset();
    record.line = input_.line_number() + 1;
    record.status = absl::OkStatus();
    size_t lines = 1;
    if (delimiter_ != 0) {
      const auto split = SplitNextRow();
      record.status = split.status();
      lines = split.value_or(1);
    }
    std::string_view line;
    size_t size = 0;
    for (size_t i = 0; i < lines; ++i) {
      const auto read = input_.ReadLine();
      if (!read.ok()) {
        record.status = read.status();
        return true;
      }
      if (!*read) return false;
      line = **read;
      size += line.size() + (i == 0 ? 0 : 2);
    }
    if (size > kMaxLineBytes) record.status = BadInput("the row is longer than 1 MiB");
    if (!record.status.ok()) return true;
    if (delimiter_ == 0 ? ParseJson(line, record) : ParseCsv(line, record)) return true;
  }
}

std::optional<size_t> Columns::Find(std::string_view name) const {
  const auto fold = [](char c) { return c == ' ' || c == '-' ? '_' : absl::ascii_tolower(c); };
  name = absl::StripAsciiWhitespace(name);
  for (size_t i = 0; i < names.size() && !name.empty(); ++i) {
    if (std::ranges::equal(name, names[i], {}, fold, fold)) return i;
  }
  return std::nullopt;
}

std::optional<size_t> RecordReader::FindColumnOrWarn(std::string_view name) {
  const std::optional<size_t> column = columns_.Find(name);
  if (!column && !IsBlank(name) && ignored_.size() < kMostWarnings && !ignored_.contains(name)) {
    ignored_.emplace(name);
    Warn(absl::StrCat(input_.name(), ": ignoring the column ", Quote(name)));
  }
  return column;
}

bool RecordReader::IsHeader(std::string_view line) {
  const auto is_required = [&](const std::string& cell) {
    return columns_.Find(cell).value_or(columns_.required) < columns_.required;
  };
  for (const char delimiter : kCsvDelimiters) {
    if (!SplitRow(line, delimiter, false, header_).ok()) continue;
    if (std::ranges::none_of(header_, is_required)) continue;
    delimiter_ = delimiter;
    is_spaced_ = IsSpaced(line, delimiter);
    return SplitRow(line, delimiter, is_spaced_, header_).ok();
  }
  return false;
}

absl::Status RecordReader::ReadHeader() {
  for (const std::string& name : header_) {
    const std::optional<size_t> column = FindColumnOrWarn(name);
    if (column && std::ranges::count(column_of_cell_, column) > 0) {
      return BadInput("the header names the column ", columns_.names[*column], " twice");
    }
    column_of_cell_.push_back(column);
  }
  for (const size_t column : columns_.asked_for) {
    if (std::ranges::count(column_of_cell_, column) == 0)
      return BadInput("the header has no column ", Quote(columns_.names[column]));
  }
  return absl::OkStatus();
}

// A title, a footer or a stray line must not pass for a message.
bool RecordReader::LacksCells() const {
  return cells_.size() == 1 && header_.size() > 1 && !IsBlank(header_[1]);
}

bool RecordReader::CouldBeRow(std::string_view title) {
  if (columns_.also_required && HasSignature(title)) return true;
  // A quote that stays open may begin a row of several lines.
  if (!SplitRow(title, delimiter_, is_spaced_, cells_).ok())
    return std::ranges::count(title, '"') % 2 != 0 ||
           (!columns_.also_required && absl::StrContains(title, delimiter_));
  if (LacksCells()) return false;
  bool has_required = false, has_other = !columns_.also_required;
  for (size_t i = 0; i < std::min(cells_.size(), header_.size()); ++i) {
    if (IsBlank(cells_[i]) || !column_of_cell_[i]) continue;
    has_required |= *column_of_cell_[i] < columns_.required;
    has_other |= column_of_cell_[i] == columns_.also_required;
  }
  return has_required && has_other;
}

// Files that were joined repeat their header, and its byte-order mark. Sets the record's status
// unless the row is certainly that.
bool RecordReader::IsAnotherHeader(Record& record) {
  const auto name_of = [](std::string_view cell) {
    if (absl::ConsumePrefix(&cell, "\xef\xbb\xbf") && absl::ConsumePrefix(&cell, "\"")) {
      absl::ConsumeSuffix(&cell, "\"");
    }
    return cell;
  };
  const auto names_in = [&](const std::vector<std::string>& cells) {
    std::multiset<std::string_view> names;
    for (const std::string& cell : cells) names.insert(name_of(cell));
    return names;
  };
  size_t named = 0;
  bool has_required = false, is_same = true, id_is_a_name = false;
  for (size_t i = 0; i < std::max(cells_.size(), header_.size()); ++i) {
    const std::optional<size_t> column =
        i < cells_.size() ? columns_.Find(name_of(cells_[i])) : std::nullopt;
    named += column.has_value();
    has_required |= column.value_or(columns_.required) < columns_.required;
    const std::optional<size_t> own = i < header_.size() ? column_of_cell_[i] : std::nullopt;
    is_same &= column == own;
    id_is_a_name |= own && own == columns_.id && column &&
                    (column == own || *column < columns_.required) &&
                    std::ranges::count(header_, name_of(cells_[i])) > 0;
  }
  if (!has_required && !id_is_a_name) return false;
  if ((has_required && named > 1) || (cells_.size() > 1 && names_in(cells_) == names_in(header_))) {
    other_header_ = is_same ? 0 : record.line;
    if (!is_same) record.status = BadInput("this header has other columns than the first");
    return true;
  }
  if (!is_same && cells_.size() > 1 && !id_is_a_name) return false;
  if (!is_same) other_header_ = record.line;
  record.status = BadInput("this could be a row or another header; remove it, or ",
                           id_is_a_name ? "give it another id" : "add an id column");
  return true;
}

bool RecordReader::ParseJson(std::string_view line, Record& record) {
  if (IsBlank(line)) return false;
  const auto keep = [&](std::string_view name, std::string_view value, bool is_string) {
    const std::optional<size_t> column = FindColumnOrWarn(name);
    if (!column) return;
    if (record.values[*column])
      record.status = BadInput(columns_.names[*column], " is given twice");
    // The parser keeps no number's spelling. Elsewhere a whole one has only one, and an object is a
    // JWK.
    const bool is_exact =
        columns_.any_value.contains(*column) ||
        (*column >= columns_.required &&
         (value.starts_with('{') || std::ranges::all_of(value, absl::ascii_isdigit)));
    if (!is_string && !is_exact)
      record.status = BadInput(columns_.names[*column], " must be a JSON string");
    record.values[*column] = value;
    record.is_json[*column] = !is_string;
  };
  record.status.Update(json_.ForEachMember(line, keep));
  return true;
}

bool RecordReader::ParseCsv(std::string_view last_line, Record& record) {
  // With one column, quotes are how writers tell a row from an empty line.
  const bool is_meant = header_.size() == 1 && absl::StrContains(last_line, '"');
  if (!is_meant && std::ranges::all_of(cells_, IsBlank)) return false;
  if (IsAnotherHeader(record)) return !record.status.ok();
  if (other_header_ != 0) {
    record.status = BadInput("the row is under the other header of line ", other_header_);
    return true;
  }
  if (LacksCells()) {
    record.status = BadInput("the row has 1 cell and the header ", header_.size());
  }
  for (size_t i = 0; i < cells_.size(); ++i) {
    if (i >= header_.size() && !IsBlank(cells_[i])) {
      record.status = BadInput("the row has ", cells_.size(), " cells and the header ",
                               header_.size(), "; quote a cell that holds the separator");
    } else if (i < header_.size() && column_of_cell_[i] && !cells_[i].empty()) {
      record.values[*column_of_cell_[i]] = cells_[i];
      record.is_json[*column_of_cell_[i]] = false;
    }
  }
  return true;
}

}  // namespace pathseal::io
