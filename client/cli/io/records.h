// Rows of CSV or JSON Lines, as people, scripts and spreadsheets save them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/io/input.h"
#include "client/cli/io/json.h"

namespace pathseal::io {

struct Record {
  uint64_t line = 0;    // Where it starts.
  absl::Status status;  // Why it could not be read.
  // One for each column that the reader was asked for. An empty CSV cell counts as absent.
  std::vector<std::optional<std::string>> values;
};

class RecordReader {
 public:
  // Column names match in any letter case, and with spaces or hyphens for underscores. Others get
  // one warning. A CSV header is the first line that names one of the first `required` columns.
  // A whole row has one of those, and the column `also_required` if there is one.
  RecordReader(Input input, std::span<const std::string_view> columns, size_t required,
               std::optional<size_t> also_required)
      : input_(std::move(input)),
        columns_(columns),
        required_(required),
        also_required_(also_required) {}

  // Tells the format from the content, and reads past the header.
  absl::Status Start();

  // False at the end. A bad row is a record too, and costs only its own line.
  bool Next(Record& record);

  const Input& input() const { return input_; }
  bool is_csv() const { return delimiter_ != 0; }

 private:
  std::optional<size_t> FindColumn(std::string_view name) const;
  std::optional<size_t> FindColumnOrWarn(std::string_view name);
  bool IsHeader(std::string_view line);
  absl::Status ReadHeader();
  bool LacksCells() const;
  bool CouldBeRow(std::string_view title);
  bool IsAnotherHeader(Record& record);
  // These return false for a row that holds nothing.
  bool ParseJson(std::string_view line, Record& record);
  bool ParseCsv(Record& record);

  Input input_;
  const std::span<const std::string_view> columns_;
  const size_t required_;
  const std::optional<size_t> also_required_;
  char delimiter_ = 0;      // 0 for JSON Lines.
  bool is_spaced_ = false;  // The header is written "a, b", so the rows are too.
  std::vector<std::string> header_;
  std::vector<std::optional<size_t>> column_of_cell_;
  uint64_t other_header_ = 0;  // The line of a later header with other columns, while it rules.
  std::vector<std::string> cells_;
  std::set<std::string, std::less<>> ignored_;
  JsonParser json_;
};

}  // namespace pathseal::io
