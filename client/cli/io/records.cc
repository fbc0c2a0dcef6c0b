#include "client/cli/io/records.h"

#include <algorithm>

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

}  // namespace

absl::Status RecordReader::Start() {
  input_.Decompress();
  input_.DecodeText();
  ASSIGN_OR_RETURN(std::string_view text, input_.Peek(kMaxLineBytes));
  if (IsBlank(text)) return BadInput("it is empty");
  const bool is_array = absl::StripLeadingAsciiWhitespace(text).starts_with('[');
  for (size_t titles = 0; titles < kMostTitleLines && !text.empty(); ++titles) {
    const std::string_view line = TakeLine(text);
    if (!is_array && absl::StripLeadingAsciiWhitespace(line).starts_with('{')) {
      return absl::OkStatus();
    }
    if (!IsHeader(line)) continue;
    for (size_t i = 0; i <= titles; ++i) RETURN_IF_ERROR(input_.ReadLine().status());
    return ReadHeader();
  }
  if (is_array) return BadInput("it is a JSON array; put one object on each line: jq -c '.[]'");
  return BadInput("it is neither JSON Lines nor CSV with a header that names one of: ",
                  absl::StrJoin(columns_.first(required_), ", "));
}

bool RecordReader::Next(Record& record) {
  record.values.resize(columns_.size());
  while (true) {
    for (auto& value : record.values) value.reset();
    record.line = input_.line_number() + 1;
    record.status = absl::OkStatus();
    size_t lines = 1;
    if (delimiter_ != 0) {
      const auto split =
          SplitRow(input_.Peek(kMaxLineBytes).value_or(""), delimiter_, is_spaced_, cells_);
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
    if (delimiter_ == 0 ? ParseJson(line, record) : ParseCsv(record)) return true;
  }
}

std::optional<size_t> RecordReader::FindColumn(std::string_view name) const {
  const auto same = [](char given, char wanted) {
    return absl::ascii_tolower(given) == wanted ||
           (wanted == '_' && (given == ' ' || given == '-'));
  };
  name = absl::StripAsciiWhitespace(name);
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (std::ranges::equal(name, columns_[i], same)) return i;
  }
  return std::nullopt;
}

std::optional<size_t> RecordReader::FindColumnOrWarn(std::string_view name) {
  const std::optional<size_t> column = FindColumn(name);
  if (!column && !IsBlank(name) && ignored_.size() < kMostWarnings && !ignored_.contains(name)) {
    ignored_.emplace(name);
    Warn(absl::StrCat(input_.name(), ": ignoring the column ", Quote(name)));
  }
  return column;
}

bool RecordReader::IsHeader(std::string_view line) {
  const auto is_required = [&](const std::string& cell) {
    return FindColumn(cell).value_or(required_) < required_;
  };
  for (const char delimiter : kCsvDelimiters) {
    if (!SplitRow(line, delimiter, false, header_).ok()) continue;
    if (std::ranges::none_of(header_, is_required)) continue;
    delimiter_ = delimiter;
    is_spaced_ = absl::StrContains(line, std::string{delimiter, ' '});
    return SplitRow(line, delimiter, is_spaced_, header_).ok();
  }
  return false;
}

absl::Status RecordReader::ReadHeader() {
  for (const std::string& name : header_) {
    const std::optional<size_t> column = FindColumnOrWarn(name);
    if (column && std::ranges::count(column_of_cell_, column) > 0) {
      return BadInput("the header names the column ", columns_[*column], " twice");
    }
    column_of_cell_.push_back(column);
  }
  return absl::OkStatus();
}

bool RecordReader::ParseJson(std::string_view line, Record& record) {
  if (IsBlank(line)) return false;
  const auto keep = [&](std::string_view name, std::string_view value) {
    const std::optional<size_t> column = FindColumnOrWarn(name);
    if (!column) return;
    if (record.values[*column]) record.status = BadInput(columns_[*column], " is given twice");
    record.values[*column] = value;
  };
  record.status.Update(json_.ForEachMember(line, keep));
  return true;
}

bool RecordReader::ParseCsv(Record& record) {
  // Files that were joined repeat their header.
  if (std::ranges::all_of(cells_, IsBlank) || (cells_.size() > 1 && cells_ == header_))
    return false;
  // A footer or a stray line must not pass for a message.
  if (cells_.size() == 1 && header_.size() > 1 && !IsBlank(header_[1])) {
    record.status = BadInput("the row has 1 cell and the header ", header_.size());
  }
  for (size_t i = 0; i < cells_.size(); ++i) {
    if (i >= header_.size() && !IsBlank(cells_[i])) {
      record.status = BadInput("the row has ", cells_.size(), " cells and the header ",
                               header_.size(), "; quote a cell that holds the separator");
    } else if (i < header_.size() && column_of_cell_[i] && !cells_[i].empty()) {
      record.values[*column_of_cell_[i]] = cells_[i];
    }
  }
  return true;
}

}  // namespace pathseal::io
