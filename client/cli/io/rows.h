// Results as a table for people, or as CSV or JSON Lines for programs.
#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/cli/io/terminal.h"

namespace pathseal::io {

enum class Format { kTable, kCsv, kJson };

// One value of a result. It converts implicitly, so that a row is a braced list.
// NOLINTBEGIN(google-explicit-constructor)
class Cell {
 public:
  Cell() = default;  // No value: blank, or null in JSON. Empty text is the same.
  Cell(std::string text, Style style = Style::kPlain) : text_(std::move(text)), style_(style) {}
  Cell(std::string_view text, Style style = Style::kPlain) : Cell(std::string(text), style) {}
  Cell(const char* text, Style style = Style::kPlain) : Cell(std::string(text), style) {}
  Cell(bool flag) : text_(flag ? "true" : "false"), kind_(kJson) {}
  Cell(double number) : text_(absl::StrCat(number)), kind_(kJson) {}
  Cell(std::integral auto number) : text_(absl::StrCat(number)), kind_(kJson) {}
  // NOLINTEND(google-explicit-constructor)

  using Field = std::pair<std::string_view, Cell>;

  // Our own hex or base64, which needs no escaping. So CSV keeps a leading + or - as it is.
  static Cell Encoded(std::string text);

  // JSON that a parser has checked.
  static Cell Json(std::string text);

  // Nested values, for JSON output.
  static Cell Object(const std::vector<Field>& fields);
  static Cell Array(const std::vector<Cell>& items);

  const std::string& text() const { return text_; }
  Style style() const { return style_; }
  void AppendJson(std::string& out) const;
  void AppendCsv(std::string& out) const;

 private:
  std::string text_;
  Style style_ = Style::kPlain;
  enum Kind { kText, kEncoded, kJson } kind_ = kText;
};

// One result: a JSON object on a line, or a line for each field that has a value.
void PrintRecord(Format format, const std::vector<Cell::Field>& fields);

// Prints any number of rows in bounded memory. The last ones appear when it is destroyed.
class RowWriter {
 public:
  using Sink = std::function<void(std::string_view)>;

  // A writer that `continues` another's rows leaves out the header of CSV.
  RowWriter(Format format, std::vector<std::string> columns, Sink sink = Print,
            bool continues = false);
  RowWriter(const RowWriter&) = delete;
  ~RowWriter() { Flush(); }

  // A row has a cell for each column.
  void Write(std::span<const Cell> row);
  void Write(std::initializer_list<Cell> row) { Write(std::span(row)); }
  size_t column_count() const { return columns_.size(); }

  void Flush();

 private:
  void AppendTableRow(std::span<const Cell> row);

  const Format format_;
  const std::vector<std::string> columns_;
  const Sink sink_;
  std::vector<std::vector<Cell>> held_;  // A table's rows, until their widths are known.
  std::vector<size_t> widths_;           // Empty until the table has a row.
  std::vector<std::string> json_names_;  // What precedes each cell in JSON.
  std::string buffer_;
};

}  // namespace pathseal::io
