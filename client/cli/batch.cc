// `sign --batch` and `verify --batch`: a row out for each row in, in order.
#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "base/digits.h"
#include "base/status.h"
#include "base/unicode.h"
#include "client/cli/api.h"
#include "client/cli/connect.h"
#include "client/cli/io/blob.h"
#include "client/cli/io/records.h"
#include "client/cli/names.h"
#include "crypto/curves/registry.h"
#include "crypto/encoding/private_key_signs.h"
#include "crypto/encoding/public_key.h"

namespace pathseal::cli {
namespace {

enum Column {
  kMessage,
  kMessageHex,
  kMessageBase64,
  kDigest,  // A row has one of these four.
  kId,
  kKey,
  kHash,
  kEncoding,
  kSm2Id,
  kSignature,
  kPublicKey,
  kCurve,  // For verification only.
};
constexpr std::string_view kColumns[] = {"message", "message_hex", "message_base64", "digest",
                                         "id",      "key",         "hash",           "encoding",
                                         "sm2_id",  "signature",   "public_key",     "curve"};

// Without the spaces around it; empty if absent.
std::string_view Value(const io::Record& record, Column column) {
  return record.values[column] ? absl::StripAsciiWhitespace(*record.values[column]) : "";
}

template <class Item>
absl::Status SetInput(const io::Record& record, Item& item) {
  const auto inputs = std::span(record.values).first(kId);
  const auto given = [](const auto& value) { return value.has_value(); };
  if (const auto count = std::ranges::count_if(inputs, given); count != 1) {
    return BadInput("the row has ", count == 0 ? "none" : "more than one", " of ",
                    absl::StrJoin(std::span(kColumns).first(kId), ", "));
  }
  if (inputs[kDigest]) {
    ASSIGN_OR_RETURN(*item.mutable_digest(), At("digest", io::DecodeDigest(*inputs[kDigest])));
    return absl::OkStatus();
  }
  if (inputs[kMessage]) {
    // Another encoding would mean other bytes, and so a wrong verdict or signature.
    if (!IsUtf8(*inputs[kMessage])) {
      return BadInput("message is not UTF-8; save the file as UTF-8, or use message_hex");
    }
    item.set_message(*inputs[kMessage]);
    return absl::OkStatus();
  }
  std::optional<std::string> bytes =
      inputs[kMessageHex] ? DecodeHex(*inputs[kMessageHex]) : DecodeBase64(*inputs[kMessageBase64]);
  if (!bytes) {
    return BadInput(inputs[kMessageHex] ? "message_hex is not hex"
                                        : "message_base64 is not base64");
  }
  item.set_message(*std::move(bytes));
  return absl::OkStatus();
}

// Rows may come from anyone. If one could overrule the command line, it could pick its own judge.
absl::Status Differs(Column column, std::string_view flag) {
  return BadInput("the row's ", kColumns[column], " differs from ", flag,
                  ", which binds every row");
}

// The row's own hash, encoding and SM2 ID fill in what the command line leaves open.
template <class Options>
absl::Status Complete(const io::Record& record, Options& options) {
  ASSIGN_OR_RETURN(const auto hash, Parse<v1::Hash>("hash", Value(record, kHash)));
  ASSIGN_OR_RETURN(const auto encoding,
                   Parse<v1::SignatureEncoding>("encoding", Value(record, kEncoding)));
  const std::string_view sm2_id = Value(record, kSm2Id);
  if (!IsUtf8(sm2_id)) return BadInput("sm2_id is not UTF-8; save the file as UTF-8");
  if (options.hash() == 0) options.set_hash(hash);
  if (options.encoding() == 0) options.set_encoding(encoding);
  if (options.sm2_id().empty()) options.set_sm2_id(sm2_id);
  if (hash != 0 && hash != options.hash()) return Differs(kHash, "--hash");
  if (encoding != 0 && encoding != options.encoding()) return Differs(kEncoding, "--encoding");
  if (!sm2_id.empty() && sm2_id != options.sm2_id()) return Differs(kSm2Id, "--sm2-id");
  return absl::OkStatus();
}

absl::Status CheckIsName(std::string_view key) {
  if (!crypto::HoldsPrivateKey(AsBytes(key))) return absl::OkStatus();
  return BadInput("key holds a private key, where the name of a stored one belongs");
}

struct Row {
  uint64_t line;
  std::string id;
  std::string error;  // Empty unless the row is bad.
  std::string signature;
  v1::Verdict verdict = v1::VERDICT_ERROR;
};

// Rows that are printed together, once every request that holds some of them is answered.
using Chunk = std::shared_ptr<std::vector<Row>>;

// Feeds `job` a chunk at a time: Add for each row that could be read, and then Send.
absl::Status RunJob(const std::string& path, size_t columns, const std::string& label, auto& job) {
  ASSIGN_OR_RETURN(io::Input input, io::Input::Open(path));
  io::RecordReader reader(std::move(input), std::span(kColumns).first(columns), kId,
                          columns > kSignature ? std::optional<size_t>(kSignature) : std::nullopt);
  const std::string& name = reader.input().name();
  RETURN_IF_ERROR(At(name, reader.Start()));
  io::Progress progress(label, "row");
  io::Record record;
  uint64_t total = 0;
  bool may_warn = reader.is_csv();  // There, spaces may be meant as padding.
  for (bool more = true; more;) {
    const auto chunk = std::make_shared<std::vector<Row>>();
    size_t bytes = 0;
    while (chunk->size() < kBatchItems && bytes < kBatchBytes && (more = reader.Next(record))) {
      if (may_warn && record.values[kMessage] &&
          *record.values[kMessage] != Value(record, kMessage)) {
        may_warn = false;
        io::Warn(absl::StrCat(name, ", line ", record.line,
                              ": the spaces around a message count as part of it"));
      }
      if (record.status.ok()) record.status = job.Add(record, chunk->size());
      chunk->push_back(
          {record.line, std::string(Value(record, kId)), std::string(record.status.message())});
      for (const auto& value : record.values) bytes += value ? value->size() : 0;
    }
    RETURN_IF_ERROR(job.Send(chunk));
    progress.Update(total += chunk->size(), reader.input().fraction());
  }
  if (total == 0) return BadInput(name, " has a header, but no rows");
  return job.Flush();
}

class SignJob {
 public:
  SignJob(const client::Client& client, io::Format format, const SignOptions& options,
          v1::SignOptions defaults)
      : client_(client),
        options_(options),
        defaults_(std::move(defaults)),
        rows_(format, {"line", "id", "signature", "error"}),
        stream_(client.StreamSign()) {}

