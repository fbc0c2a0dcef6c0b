// The rows of a long job: printed as they come, or saved in a file that appears at the end.
//
// Beside that file's draft lies a checkpoint. A job that resumes reads its input from the start,
// passes over the items that have their rows, and goes on from there.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/io/checkpoint.h"
#include "client/cli/io/output.h"
#include "client/cli/io/rows.h"

namespace pathseal::io {

struct JobOptions {
  std::string output = "-";
  bool resume = false;
  bool summary = false;   // It goes to standard output, in place of rows.
  bool failures = false;  // The other rows are left out.
};

// What the rows are written as. A file gets no table: it is JSON if it is named so, and else CSV.
Format FormatOfRows(const JobOptions& options, Format format);

class Job {
 public:
  // `settings` is all else that decides the rows. The rows' `format` is from FormatOfRows.
  static absl::StatusOr<std::unique_ptr<Job>> Open(const JobOptions& options, Format format,
                                                   std::vector<std::string> columns,
                                                   const std::vector<std::string>& inputs,
                                                   std::string_view settings);
  Job(const Job&) = delete;
  ~Job();

  // For each item of the input, in order, with its parts. False for one that has its row already.
  absl::StatusOr<bool> Take(std::span<const std::string_view> parts);
  const Extent& taken() const { return taken_; }

  bool has_rows() const { return writer_.has_value(); }
  void Write(std::span<const Cell> row, bool is_failure);

  // They are kept for a job that resumes.
  Counts& counts() { return state_.counts; }
  auto& pins() { return state_.pins; }

  // Says that the items which were `taken` at some time have been written and counted, and no
  // others.
  absl::Status Reach(const Extent& answered);

  // Hands on what is held, for when the input pauses. All that was taken must have been reached.
  absl::Status Flush();

  absl::Status Finish();

 private:
  explicit Job(JobOptions options) : options_(std::move(options)) {}

  bool can_resume() const { return !checkpoint_path_.empty(); }
  absl::Status Resume();
  absl::Status Save();
  absl::Status Changed(std::string_view what) const;

  const JobOptions options_;
  std::unique_ptr<Output> output_;  // Null for standard output.
  std::string checkpoint_path_;
  Checkpoint state_;
  Extent taken_;
  Extent resumed_at_, saved_at_;  // The items that were answered then.
  bool is_refused_ = false;
  absl::Status write_error_;
  std::chrono::steady_clock::time_point next_save_;
  std::optional<RowWriter> writer_;
};

}  // namespace pathseal::io
