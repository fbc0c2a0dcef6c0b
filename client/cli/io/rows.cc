#include "client/cli/io/rows.h"

#include <algorithm>

#include "absl/log/check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/escape.h"

namespace pathseal::io {
namespace {

// A longer cell shifts the rest of its own row, and leaves the column as it is.
constexpr size_t kWidestColumn = 64;
constexpr size_t kRowsHeld = 1024;

size_t CharacterCount(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](char c) { return (c & 0xc0) != 0x80; });
}

}  // namespace

Cell Cell::Encoded(std::string text) {
  Cell cell(std::move(text));
  cell.kind_ = kEncoded;
  return cell;
}

Cell Cell::Json(std::string text) {
  Cell cell(std::move(text));
  // Its strings may hold what a terminal would obey. Then it is shown as text.
  if (Printable(cell.text_) == cell.text_) cell.kind_ = kJson;
  return cell;
}

Cell Cell::Object(const std::vector<Field>& fields) {
  const auto append = [](std::string* out, const Field& field) {
    AppendJsonString(field.first, *out);
    *out += ':';
    field.second.AppendJson(*out);
  };
  Cell object(absl::StrCat("{", absl::StrJoin(fields, ",", append), "}"));
  object.kind_ = kJson;
  return object;
}

Cell Cell::Array(const std::vector<Cell>& items) {
  const auto append = [](std::string* out, const Cell& item) { item.AppendJson(*out); };
  Cell array(absl::StrCat("[", absl::StrJoin(items, ",", append), "]"));
  array.kind_ = kJson;
  return array;
}

void Cell::AppendJson(std::string& out) const {
  if (text_.empty()) {
    out += "null";
  } else if (kind_ == kJson) {
    out += text_;
  } else if (kind_ == kEncoded) {
    absl::StrAppend(&out, "\"", text_, "\"");
  } else {
    AppendJsonString(text_, out);
  }
}

void Cell::AppendCsv(std::string& out) const {
  if (kind_ == kText || text_.starts_with('{') || text_.starts_with('['))
    return AppendCsvCell(text_, out);
  out += text_;
}

void PrintRecord(Format format, const std::vector<Cell::Field>& fields) {
  if (format == Format::kJson) return Print(Cell::Object(fields).text() + "\n");
  size_t width = 0;
  for (const auto& [name, value] : fields) width = std::max(width, name.size());
  for (const auto& [name, value] : fields) {
    if (value.text().empty()) continue;
    const std::string label = absl::StrReplaceAll(name, {{"_", " "}});
    Print(absl::StrCat(Styled(Style::kDim, absl::StrFormat("%-*s", width + 2, label)),
                       Styled(value.style(), Printable(value.text())), "\n"));
  }
}

RowWriter::RowWriter(Format format, std::vector<std::string> columns, Sink sink, bool continues)
    : format_(format), columns_(std::move(columns)), sink_(std::move(sink)) {
  for (const std::string& name : columns_) {
    std::string start = json_names_.empty() ? "{" : ",";
    AppendJsonString(name, start);
    json_names_.push_back(start += ':');
  }
  if (format_ == Format::kCsv && !continues)
    Write(std::vector<Cell>(columns_.begin(), columns_.end()));
}

void RowWriter::Write(std::span<const Cell> row) {
  CHECK_EQ(row.size(), columns_.size());
  switch (format_) {
    case Format::kTable:
      held_.emplace_back(row.begin(), row.end());
      break;
    case Format::kCsv:
      for (const Cell& cell : row) {
        cell.AppendCsv(buffer_);
        buffer_ += ',';
      }
      buffer_.back() = '\n';
      break;
    case Format::kJson:
      for (size_t i = 0; const Cell& cell : row) {
        buffer_ += json_names_[i++];
        cell.AppendJson(buffer_);
      }
      buffer_ += "}\n";
      break;
  }
  if (held_.size() >= kRowsHeld || buffer_.size() >= 64 << 10) Flush();
}

void RowWriter::Flush() {
  if (!held_.empty() && widths_.empty()) {
    widths_.resize(columns_.size());
    auto& headings = *held_.emplace(held_.begin());
    for (const std::string_view name : columns_) {
      headings.emplace_back(absl::AsciiStrToUpper(name), Style::kBold);
    }
  }
  for (const auto& row : held_) {
    for (size_t i = 0; i < row.size(); ++i) {
      const size_t width = CharacterCount(row[i].text());
      if (width <= kWidestColumn) widths_[i] = std::max(widths_[i], width);
    }
  }
  for (const auto& row : held_) AppendTableRow(row);
  held_.clear();
  if (!buffer_.empty()) sink_(buffer_);
  buffer_.clear();
}

void RowWriter::AppendTableRow(std::span<const Cell> row) {
  size_t padding = 0;  // Owed to the next cell that has text, so that no line ends in spaces.
  for (size_t i = 0; i < row.size(); ++i) {
    const std::string text = Printable(row[i].text());
    if (!text.empty()) {
      buffer_.append(std::exchange(padding, 0), ' ');
      buffer_ += Styled(row[i].style(), text);
    }
    padding += widths_[i] - std::min(widths_[i], CharacterCount(text)) + 2;
  }
  buffer_ += '\n';
}

}  // namespace pathseal::io
