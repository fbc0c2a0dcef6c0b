#include "client/cli/io/job.h"

#include <cstdio>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "base/files.h"
#include "base/status.h"

namespace pathseal::io {
namespace {

// Adds the first `limit` bytes of a regular file.
absl::Status AddContent(const std::string& path, Extent& extent, uint64_t limit = UINT64_MAX) {
  return ReadPieces(path, [&](std::string_view piece) {
    piece = piece.substr(0, limit);
    extent.AddBytes(piece);
    return (limit -= piece.size()) > 0;
  });
}

// A pipe can be read only once. Its items are compared as they come, by Job::Take.
Extent ExtentOfFiles(const std::vector<std::string>& paths) {
  Extent extent;
  for (const std::string& path : paths) {
    extent.AddBytes({path.c_str(), path.size() + 1});
    // One that cannot be read gets its error in the job.
    if (std::error_code ignored; path != "-" && std::filesystem::is_regular_file(path, ignored))
      AddContent(path, extent).IgnoreError();
  }
  return extent;
}

}  // namespace

Format FormatOfRows(const JobOptions& options, Format format) {
  if (format != Format::kTable || options.output == "-") return format;
  const std::string name = absl::AsciiStrToLower(options.output);
  const bool is_json =
      name.ends_with(".json") || name.ends_with(".jsonl") || name.ends_with(".ndjson");
  return is_json ? Format::kJson : Format::kCsv;
}

absl::StatusOr<std::unique_ptr<Job>> Job::Open(const JobOptions& options, Format format,
                                               std::vector<std::string> columns,
                                               const std::vector<std::string>& inputs,
                                               std::string_view settings) {
  std::unique_ptr<Job> job(new Job(options));
  for (const std::string_view suffix : {".gz", ".bz2", ".xz", ".zst"}) {
    if (absl::EndsWithIgnoreCase(options.output, suffix))
      return BadInput("--output is not compressed, so its name cannot end in ", suffix);
  }
  if (options.output != "-") {
    ASSIGN_OR_RETURN(job->output_, Output::Create(options.output, Secrecy::kPublic, inputs,
                                                  Output::Draft::kLasting));
    if (const std::string& draft = job->output_->draft(); !draft.empty())
      job->checkpoint_path_ = std::filesystem::path(draft).replace_extension(".resume");
  }
  if (job->can_resume()) {
    job->state_.settings.AddBytes(absl::StrCat(settings, format, options.summary, options.failures,
                                               absl::StrJoin(columns, ",")));
    job->state_.files = ExtentOfFiles(inputs);
    RETURN_IF_ERROR(job->Resume());
  } else if (options.resume) {
    return BadInput("--resume needs an --output that is a regular file");
  }
  if (job->output_ != nullptr) {
    const auto write = [own = job.get()](std::string_view bytes) {
      own->state_.written.AddBytes(bytes);
      if (own->write_error_.ok()) own->write_error_ = own->output_->Write(bytes);
    };
    job->writer_.emplace(format, std::move(columns), write, job->state_.written.size > 0);
  } else if (!options.summary) {
    job->writer_.emplace(format, std::move(columns));
  }
  return job;
}

Job::~Job() {
  if (saved_at_.size > 0 && !is_refused_) {
    Warn(absl::StrCat(Counted(saved_at_.size, "item"),
                      " of the job are done and kept; the same "
                      "command with --resume goes on from there"));
  }
}

absl::Status Job::Changed(std::string_view what) const {
  return BadInput("cannot resume ", options_.output, ": ", what,
                  "; leave out --resume to start anew");
}

// With nothing to go on from, the job starts anew. So a script may always give --resume.
absl::Status Job::Resume() {
  std::error_code error;
  const auto start_anew = [&] {
    std::remove(checkpoint_path_.c_str());
    return output_->Rewind(0);
  };
  if (!options_.resume || !std::filesystem::exists(checkpoint_path_, error)) return start_anew();
  ASSIGN_OR_RETURN(const SecretBytes bytes, ReadSecretFile(checkpoint_path_, 64 << 20));
  std::optional<Checkpoint> saved = Checkpoint::Parse(AsString(bytes));
  if (!saved) return Changed("its checkpoint is damaged, or from another release");
  if (saved->files != state_.files) return Changed("the input has changed");
  if (saved->settings != state_.settings) return Changed("the options or the key have changed");
  Extent written;
  RETURN_IF_ERROR(AddContent(output_->draft(), written, saved->written.size));
  if (written.size == 0 && saved->written.size > 0) return start_anew();  // The draft is gone.
  if (written != saved->written) return Changed("its draft has changed");
  state_ = *std::move(saved);
  resumed_at_ = saved_at_ = state_.answered;
  return output_->Rewind(written.size);
}

absl::StatusOr<bool> Job::Take(std::span<const std::string_view> parts) {
  ++taken_.size;
  if (!can_resume()) return true;
  for (const std::string_view part : parts)
    taken_.crc = absl::ExtendCrc32cByZeroes(absl::ExtendCrc32c(taken_.crc, part), 1);
  is_refused_ |= taken_.size == resumed_at_.size && taken_ != resumed_at_;
  if (is_refused_) return Changed("the input has changed");
  return taken_.size > resumed_at_.size;
}

void Job::Write(std::span<const Cell> row, bool is_failure) {
  if (writer_ && (is_failure || !options_.failures)) writer_->Write(row);
}

absl::Status Job::Reach(const Extent& answered) {
  state_.answered = answered;
  if (can_resume() && std::chrono::steady_clock::now() >= next_save_) return Save();
  return output_ == nullptr ? FlushOutput() : write_error_;
}

absl::Status Job::Flush() {
  if (writer_) writer_->Flush();
  return can_resume() ? Save() : Reach(state_.answered);
}

// The rows reach the disk before the checkpoint that counts them.
absl::Status Job::Save() {
  if (state_.answered == saved_at_) return write_error_;
  next_save_ = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  writer_->Flush();
  RETURN_IF_ERROR(write_error_);
  RETURN_IF_ERROR(output_->Keep());
  RETURN_IF_ERROR(Output::Replace(checkpoint_path_, state_.ToBytes()));
  saved_at_ = state_.answered;
  return absl::OkStatus();
}

absl::Status Job::Finish() {
  is_refused_ |= taken_.size < resumed_at_.size;
  if (is_refused_) return Changed("the input has changed");
  if (writer_) writer_->Flush();
  if (output_ == nullptr) return absl::OkStatus();
  RETURN_IF_ERROR(write_error_);
  RETURN_IF_ERROR(output_->Commit());
  if (can_resume()) std::remove(checkpoint_path_.c_str());
  saved_at_ = {};
  return absl::OkStatus();
}

}  // namespace pathseal::io
