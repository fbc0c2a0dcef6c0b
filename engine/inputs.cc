#include "engine/inputs.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "engine/slices.h"

namespace pathseal::engine {
namespace {

using absl::InvalidArgumentError;

constexpr size_t kSetUpCostInBytes = 256;  // Of hashing one message.

absl::StatusOr<std::optional<crypto::Hash>> CheckHash(Hash hash) {
  switch (hash) {
    case Hash::kUnspecified:
      return std::nullopt;
    case Hash::kSha1:
      return crypto::Hash::kSha1;
    case Hash::kSha224:
      return crypto::Hash::kSha224;
    case Hash::kSha256:
      return crypto::Hash::kSha256;
    case Hash::kSha384:
      return crypto::Hash::kSha384;
    case Hash::kSha512:
      return crypto::Hash::kSha512;
    case Hash::kSm3:
      return crypto::Hash::kSm3;
  }
  return InvalidArgumentError(absl::StrCat("unknown hash ", hash));
}

}  // namespace

absl::StatusOr<Format> Format::From(Hash hash, Encoding encoding, ByteView sm2_id) {
  const absl::StatusOr<std::optional<crypto::Hash>> checked = CheckHash(hash);
  if (!checked.ok()) return checked.status();
  if (encoding < Encoding::kUnspecified || encoding > Encoding::kP1363) {
    return InvalidArgumentError(absl::StrCat("unknown signature encoding ", encoding));
  }
  if (!sm2_id.empty()) return InvalidArgumentError("sm2_id applies only to keys on the SM2 curve");
  return Format{*checked, encoding == Encoding::kP1363 ? crypto::SignatureEncoding::kP1363
                                                       : crypto::SignatureEncoding::kDer};
}

absl::Status CheckInput(const Input& input, crypto::Hash hash) {
  if (input.kind == Input::Kind::kMissing) {
    return InvalidArgumentError("neither a message nor a digest is given");
  }
  const size_t size = input.bytes.size();
  if (input.kind == Input::Kind::kMessage || size == DigestSize(hash)) return absl::OkStatus();
  const bool is_hex =
      size == 2 * DigestSize(hash) && std::ranges::all_of(input.bytes, absl::ascii_isxdigit);
  return InvalidArgumentError(absl::StrCat("digest has ", size, " bytes; ", HashName(hash),
                                           " needs ", DigestSize(hash),
                                           is_hex ? " (it looks like hex: decode it first)" : ""));
}

void Digests::Add(const Input& input, crypto::Hash hash, ByteView& digest) {
  digest = input.bytes;
  if (input.kind != Input::Kind::kMessage) return;
  messages_.push_back({&digest, hash});
  work_ += kSetUpCostInBytes + input.bytes.size();
}

absl::Status Digests::Compute(const Call& call, Workers& workers) {
  if (messages_.empty()) return absl::OkStatus();
  digests_.resize(messages_.size());
  const size_t slice_size = HashingSliceSize(messages_.size(), work_);
  return workers.Run(call, messages_.size(), slice_size, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      digests_[i] = ComputeDigest(messages_[i].hash, {*messages_[i].bytes});
      *messages_[i].bytes = digests_[i].view();
    }
  });
}

}  // namespace pathseal::engine
