#include "client/cli/jobs/row_job.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/str_format.h"
#include "base/escape.h"
#include "base/status.h"
#include "client/cli/api.h"

namespace pathseal::cli {
namespace {

// The groups of counts. Each result is one too, which counts by key.
constexpr std::string_view kResults = "results", kCauses = "causes", kKeys = "keys";

}  // namespace

absl::Status RowJob::Open(const Common& common, const io::JobOptions& options, const Plan& plan) {
  options_ = options;
  is_json_ = common.json();
  std::vector<std::string> columns = plan.before;
  columns.insert(columns.end(), {kind_.answer, kind_.detail});
  std::vector<std::string> after = plan.after;
  if (!kind_.last.empty()) after.push_back(kind_.last);
  for (const std::string& name : after) {
    if (std::ranges::count(columns, name) > 0)
      return BadInput("the output has a column ", Quote(name), " already, so it cannot be carried");
    columns.push_back(name);
  }
  ASSIGN_OR_RETURN(job_, io::Job::Open(options, io::FormatOfRows(options, common.format),
                                       std::move(columns), plan.inputs, plan.settings));
  progress_.emplace(kind_.label, "row");
  return absl::OkStatus();
}

absl::Status RowJob::Add(std::span<const std::string_view> parts,
                         absl::FunctionRef<absl::Status(Row&)> fill) {
  RETURN_IF_ERROR(failure_);
  ASSIGN_OR_RETURN(const bool is_new, job_->Take(parts));
  if (!is_new) return absl::OkStatus();
  Row& row = open_->rows.emplace_back();
  const absl::Status status = fill(row);
  // An outage is no row's fault.
  if (absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status)) return failure_ = status;
  row.error = status.message();
  for (const std::string_view part : parts) bytes_ += part.size();
  return open_->rows.size() < kBatchItems && bytes_ < kBatchBytes ? absl::OkStatus()
                                                                  : SendOpenChunk();
}

void RowJob::SetFraction(size_t files_done, size_t files, std::optional<double> of_next) {
  fraction_ = of_next ? std::optional((files_done + *of_next) / files) : std::nullopt;
}

absl::Status RowJob::SendOpenChunk() {
  RETURN_IF_ERROR(failure_);
  if (open_->rows.empty()) return absl::OkStatus();
  open_->end = job_->taken();
  bytes_ = 0;
  progress_->Update(items(), fraction_);
  return failure_ = Send(std::exchange(open_, std::make_shared<Chunk>()));
}

absl::Status RowJob::Flush() {
  RETURN_IF_ERROR(SendOpenChunk());
  failure_ = AwaitAnswers();
  return failure_.ok() ? failure_ = job_->Flush() : failure_;
}

void RowJob::Print(Row& row, std::string_view result, io::Cell answer, std::string_view detail) {
  io::Counts& counts = job_->counts();
  counts.Add(kResults, result);
  if (options_.summary) {
    if (!detail.empty()) counts.Add(kCauses, detail);
    counts.Add(result, counts.Add(kKeys, row.key), SIZE_MAX);
  }
  const bool is_failure = result != kind_.success;
  if (!job_->has_rows()) return;
  cells_.clear();
  std::ranges::move(row.before, std::back_inserter(cells_));
  cells_.push_back(std::move(answer));
  cells_.emplace_back(detail, result == kError ? io::Style::kBad : io::Style::kPlain);
  std::ranges::move(row.after, std::back_inserter(cells_));
  job_->Write(cells_, is_failure);
}

void RowJob::PrintSummary() {
  const io::Counts& counts = job_->counts();
  const auto results = counts.Sorted(kResults);
  std::string text = io::Counted(counts.Sum(kResults), "row") + "\n";
  const auto line = [&](uint64_t count, std::string_view what) {
    absl::StrAppendFormat(&text, "%14s  %s\n", io::Grouped(count), Printable(what));
  };
  for (const auto& [result, count] : results) line(count, result);
  std::vector<io::Cell> causes, keys;
  for (const auto& [cause, count] : counts.Sorted(kCauses)) {
    if (causes.empty()) text += "Causes\n";
    causes.push_back(io::Cell::Object({{"cause", cause}, {"rows", count}}));
    line(count, cause);
  }
  for (const auto& [key, count] : counts.Sorted(kKeys)) {
    std::vector<io::Cell::Field> fields;
    std::string words(key.empty() ? "(none)" : key);
    for (const auto& [result, all] : results) {
      if (const uint64_t own = counts.Of(result, key); own > 0) {
        absl::StrAppend(&words, fields.empty() ? ": " : ", ", io::Grouped(own), " ", result);
        fields.emplace_back(result, own);
      }
    }
    if (keys.empty()) text += "Keys\n";
    keys.push_back(
        io::Cell::Object({{"key", key}, {"rows", count}, {kResults, io::Cell::Object(fields)}}));
    line(count, words);
  }
  if (!is_json_) return io::Print(text);
  io::PrintRecord(io::Format::kJson,
                  {{"rows", counts.Sum(kResults)},
                   {kResults, io::Cell::Object({results.begin(), results.end()})},
                   {kCauses, io::Cell::Array(causes)},
                   {kKeys, io::Cell::Array(keys)}});
}

Outcome RowJob::Finish() {
  RETURN_IF_ERROR(Flush());
  RETURN_IF_ERROR(job_->Finish());
  progress_.reset();
  const io::Counts& counts = job_->counts();
  const uint64_t rows = counts.Sum(kResults), good = counts.Of(kResults, kind_.success),
                 errors = counts.Of(kResults, kError), not_valid = rows - good - errors;
  if (options_.summary) {
    PrintSummary();
  } else {
    const std::string verdicts =
        kind_.success == "valid" ? io::Grouped(not_valid) + " not valid, " : "";
    io::PrintAside(absl::StrCat(io::Counted(rows, "row"), ": ", io::Grouped(good), " ",
                                kind_.success, ", ", verdicts, io::Counted(errors, "error"), "\n"));
  }
  if (errors > 0) return Exit::kError;
  return not_valid > 0 ? Exit::kNotValid : Exit::kOk;
}

}  // namespace pathseal::cli