  // All rows that name a key are signed by the one that had the name first.
  const absl::StatusOr<std::string>& Pin(const std::string& name) {
    const auto [pin, is_new] = pins_.try_emplace(name);
    if (!is_new) return pin->second;
    if (const absl::Status status = CheckIsName(name); !status.ok()) {
      unknown_.push_back(name);
      return pin->second = status;
    }
    const absl::StatusOr<v1::Key> key = GetKey(client_, name);
    if (!key.ok()) unknown_.push_back(name);
    return pin->second = key.ok() ? absl::StatusOr<std::string>(key->ski()) : key.status();
  }

  absl::Status Add(const io::Record& record, size_t position) {
    std::string key(Value(record, kKey).empty() ? options_.key : Value(record, kKey));
    if (key.empty()) return BadInput("the row names no key, and --key is not given");
    if (!options_.key.empty() && key != options_.key) return Differs(kKey, "--key");
    if (!IsUtf8(key)) return BadInput("key is not UTF-8");
    v1::SignOptions options = defaults_;
    v1::SignItem item;
    RETURN_IF_ERROR(Complete(record, options));
    RETURN_IF_ERROR(SetInput(record, item));
    const absl::StatusOr<std::string>& ski = Pin(key);
    RETURN_IF_ERROR(ski.status());
    Group& group = groups_[{key, options.hash(), options.encoding(), options.sm2_id()}];
    if (group.positions.empty()) {
      group.request.set_key_name(std::move(key));
      group.request.set_ski(*ski);
      *group.request.mutable_options() = std::move(options);
    }
    *group.request.add_items() = std::move(item);
    group.positions.push_back(position);
    return absl::OkStatus();
  }

