// The rows of `--batch`: their columns, and the way from many files into a job.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "base/digits.h"
#include "base/status.h"
#include "base/unicode.h"
#include "client/cli/io/blob.h"
#include "client/cli/io/records.h"
#include "client/cli/jobs/row_job.h"
#include "client/cli/names.h"

namespace pathseal::cli {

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
inline constexpr std::string_view kColumns[] = {
    "message", "message_hex", "message_base64", "digest",    "id",         "key",
    "hash",    "encoding",    "sm2_id",         "signature", "public_key", "curve"};

// Without the spaces around it; empty if absent.
inline std::string_view Value(const io::Record& record, Column column) {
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
inline absl::Status Differs(Column column, std::string_view flag) {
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
  // An empty cell is absent, but JSON can say "".
  const bool has_id = !sm2_id.empty() || record.values[kSm2Id] == "";
  if (options.sm2_id().empty() && !options.sm2_id_is_empty()) {
    options.set_sm2_id(sm2_id);
    options.set_sm2_id_is_empty(has_id && sm2_id.empty());
  }
  if (hash != 0 && hash != options.hash()) return Differs(kHash, "--hash");
  if (encoding != 0 && encoding != options.encoding()) return Differs(kEncoding, "--encoding");
  if (has_id && sm2_id != options.sm2_id()) return Differs(kSm2Id, "--sm2-id");
  return absl::OkStatus();
}

// Opens `job`, and gives it each row of the files. `add` is as RowJob::Add's `fill`. The rows have
// the first `columns` of kColumns.
Outcome RunRecords(const Common& common, const MessageOptions& options, size_t columns,
                   std::string settings, RowJob& job,
                   absl::FunctionRef<absl::Status(const io::Record&, Row&)> add);

}  // namespace pathseal::cli
