#include "client/cli/jobs/verify_job.h"

#include <utility>

#include "base/status.h"
#include "client/cli/guess.h"
#include "client/cli/io/blob.h"
#include "client/cli/names.h"
#include "crypto/curves/registry.h"
#include "crypto/encoding/public_key.h"

namespace pathseal::cli {
namespace {

// A guess takes a dozen lone verifications, so only a job's first failures get one.
constexpr uint64_t kMostGuesses = 1000;

absl::StatusOr<crypto::PublicKey> PointOf(const v1::PublicKey& key) {
  return crypto::ParsePublicKey(AsBytes(key.data()), key.curve());
}

std::string LabelOf(const JobKey& key) {
  if (!key.label.empty() || key.ref.has_name())
    return (key.label + key.ref.name()).substr(0, kLongestKeyName);
  const absl::StatusOr<crypto::PublicKey> point = PointOf(key.ref.public_key());
  return point.ok() ? io::ToHex(AsString(point->ComputeSki())) : "";
}

}  // namespace

bool IsSameCurve(std::string_view a, std::string_view b) {
  const absl::StatusOr<const crypto::Curve*> curve = crypto::FindCurve(a);
  return curve.ok() && curve == crypto::FindCurve(b);
}

absl::StatusOr<BoundKey> BoundKey::Of(const client::Client& client, const VerifyOptions& options) {
  BoundKey bound;
  bound.name = options.key;
  bound.curve = options.public_key.curve;
  bound.settings = bound.name + bound.curve;
  if (!options.public_key.path.empty()) {
    ASSIGN_OR_RETURN(const crypto::PublicKey point, ReadPublicKey(options.public_key));
    bound.points = {point};
    bound.ref.mutable_public_key()->set_data(crypto::EncodeSpki(point));
    bound.settings += point.ToSec1();
  } else if (!options.key.empty()) {
    bound.ref.set_name(options.key);
    // A misspelt name is one error, not one for each row. A caller may verify with a key that it
    // may not see.
    const absl::StatusOr<v1::Key> key = GetKey(client, options.key);
    if (absl::IsPermissionDenied(key.status())) return bound;
    RETURN_IF_ERROR(key.status());
    ASSIGN_OR_RETURN(bound.points, VerifyingPoints(*key));
    bound.ref.set_known_ski(key->ski());  // Its name could pass to another key during the job.
    bound.settings += IdentityOf(*key);
    // The rows that are kept may owe their verdict to a version that is retired later.
    for (const v1::KeyVersion& version : key->versions()) {
      if (version.state() == v1::VERSION_STATE_RETIRED) bound.settings += version.ski();
    }
  }
  if (bound.points.empty()) return bound;
  const std::string_view curve = bound.points[0].curve().name;
  if (!bound.curve.empty() && !IsSameCurve(bound.curve, curve))
    return BadInput("the key is on ", curve, ", not on that of --curve");
  bound.curve = curve;
  return bound;
}

VerifyJob::VerifyJob(const client::Client& client, const VerifyOptions& options,
                     v1::VerifyOptions defaults)
    : RowJob({"Verifying", "valid", "verdict", "detail",
              options.public_key.path.empty() ? "signed_by" : ""}),
      client_(client),
      defaults_(std::move(defaults)),
      names_signers_(options.public_key.path.empty()),
      stream_(client.StreamVerify()) {}

absl::Status VerifyJob::AddItem(absl::FunctionRef<absl::Status(v1::VerifyItem&)> make) {
  absl::Status status = make(*open_->request.add_items());
  if (!status.ok()) open_->request.mutable_items()->RemoveLast();
  return status;
}

absl::Status VerifyJob::SetKey(Row& row, v1::VerifyItem& item, std::string_view identity,
                               absl::FunctionRef<absl::StatusOr<JobKey>()> decode) {
  const auto [known, is_new] = keys_.try_emplace(identity);
  absl::StatusOr<SentKey>& sent = known->second;
  if (is_new) {
    absl::StatusOr<JobKey> key = decode();
    if (!key.ok()) return (sent = key.status()).status();
    sent = SentKey{static_cast<uint32_t>(open_->request.keys_size()),
                   counts_keys() ? LabelOf(*key) : ""};
    *open_->request.add_keys() = std::move(key->ref);
  }
  RETURN_IF_ERROR(sent.status());
  item.set_key_index(sent->index);
  row.key = sent->label;
  return absl::OkStatus();
}

void VerifyJob::Reject(v1::Verdict verdict, std::string cause) {
  open_->rejected.insert({position(), {verdict, std::move(cause)}});
}

absl::Status VerifyJob::Send(std::shared_ptr<Chunk> chunk) {
  if (spare_.empty()) spare_.push_back(std::make_unique<Batch>());
  std::unique_ptr<Batch> batch = std::exchange(open_, std::move(spare_.back()));
  spare_.pop_back();
  keys_.clear();
  v1::BatchVerifyRequest& request = batch->request;
  *request.mutable_options() = defaults_;
  request.set_explain(true);
  return stream_->Send(
      request, [this, chunk = std::move(chunk), batch = std::move(batch)](
                   const absl::StatusOr<v1::BatchVerifyResponse>& response) mutable {
        RETURN_IF_ERROR(response.status());
        RETURN_IF_ERROR(CheckCount(response->verdicts_size(), batch->request.items_size()));
        PrintAll(*chunk, *batch, *response);
        // Not every time, since each slot keeps the memory of the longest item that it has held.
        if (chunk->rows.size() == kBatchItems && chunk->end.size / kBatchItems % 16 != 0) {
          batch->request.Clear();
          batch->rejected.clear();
          batch->files.clear();
          spare_.push_back(std::move(batch));
        }
        return job().Reach(chunk->end);
      });
}

void VerifyJob::PrintAll(Chunk& chunk, const Batch& batch,
                         const v1::BatchVerifyResponse& response) {
  auto rejection = response.rejections().begin();
  auto other = response.other_versions().begin();
  for (size_t position = 0, item = 0; position < chunk.rows.size(); ++position) {
    Row& row = chunk.rows[position];
    v1::Verdict verdict = v1::VERDICT_ERROR;
    std::string detail = std::move(row.error);
    std::string_view signer;
    if (const auto rejected = batch.rejected.find(position); rejected != batch.rejected.end()) {
      std::tie(verdict, detail) = rejected->second;
    } else if (detail.empty()) {
      verdict = response.verdicts(item);
      if (verdict == v1::VERDICT_ERROR) detail = ErrorOf(response.errors(), item);
      if (rejection != response.rejections().end() && rejection->index() == item)
        detail = rejection++->detail() + Guess(batch, position, batch.request.items(item));
      if (other != response.other_versions().end() && other->index() == item) {
        signer = other++->ski();
      } else if (const int key = batch.request.items(item).key_index();
                 verdict == v1::VERDICT_VALID && key < response.active_skis_size()) {
        signer = response.active_skis(key);
      }
      ++item;
    }
    if (names_signers_) row.after.push_back(io::Cell::Encoded(io::ToHex(signer)));
    const std::string name = NameOf(verdict);
    Print(row, name, {name, verdict == v1::VERDICT_VALID ? io::Style::kGood : io::Style::kBad},
          detail);
  }
}

std::string VerifyJob::Guess(const Batch& batch, size_t position, const v1::VerifyItem& item) {
  if (!guesses_ || job().counts().Of("guesses", "") >= kMostGuesses) return "";
  job().counts().Add("guesses", "");
  const v1::KeyRef& ref = batch.request.keys(item.key_index());
  std::optional<crypto::PublicKey> key;
  if (ref.has_name()) {
    key = LookUpPublicKey(client_, ref.name());
  } else if (const auto point = PointOf(ref.public_key()); point.ok()) {
    key = *point;
  }
  const auto file = batch.files.find(position);
  const bool has_file = file != batch.files.end();
  Message message = has_file ? Message::InFile(file->second) : Message::InMemory(item.message());
  return !key ? ""
              : GuessCause(*key, item.signature(), item.has_options() ? item.options() : defaults_,
                           has_file || item.has_message() ? &message : nullptr, item.digest());
}

}  // namespace pathseal::cli