  absl::Status Send(const Chunk& chunk) {
    // Names that are no key's are forgotten, since a file may hold any number of them.
    for (const std::string& name : std::exchange(unknown_, {})) {
      if (const absl::Status& error = pins_.at(name).status(); absl::IsUnavailable(error))
        return error;
      pins_.erase(name);
    }
    if (groups_.empty()) {
      RETURN_IF_ERROR(stream_->Flush());
      return Print(*chunk);
    }
    for (size_t left = groups_.size(); auto& [name, group] : groups_) {
      auto done = [this, chunk, positions = std::move(group.positions),
                   is_last = --left == 0](const absl::StatusOr<v1::BatchSignResponse>& response) {
        if (response.ok())
          RETURN_IF_ERROR(CheckCount(response->signatures_size(), positions.size()));
        for (size_t i = 0; i < positions.size(); ++i) {
          Row& row = (*chunk)[positions[i]];
          if (response.ok()) row.signature = io::ToText(options_.form, response->signatures(i));
          if (!row.signature.empty()) continue;
          row.error = response.ok() ? ErrorOf(response->errors(), i) : response.status().message();
        }
        return is_last ? Print(*chunk) : absl::OkStatus();
      };
      RETURN_IF_ERROR(stream_->Send(group.request, std::move(done)));
    }
    groups_.clear();
    return absl::OkStatus();
  }

  absl::Status Flush() { return stream_->Flush(); }

  Exit Finish() {
    rows_.Flush();
    io::PrintAside(absl::StrCat(io::Counted(signed_ + failed_, "row"), ": ", io::Grouped(signed_),
                                " signed, ", io::Counted(failed_, "error"), "\n"));
    return failed_ == 0 ? Exit::kOk : Exit::kError;
  }

 private:
  // A request has one key and one set of options, so a chunk may take several.
  struct Group {
    v1::BatchSignRequest request;
    std::vector<size_t> positions;
  };

  absl::Status Print(std::vector<Row>& chunk) {
    for (Row& row : chunk) {
      ++(row.signature.empty() ? failed_ : signed_);
      rows_.Write({row.line,
                   std::move(row.id),
                   io::Cell::Encoded(std::move(row.signature)),
                   {row.error, io::Style::kBad}});
    }
    return io::FlushOutput();
  }

  const client::Client& client_;
  const SignOptions& options_;
  const v1::SignOptions defaults_;
  absl::flat_hash_map<std::string, absl::StatusOr<std::string>> pins_;  // SKIs, by name.
  std::vector<std::string> unknown_;  // The names among them that have none.
  std::map<std::tuple<std::string, int, int, std::string>, Group> groups_;
  io::RowWriter rows_;
  uint64_t signed_ = 0, failed_ = 0;
  std::unique_ptr<client::SignStream> stream_;
};

// What the command line says of the key.
struct BoundKey {
  v1::KeyRef ref;  // Not set if it names none.
  std::optional<crypto::PublicKey>
      point;  // Empty too for a stored key that the caller may not see.
  std::string name, curve;
};

bool IsSameCurve(std::string_view a, std::string_view b) {
  const absl::StatusOr<const crypto::Curve*> curve = crypto::FindCurve(a);
  return curve.ok() && curve == crypto::FindCurve(b);
}

class VerifyJob {
 public:
  VerifyJob(const client::Client& client, io::Format format, BoundKey bound,
            v1::VerifyOptions defaults)
      : client_(client),
        bound_(std::move(bound)),
        rows_(format, {"line", "id", "verdict", "detail"}),
        stream_(client.StreamVerify()) {
    *request_.mutable_options() = std::move(defaults);
  }

  absl::Status Add(const io::Record& record, size_t) {
    // The request keeps cleared items, and their memory, for the next chunk.
    absl::Status status = Fill(record, *request_.add_items());
    if (!status.ok()) request_.mutable_items()->RemoveLast();
    return status;
  }

  absl::Status Send(const Chunk& chunk) {
    auto done = [this, chunk, items = request_.items_size()](
                    const absl::StatusOr<v1::BatchVerifyResponse>& response) {
      RETURN_IF_ERROR(response.status());
      RETURN_IF_ERROR(CheckCount(response->verdicts_size(), items));
      for (int i = 0; Row& row : *chunk) {
        if (row.error.empty()) {
          row.verdict = response->verdicts(i);
          if (row.verdict == v1::VERDICT_ERROR) row.error = ErrorOf(response->errors(), i);
          ++i;
        }
        Print(row);
      }
      return io::FlushOutput();
    };
    RETURN_IF_ERROR(stream_->Send(request_, std::move(done)));
    request_.clear_items();
    request_.clear_keys();
    key_indices_.clear();
    return absl::OkStatus();
  }

