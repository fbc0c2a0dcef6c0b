// Rows of CSV or JSON Lines, as people, scripts and spreadsheets save them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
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
  std::vector<bool> is_json;  // For each value: whether it is JSON that is no string.
};

// The columns to read. Their names match in any letter case, and with spaces or hyphens for
// underscores. An empty name matches none.
struct Columns {
  // The place of the column that has this name.
  std::optional<size_t> Find(std::string_view name) const;

  std::vector<std::string> names;
  // A header is the first line that names one of so many, which are what is signed. A whole row has
  // one of those, and `also_required` if there is one, which is a signature.
  size_t required = 0;
  std::optional<size_t> also_required;
  std::optional<size_t> id;    // A column's name in this one may begin another header.
  std::set<size_t> any_value;  // They may hold any JSON.
  std::set<size_t> asked_for;  // A header must have them.
};

class RecordReader {
 public:
  // Other columns get one warning, and then go into `ignored`.
  RecordReader(Input input, const Columns& columns, std::set<std::string, std::less<>>& ignored)
      : input_(std::move(input)), columns_(columns), ignored_(ignored) {}

  // Tells the format from the content, and reads past the header.
  absl::Status Start();

  // False at the end. A bad row is a record too, and costs only its own line.
  bool Next(Record& record);

  const Input& input() const { return input_; }
  bool is_csv() const { return delimiter_ != 0; }

 private:
  std::optional<size_t> FindColumnOrWarn(std::string_view name);
  bool IsHeader(std::string_view line);
  absl::Status ReadHeader();
  absl::StatusOr<size_t> SplitNextRow();
  bool LacksCells() const;
  bool CouldBeRow(std::string_view title);
  bool IsAnotherHeader(Record& record);
  // These return false for a row that holds nothing.
  bool ParseJson(std::string_view line, Record& record);
  bool ParseCsv(std::string_view last_line, Record& record);

  Input input_;
  const Columns& columns_;
  std::set<std::string, std::less<>>& ignored_;
  char delimiter_ = 0;      // 0 for JSON Lines.
  bool is_spaced_ = false;  // The header is written "a, b", so the rows are too.
  std::vector<std::string> header_;
  std::vector<std::optional<size_t>> column_of_cell_;
  uint64_t other_header_ = 0;  // The line of a later header with other columns, while it rules.
  std::vector<std::string> cells_;
  JsonParser json_;
};

}  // namespace pathseal::io
