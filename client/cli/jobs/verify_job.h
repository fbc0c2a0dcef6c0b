// A job that verifies, whatever its items are read from.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "client/cli/api.h"
#include "client/cli/jobs/row_job.h"

namespace pathseal::cli {

// A key that items name.
struct JobKey {
  v1::KeyRef ref;
  std::string label;  // For the summary. If it is empty, the key's name or SKI serves.
};

// What the command line says of the key.
struct BoundKey : JobKey {
  static absl::StatusOr<BoundKey> Of(const client::Client& client, const VerifyOptions& options);

  bool is_given() const { return ref.key_case() != v1::KeyRef::KEY_NOT_SET; }

  // Of a stored key, its VerifyingPoints; none if the caller may not see it.
  std::vector<crypto::PublicKey> points;
  std::string name, curve;
  std::string settings;  // What a job that goes on must have in common with its start.
};

bool IsSameCurve(std::string_view a, std::string_view b);

class VerifyJob final : public RowJob {
 public:
  VerifyJob(const client::Client& client, const VerifyOptions& options, v1::VerifyOptions defaults);

  const v1::VerifyOptions& defaults() const { return defaults_; }

  // Inside a `fill`: adds the row's item, unless `make` fails.
  absl::Status AddItem(absl::FunctionRef<absl::Status(v1::VerifyItem&)> make);

  // Inside `make`: gives the item its key. Each `identity` is decoded and sent once for a chunk.
  absl::Status SetKey(Row& row, v1::VerifyItem& item, std::string_view identity,
                      absl::FunctionRef<absl::StatusOr<JobKey>()> decode);

  // Inside a `fill`, in place of an item: the row is not valid, and the server is not asked.
  void Reject(v1::Verdict verdict, std::string cause);

  // Inside `make`: the file that the item's digest is of, for a guess at why it fails.
  void SetFile(std::string path) { open_->files.insert({position(), std::move(path)}); }

  // For items in which a slip of the user's cannot be the cause.
  void NeverGuess() { guesses_ = false; }

 private:
  // A chunk's request. It is used again, so that its items keep their memory.
  struct Batch {
    v1::BatchVerifyRequest request;
    // By the row's position.
    absl::flat_hash_map<size_t, std::pair<v1::Verdict, std::string>> rejected;
    absl::flat_hash_map<size_t, std::string> files;
  };
  struct SentKey {
    uint32_t index;
    std::string label;
  };

  absl::Status Send(std::shared_ptr<Chunk> chunk) override;
  absl::Status AwaitAnswers() override { return stream_->Flush(); }
  void PrintAll(Chunk& chunk, const Batch& batch, const v1::BatchVerifyResponse& response);
  std::string Guess(const Batch& batch, size_t position, const v1::VerifyItem& item);

  const client::Client& client_;
  const v1::VerifyOptions defaults_;
  const bool names_signers_;  // Its keys may be stored ones, which have versions.
  bool guesses_ = true;
  std::unique_ptr<Batch> open_ = std::make_unique<Batch>();
  std::vector<std::unique_ptr<Batch>> spare_;
  absl::flat_hash_map<std::string, absl::StatusOr<SentKey>> keys_;  // Of the open chunk.
  std::unique_ptr<client::VerifyStream> stream_;
};

}  // namespace pathseal::cli
