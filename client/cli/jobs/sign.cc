// `sign --batch`.
#include <map>
#include <tuple>

#include "client/cli/api.h"
#include "client/cli/connect.h"
#include "client/cli/io/key_forms.h"
#include "client/cli/jobs/records.h"

namespace pathseal::cli {
namespace {

class SignJob final : public RowJob {
 public:
  SignJob(const client::Client& client, const SignOptions& options, v1::SignOptions defaults,
          std::string ski)
      : RowJob({"Signing", "signed", "signature", "error"}),
        client_(client),
        options_(options),
        defaults_(std::move(defaults)),
        ski_(std::move(ski)),
        stream_(client.StreamSign()) {}

  absl::Status Fill(const io::Record& record, Row& row) {
    std::string key(Value(record, kKey).empty() ? options_.key : Value(record, kKey));
    if (key.empty()) return BadInput("the row names no key, and --key is not given");
    if (!options_.key.empty() && key != options_.key) return Differs(kKey, "--key");
    if (!IsUtf8(key)) return BadInput("key is not UTF-8");
    v1::SignOptions options = defaults_;
    v1::SignItem item;
    RETURN_IF_ERROR(Complete(record, options));
    RETURN_IF_ERROR(SetInput(record, item));
    ASSIGN_OR_RETURN(const std::string_view ski, Pin(key));
    if (counts_keys()) row.key = key;
    Group& group = groups_[{key, options.hash(), options.encoding(), options.sm2_id(),
                            options.sm2_id_is_empty()}];
    if (group.positions.empty()) {
      group.request.set_key_name(std::move(key));
      group.request.set_ski(ski);
      *group.request.mutable_options() = std::move(options);
    }
    *group.request.add_items() = std::move(item);
    group.positions.push_back(position());
    return absl::OkStatus();
  }

 private:
  // A request has one key and one set of options, so a chunk may take several.
  struct Group {
    v1::BatchSignRequest request;
    std::vector<size_t> positions;
  };

  // All rows that name a key are signed by the version that was active first. Gives its SKI.
  absl::StatusOr<std::string_view> Pin(const std::string& name) {
    if (const auto pin = job().pins().find(name); pin != job().pins().end()) return pin->second;
    if (!ski_.empty()) return job().pins()[name] = ski_;
    if (const auto known = unknown_.find(name); known != unknown_.end()) return known->second;
    RETURN_IF_ERROR(io::CheckIsName(name));
    const absl::StatusOr<v1::Key> key = GetKey(client_, name);
    if (!key.ok()) return unknown_[name] = key.status();
    return job().pins()[name] = key->ski();
  }

  absl::Status Send(std::shared_ptr<Chunk> chunk) override {
    unknown_.clear();  // A file may hold any number of such names.
    const auto signatures = std::make_shared<std::vector<std::string>>(chunk->rows.size());
    if (groups_.empty()) {
      RETURN_IF_ERROR(stream_->Flush());
      return PrintAll(*chunk, *signatures);
    }
    for (size_t left = groups_.size(); auto& [name, group] : groups_) {
      auto done = [this, chunk, signatures, positions = std::move(group.positions),
                   is_last = --left == 0](const absl::StatusOr<v1::BatchSignResponse>& response) {
        if (absl::IsUnavailable(response.status())) return response.status();  // No row's fault.
        if (response.ok())
          RETURN_IF_ERROR(CheckCount(response->signatures_size(), positions.size()));
        for (size_t i = 0; i < positions.size(); ++i) {
          std::string& signature = (*signatures)[positions[i]];
          if (response.ok()) signature = io::ToText(options_.form, response->signatures(i));
          if (!signature.empty()) continue;
          chunk->rows[positions[i]].error =
              response.ok() ? ErrorOf(response->errors(), i) : response.status().message();
        }
        return is_last ? PrintAll(*chunk, *signatures) : absl::OkStatus();
      };
      RETURN_IF_ERROR(stream_->Send(group.request, std::move(done)));
    }
    groups_.clear();
    return absl::OkStatus();
  }

  absl::Status AwaitAnswers() override { return stream_->Flush(); }

  absl::Status PrintAll(Chunk& chunk, std::vector<std::string>& signatures) {
    for (size_t i = 0; Row& row : chunk.rows) {
      const std::string_view result = signatures[i].empty() ? kError : "signed";
      Print(row, result, io::Cell::Encoded(std::move(signatures[i++])), row.error);
    }
    return job().Reach(chunk.end);
  }

  const client::Client& client_;
  const SignOptions& options_;
  const v1::SignOptions defaults_;
  const std::string ski_;                        // Of --key.
  std::map<std::string, absl::Status> unknown_;  // The open chunk's names that are no key's.
  std::map<std::tuple<std::string, int, int, std::string, bool>, Group> groups_;
  std::unique_ptr<client::SignStream> stream_;
};

}  // namespace

Outcome SignBatch(const Common& common, const SignOptions& options) {
  if (options.form == "binary") return BadInput("--form cannot be binary with --batch");
  ASSIGN_OR_RETURN(const v1::SignOptions defaults, ToWire(options));
  ASSIGN_OR_RETURN(const auto client, Connect(common));
  ASSIGN_OR_RETURN(const v1::Key key,
                   options.key.empty() ? v1::Key() : GetKey(client, options.key));
  ASSIGN_OR_RETURN(const std::string ski, PinnedSki(key, options.ski));
  SignJob job(client, options, defaults, ski);
  return RunRecords(
      common, options, kSignature,
      absl::StrCat(defaults.SerializeAsString(), options.form, key.name(),
                   options.key.empty() ? "" : IdentityOf(key), options.ski.empty() ? "" : ski),
      job, [&](const io::Record& record, Row& row) { return job.Fill(record, row); });
}

}  // namespace pathseal::cli
