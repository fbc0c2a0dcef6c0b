#include "engine/inputs.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/limits.h"
#include "base/status.h"
#include "crypto/scheme/sm2.h"
#include "engine/slices.h"

namespace pathseal::engine {
namespace {

using absl::InvalidArgumentError;

constexpr size_t kSetUpCostInBytes = 256;  // Of hashing one message.
constexpr size_t kSm3Slowness = 4;         // Beside SHA-256, which has its own instructions.
constexpr size_t kMostWorkOfAWorker = size_t{8} << 20;

// In bytes of SHA-256.
size_t WorkOf(size_t bytes, bool is_sm3) {
  return (kSetUpCostInBytes + bytes) * (is_sm3 ? kSm3Slowness : 1);
}

absl::StatusOr<std::optional<crypto::Hash>> CheckHash(Hash hash) {
  switch (hash) {
    case Hash::kUnspecified:
    case Hash::kNone:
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

absl::StatusOr<Format> CheckFormat(Hash hash, Encoding encoding, bool low_s, ByteView sm2_id,
                                   bool sm2_id_is_empty) {
  ASSIGN_OR_RETURN(const std::optional<crypto::Hash> checked, CheckHash(hash));
  if (encoding < Encoding::kUnspecified || encoding > Encoding::kP1363) {
    return InvalidArgumentError(absl::StrCat("unknown signature encoding ", encoding));
  }
  RETURN_IF_ERROR(crypto::CheckSm2Id(sm2_id));
  if (sm2_id_is_empty && !sm2_id.empty())
    return InvalidArgumentError("sm2_id_is_empty is set, but there is an sm2_id");
  return Format{checked,
                encoding == Encoding::kP1363 ? crypto::SignatureEncoding::kP1363
                                             : crypto::SignatureEncoding::kDer,
                low_s, crypto::ChooseSm2Id(sm2_id, sm2_id_is_empty), hash == Hash::kNone};
}

}  // namespace

absl::StatusOr<Format> Format::From(const SignOptions& options) {
  return CheckFormat(options.hash, options.encoding, options.low_s, options.sm2_id,
                     options.sm2_id_is_empty);
}

absl::StatusOr<Format> Format::From(const VerifyOptions& options) {
  return CheckFormat(options.hash, options.encoding, options.require_low_s, options.sm2_id,
                     options.sm2_id_is_empty);
}

absl::Status Format::CheckFit(const crypto::Curve& curve) const {
  if (curve.scheme != crypto::Scheme::kSm2) return absl::OkStatus();
  if (names_no_hash) return InvalidArgumentError("SM2 takes only SM3, not a digest without a hash");
  if (HashOn(curve) != crypto::Hash::kSm3) {
    return InvalidArgumentError(absl::StrCat("SM2 takes only SM3, not ", HashName(HashOn(curve))));
  }
  if (low_s) return InvalidArgumentError("a low s is for ECDSA; an SM2 signature has only one s");
  return absl::OkStatus();
}

absl::Status CheckInput(const Input& input, const Format& format, const crypto::Curve& curve) {
  if (input.kind == Input::Kind::kMissing) {
    return InvalidArgumentError("neither a message nor a digest is given");
  }
  const size_t size = input.bytes.size();
  if (format.names_no_hash) {
    if (input.kind == Input::Kind::kDigest && size > 0 && size <= kLongestDigest)
      return absl::OkStatus();
    return BadInput("without a hash, the input must be a digest of 1 to ", kLongestDigest,
                    " bytes");
  }
  const crypto::Hash hash = format.HashOn(curve);
  if (input.kind == Input::Kind::kMessage || size == DigestSize(hash)) return absl::OkStatus();
  const bool is_hex =
      size == 2 * DigestSize(hash) && std::ranges::all_of(input.bytes, absl::ascii_isxdigit);
  return InvalidArgumentError(absl::StrCat("digest has ", size, " bytes; ", HashName(hash),
                                           " needs ", DigestSize(hash),
                                           is_hex ? " (it looks like hex: decode it first)" : ""));
}

void Digests::Add(const Input& input, const crypto::PublicKey& key, const Format& format,
                  ByteView& digest) {
  digest = input.bytes;
  if (input.kind != Input::Kind::kMessage) return;
  const bool is_sm2 = key.curve().scheme == crypto::Scheme::kSm2;
  messages_.push_back(
      {&digest, format.HashOn(key.curve()), is_sm2 ? IdentityOf(key, format.sm2_id) : nullptr});
}

const crypto::Digest* Digests::IdentityOf(const crypto::PublicKey& key, ByteView id) {
  const Signer*& signer = signer_index_[{&key, id.data(), id.size()}];
  if (signer == nullptr) {
    signer = &signers_.emplace_back(&key, id);
    identity_work_ += WorkOf(id.size(), /*is_sm3=*/true);
  }
  return &signer->identity;
}

absl::Status Digests::Compute(const Call& call, Workers& workers) {
  if (messages_.empty()) return absl::OkStatus();
  RETURN_IF_ERROR(
      workers.Run(call, signers_.size(), HashingSliceSize(signers_.size(), identity_work_),
                  [&](size_t begin, size_t end) {
                    for (size_t i = begin; i < end; ++i)
                      signers_[i].identity = Sm2Identity(*signers_[i].key, signers_[i].id);
                  }));
  digests_.resize(messages_.size());
  const auto hash = [&](size_t i) {
    const Message& message = messages_[i];
    digests_[i] = ComputeDigest(
        message.hash, {message.identity ? message.identity->view() : ByteView(), *message.bytes});
    *message.bytes = digests_[i].view();
  };
  // Messages differ in size, so slices are cut by their work. A worker cannot put one down, so the
  // longest stay on this thread, which the kernel can.
  std::vector<uint32_t> shorter, ends = {0};
  shorter.reserve(messages_.size());
  for (size_t i = 0, work = 0; i < messages_.size(); ++i) {
    const size_t own = WorkOf(messages_[i].bytes->size(), messages_[i].identity != nullptr);
    if (own > kMostWorkOfAWorker) {
      RETURN_IF_ERROR(call.Check());
      hash(i);
      continue;
    }
    if (work >= kBytesPerSlice) {
      ends.push_back(shorter.size());
      work = 0;
    }
    work += own;
    shorter.push_back(i);
  }
  ends.push_back(shorter.size());
  return workers.Run(call, ends.size() - 1, 1, [&](size_t slice, size_t) {
    for (size_t at = ends[slice]; at < ends[slice + 1]; ++at) hash(shorter[at]);
  });
}

}  // namespace pathseal::engine
