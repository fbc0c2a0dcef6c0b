// What the jobs that sign and verify share: a row out for each item in, in order, and their counts.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "client/cli/commands.h"

namespace pathseal::cli {

struct Row {
  std::vector<io::Cell> before, after;  // Around the two cells of the answer.
  std::string key;                      // As the summary names it.
  std::string error;                    // Empty unless the item is bad.
};

// Rows that are printed together, once every request that holds some of them is answered.
struct Chunk {
  std::vector<Row> rows;
  io::Extent end;  // Of the job's items, with these.
};

class RowJob {
 public:
  struct Plan {
    std::vector<std::string> inputs;
    std::vector<std::string> before, after;  // The names of those cells.
    std::string settings;                    // All else that decides the rows.
  };

  RowJob(const RowJob&) = delete;
  virtual ~RowJob() = default;

  absl::Status Open(const Common& common, const io::JobOptions& options, const Plan& plan);

  // For each item. Unless an earlier run has answered it, `fill` makes its row and puts it into the
  // open request, or else returns its error. An error from here ends the job.
  absl::Status Add(std::span<const std::string_view> parts,
                   absl::FunctionRef<absl::Status(Row&)> fill);

  // Sets the fraction that progress shows.
  void SetFraction(size_t files_done, size_t files, std::optional<double> of_next);

  // Writes the row of every item so far.
  absl::Status Flush();
  io::Input::Pause pause() {
    return [this] { return Flush(); };
  }

  uint64_t items() const { return job_->taken().size; }
  bool counts_keys() const { return options_.summary; }

  // Prints the counts, and gives the exit status.
  Outcome Finish();

 protected:
  // The result of a bad item.
  static constexpr std::string_view kError = "error";

  struct Kind {
    std::string label;           // For progress.
    std::string_view success;    // The result of a row that has not failed.
    std::string answer, detail;  // The names of the answer's cells.
    std::string last;            // That of a cell which each row has after the others, if any.
  };
  explicit RowJob(Kind kind) : kind_(std::move(kind)) {}

  // Sends the open request, which has the items of these rows. They must be printed in their turn.
  virtual absl::Status Send(std::shared_ptr<Chunk> chunk) = 0;
  virtual absl::Status AwaitAnswers() = 0;

  // The place in its chunk of the row that is being filled.
  size_t position() const { return open_->rows.size() - 1; }

  void Print(Row& row, std::string_view result, io::Cell answer, std::string_view detail);
  io::Job& job() { return *job_; }

 private:
  absl::Status SendOpenChunk();
  void PrintSummary();

  const Kind kind_;
  io::JobOptions options_;
  bool is_json_ = false;
  std::unique_ptr<io::Job> job_;
  std::optional<io::Progress> progress_;
  std::optional<double> fraction_;
  std::shared_ptr<Chunk> open_ = std::make_shared<Chunk>();
  size_t bytes_ = 0;  // Of the open chunk's items.
  absl::Status failure_;
  std::vector<io::Cell> cells_;
};

}  // namespace pathseal::cli