  absl::Status Flush() { return stream_->Flush(); }

  Exit Finish() {
    rows_.Flush();
    io::PrintAside(absl::StrCat(io::Counted(valid_ + not_valid_ + failed_, "row"), ": ",
                                io::Grouped(valid_), " valid, ", io::Grouped(not_valid_),
                                " not valid, ", io::Counted(failed_, "error"), "\n"));
    if (failed_ > 0) return Exit::kError;
    return not_valid_ > 0 ? Exit::kNotValid : Exit::kOk;
  }

 private:
  absl::Status Fill(const io::Record& record, v1::VerifyItem& item) {
    RETURN_IF_ERROR(SetInput(record, item));
    if (Value(record, kSignature).empty()) return BadInput("the row has no signature");
    // Items are reused, so a long one would keep its memory.
    if (Value(record, kSignature).size() > 4096) return BadInput("signature is far too long");
    ASSIGN_OR_RETURN(*item.mutable_signature(),
                     At("signature", DecodeHexOrBase64(Value(record, kSignature))));
    if (record.values[kHash] || record.values[kEncoding] || record.values[kSm2Id]) {
      *item.mutable_options() = request_.options();
      RETURN_IF_ERROR(Complete(record, *item.mutable_options()));
    }
    // Each key is decoded and sent once for a chunk.
    std::string identity =
        absl::StrCat(Value(record, kKey).size(), ":", Value(record, kCurve).size(), ":",
                     Value(record, kKey), Value(record, kCurve), Value(record, kPublicKey));
    auto known = key_indices_.find(identity);
    if (known == key_indices_.end()) {
      ASSIGN_OR_RETURN(v1::KeyRef key, KeyOf(record));
      known = key_indices_.emplace(std::move(identity), request_.keys_size()).first;
      *request_.add_keys() = std::move(key);
    }
    item.set_key_index(known->second);
    return absl::OkStatus();
  }

  absl::StatusOr<v1::KeyRef> KeyOf(const io::Record& record) const {
    const std::string_view name = Value(record, kKey), text = Value(record, kPublicKey);
    std::string_view curve = Value(record, kCurve);
    if (!name.empty() && !text.empty()) return BadInput("the row has both key and public_key");
    if (!IsUtf8(name) || !IsUtf8(curve)) return BadInput("key or curve is not UTF-8");
    io::KeyData data;
    if (!text.empty()) {
      ASSIGN_OR_RETURN(data, At("public_key", io::DecodeKey(AsBytes(text))));
    }
    if (!data.curve.empty()) curve = data.curve;
    if (curve.empty()) {
      curve = bound_.curve;
    } else if (!bound_.curve.empty() && !IsSameCurve(curve, bound_.curve)) {
      return Differs(kCurve, "the command line's");
    }
    if (bound_.ref.key_case() != v1::KeyRef::KEY_NOT_SET) {
      RETURN_IF_ERROR(CheckIsBoundKey(name, data.bytes, curve));
      return bound_.ref;
    }
    v1::KeyRef key;
    if (!name.empty()) {
      RETURN_IF_ERROR(CheckIsName(name));
      if (!bound_.curve.empty()) {
        ASSIGN_OR_RETURN(const v1::Key stored, GetKey(client_, std::string(name)));
        if (!IsSameCurve(stored.curve(), bound_.curve)) return Differs(kKey, "--curve");
      }
      key.set_name(name);
    } else if (text.empty()) {
      return BadInput("the row has no key or public_key, and the command line gives none");
    } else if (crypto::HoldsPrivateKey(data.bytes)) {  // Which must go nowhere.
      ASSIGN_OR_RETURN(const auto point, crypto::ParsePublicKey(data.bytes, curve));
      key.mutable_public_key()->set_data(crypto::EncodeSpki(point));
    } else {
      key.mutable_public_key()->set_data(AsString(data.bytes));
      key.mutable_public_key()->set_curve(curve);
    }
    return key;
  }

