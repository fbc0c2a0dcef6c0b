#include "client/cli/jobs/records.h"

#include <algorithm>
#include <set>
#include <vector>

#include "absl/strings/str_split.h"
#include "base/escape.h"

namespace pathseal::cli {
namespace {

// Our columns under the user's names, and after them those that are only carried.
struct Layout {
  static absl::StatusOr<Layout> Of(const MessageOptions& options, size_t count) {
    const io::Columns ours{
        .names = {kColumns, kColumns + count},
        .required = kId,
        .also_required = count > kSignature ? std::optional<size_t>(kSignature) : std::nullopt,
        .id = kId,
        .any_value = {kId}};
    Layout layout{ours};
    io::Columns& columns = layout.columns;
    for (const std::string& pair : options.columns) {
      const std::pair<std::string, std::string> names =
          absl::StrSplit(pair, absl::MaxSplits('=', 1));
      const std::optional<size_t> column = ours.Find(names.first),
                                  taken = columns.Find(names.second);
      const std::string_view theirs = absl::StripAsciiWhitespace(names.second);
      if (!column || theirs.empty())
        return BadInput("--column must be OURS=THEIRS, where OURS is one of ",
                        absl::StrJoin(ours.names, ", "));
      if (columns.asked_for.contains(*column) || (taken && columns.asked_for.contains(*taken)))
        return BadInput("--column ", Quote(pair), " names a column for the second time");
      if (taken) columns.names[*taken].clear();
      columns.names[*column] = theirs;
      columns.asked_for.insert(*column);
    }
    // Once the user has named what is signed, another column that has a name of ours is not that.
    for (size_t i = 0; i < kId && !columns.asked_for.empty() && *columns.asked_for.begin() < kId;
         ++i) {
      if (!columns.asked_for.contains(i)) columns.names[i].clear();
    }
    for (const std::string& name : options.carried) {
      const size_t column = columns.Find(name).value_or(columns.names.size());
      if (column == kId && ours.Find(name) == kId) continue;  // It always is.
      if (column == columns.names.size()) {
        columns.names.emplace_back(absl::StripAsciiWhitespace(name));
        columns.any_value.insert(column);
      }
      columns.asked_for.insert(column);
      layout.carried.push_back(column);
      layout.carried_names.push_back(name);
    }
    return layout;
  }

  io::Columns columns;
  std::vector<size_t> carried;
  std::vector<std::string> carried_names;
};

// A negative amount is no formula, so it gets no mark against spreadsheets.
io::Cell Carried(const std::string& text) {
  const bool is_negative = text.size() > 1 && text[0] == '-' &&
                           text.find_first_not_of("0123456789.", 1) == std::string::npos;
  return is_negative ? io::Cell::Encoded(text) : text;
}

class RecordFeeder {
 public:
  RecordFeeder(const Layout& layout, bool names_files, RowJob& job,
               absl::FunctionRef<absl::Status(const io::Record&, Row&)> add)
      : layout_(layout), names_files_(names_files), job_(job), add_(add) {}

  // Among several, a file that cannot be begun costs only itself, and gets a row.
  absl::Status Read(const std::vector<std::string>& paths, size_t index) {
    const std::string name = io::NameOfInput(paths[index]);
    absl::StatusOr<io::Input> input = io::Input::Open(paths[index], job_.pause());
    if (!input.ok()) return names_files_ ? Add(name, {.status = input.status()}) : input.status();
    io::RecordReader reader(*std::move(input), layout_.columns, ignored_);
    if (const absl::Status status = reader.Start(); !status.ok())
      return names_files_ ? Add(name, {.status = status}) : At(name, status);
    for (io::Record record; reader.Next(record);) {
      // In CSV, spaces may be meant as padding.
      const auto& message = record.values[kMessage];
      if (reader.is_csv() && message && *message != Value(record, kMessage) &&
          !std::exchange(has_warned_, true))
        io::Warn(absl::StrCat(name, ", line ", record.line,
                              ": the spaces around a message count as part of it"));
      job_.SetFraction(index, paths.size(), reader.input().fraction());
      RETURN_IF_ERROR(Add(name, record));
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Add(const std::string& file, const io::Record& record) {
    parts_.assign(1, record.status.message());
    for (const auto& value : record.values) parts_.push_back(value ? *value : std::string_view());
    return job_.Add(parts_, [&](Row& row) {
      const bool has_values = !record.values.empty();
      row.before.reserve(3);
      if (names_files_) row.before.emplace_back(file);
      row.before.push_back(has_values ? io::Cell(record.line) : io::Cell());
      row.before.emplace_back(has_values ? Value(record, kId) : "");
      for (const size_t column : layout_.carried) {
        const std::string value = has_values ? record.values[column].value_or("") : "";
        row.after.push_back(has_values && record.is_json[column] ? io::Cell::Json(value)
                                                                 : Carried(value));
      }
      return record.status.ok() ? add_(record, row) : record.status;
    });
  }

  const Layout& layout_;
  const bool names_files_;
  RowJob& job_;
  const absl::FunctionRef<absl::Status(const io::Record&, Row&)> add_;
  std::set<std::string, std::less<>> ignored_;
  std::vector<std::string_view> parts_;
  bool has_warned_ = false;
};

}  // namespace

Outcome RunRecords(const Common& common, const MessageOptions& options, size_t columns,
                   std::string settings, RowJob& job,
                   absl::FunctionRef<absl::Status(const io::Record&, Row&)> add) {
  ASSIGN_OR_RETURN(const Layout layout, Layout::Of(options, columns));
  ASSIGN_OR_RETURN(const std::vector<std::string> paths, io::ListInputs(options.batch));
  const bool names_files = paths.size() > 1 || paths != options.batch;
  RowJob::Plan plan{paths, {"line", "id"}, layout.carried_names, std::move(settings)};
  if (names_files) plan.before.insert(plan.before.begin(), "file");
  plan.settings += absl::StrJoin(layout.columns.names, ",");
  RETURN_IF_ERROR(job.Open(common, options.job, plan));
  RecordFeeder feeder(layout, names_files, job, add);
  for (size_t i = 0; i < paths.size(); ++i) RETURN_IF_ERROR(feeder.Read(paths, i));
  if (job.items() == 0)
    return BadInput(names_files ? "each file" : io::NameOfInput(paths[0]),
                    " has a header, but no rows");
  return job.Finish();
}

}  // namespace pathseal::cli