  // A row may repeat the command line's key, in any form.
  absl::Status CheckIsBoundKey(std::string_view name, ByteView data, std::string_view curve) const {
    const std::string_view flag = bound_.name.empty() ? "--public-key" : "--key";
    if (!name.empty() && name != bound_.name) return Differs(kKey, flag);
    if (data.empty()) return absl::OkStatus();
    if (!bound_.point) {
      return BadInput("the row has a public_key, and --key cannot be looked up to compare them");
    }
    const absl::StatusOr<crypto::PublicKey> point = crypto::ParsePublicKey(data, curve);
    return point.ok() && *point == bound_.point ? absl::OkStatus() : Differs(kPublicKey, flag);
  }

  void Print(const Row& row) {
    const bool valid = row.verdict == v1::VERDICT_VALID;
    ++(valid ? valid_ : row.verdict == v1::VERDICT_ERROR ? failed_ : not_valid_);
    std::string_view detail = row.error;
    if (row.verdict == v1::VERDICT_MALFORMED_SIGNATURE) {
      detail = "not in the encoding asked for, or out of range (a JWT's encoding is p1363)";
    }
    rows_.Write({row.line,
                 row.id,
                 {NameOf(row.verdict), valid ? io::Style::kGood : io::Style::kBad},
                 detail});
  }

  const client::Client& client_;
  const BoundKey bound_;
  v1::BatchVerifyRequest request_;
  absl::flat_hash_map<std::string, uint32_t> key_indices_;
  io::RowWriter rows_;
  uint64_t valid_ = 0, not_valid_ = 0, failed_ = 0;
  std::unique_ptr<client::VerifyStream> stream_;
};

absl::StatusOr<BoundKey> BindKey(const client::Client& client, const VerifyOptions& options) {
  BoundKey bound{.name = options.key, .curve = options.public_key.curve};
  if (!options.public_key.path.empty()) {
    ASSIGN_OR_RETURN(bound.point, ReadPublicKey(options.public_key));
  } else if (!options.key.empty()) {
    bound.ref.set_name(options.key);
    // A misspelt name is one error, not one for each row. A caller may verify with a key that it
    // may not see.
    const absl::StatusOr<v1::Key> key = GetKey(client, options.key);
    if (absl::IsPermissionDenied(key.status())) return bound;
    RETURN_IF_ERROR(key.status());
    ASSIGN_OR_RETURN(bound.point, crypto::ParseSpki(AsBytes(key->public_key())));
  }
  if (!bound.point) return bound;
  if (!bound.curve.empty() && !IsSameCurve(bound.curve, bound.point->curve().name)) {
    return BadInput("the key is on ", bound.point->curve().name, ", not on that of --curve");
  }
  bound.curve = bound.point->curve().name;
  // The key itself, since its name could pass to another during the job.
  bound.ref.mutable_public_key()->set_data(crypto::EncodeSpki(*bound.point));
  return bound;
}

}  // namespace

Outcome SignBatch(const Common& common, const SignOptions& options) {
  if (options.form == "binary") return BadInput("--form cannot be binary with --batch");
  ASSIGN_OR_RETURN(v1::SignOptions defaults, ToWire(options));
  ASSIGN_OR_RETURN(const auto client, Connect(common));
  SignJob job(client, common.format, options, std::move(defaults));
  if (!options.key.empty()) RETURN_IF_ERROR(job.Pin(options.key).status());
  RETURN_IF_ERROR(RunJob(*options.batch, kSignature, "Signing", job));
  return job.Finish();
}

Outcome VerifyBatch(const Common& common, const VerifyOptions& options) {
  ASSIGN_OR_RETURN(v1::VerifyOptions defaults, ToWire(options));
  ASSIGN_OR_RETURN(const auto client, Connect(common));
  ASSIGN_OR_RETURN(BoundKey bound, BindKey(client, options));
  VerifyJob job(client, common.format, std::move(bound), std::move(defaults));
  RETURN_IF_ERROR(RunJob(*options.batch, std::size(kColumns), "Verifying", job));
  return job.Finish();
}

}  // namespace pathseal::cli
