// CryptoService. A call with one item is a batch of one, whose item's error becomes its status.
#include <algorithm>
#include <deque>
#include <variant>
#include <vector>

#include "base/limits.h"
#include "base/status.h"
#include "base/version.h"
#include "server/handlers/handlers.h"

namespace pathseal::server {
namespace {

using wire::Field;

// The oneof `input`, whose digest always has the number after its message.
void ReadInput(const Field& field, uint32_t message_number, engine::Input& input) {
  if (field.Read(message_number, input.bytes)) input.kind = engine::Input::Kind::kMessage;
  if (field.Read(message_number + 1, input.bytes)) input.kind = engine::Input::Kind::kDigest;
}

void ReadSignItem(const Field& field, engine::Input& input) { ReadInput(field, 1, input); }

void ReadSignOptions(const Field& field, engine::SignOptions& options) {
  field.Read(1, options.hash);
  field.Read(2, options.encoding);
  field.Read(3, options.nonce_source);
  field.Read(4, options.low_s);
  field.Read(5, options.sm2_id);
  field.Read(6, options.sm2_id_is_empty);
}

void ReadVerifyOptions(const Field& field, engine::VerifyOptions& options) {
  field.Read(1, options.hash);
  field.Read(2, options.encoding);
  field.Read(3, options.require_low_s);
  field.Read(4, options.sm2_id);
  field.Read(5, options.sm2_id_is_empty);
}

void ReadPublicKey(const Field& field, engine::InlineKey& key) {
  field.Read(1, key.data);
  field.Read(2, key.curve);
}

void ReadKeyRef(const Field& field, engine::KeyRef& ref) {
  field.Read(3, ref.known_ski);
  auto& key = ref.key;
  if (std::string_view name; field.Read(1, name)) key = name;
  if (field.IsMessage(2)) {
    if (!std::holds_alternative<engine::InlineKey>(key)) key = engine::InlineKey{};
    field.Read(2, std::get<engine::InlineKey>(key), ReadPublicKey);
  }
}

ByteView SkiOrNone(const std::optional<crypto::Ski>& ski) {
  return ski ? ByteView(*ski) : ByteView();
}

void WriteAgreement(const engine::Agreement& agreement, wire::Writer& out) {
  out.Bytes(1, agreement.shared_secret());
  out.Bytes(2, AsBytes(agreement.ephemeral_public_key));
}

engine::NonceSource SourceOf(const engine::NoncePolicy& policy) {
  return policy.pooled ? engine::NonceSource::kPooled : engine::NonceSource::kHedged;
}

template <class Result>
absl::Status StatusOfOnlyItem(const absl::StatusOr<Result>& result) {
  return !result.ok() || result->errors.empty() ? result.status() : result->errors[0].status;
}

absl::StatusOr<engine::SignResult> Run(const Core& core, Request& request,
                                       const engine::SignRequest& batch) {
  return Counted(
      core, request,
      {.operation = Operation::kSign, .items = batch.items.size(), .key = batch.key_name},
      request.Recorded(core.engine.Sign(request.call, batch)));
}

// Empty unless the batch names a stored key. A name that no key has is anybody's invention, and
// counts as no key.
std::vector<KeyTally> TallyByKey(const Core& core, const engine::VerifyRequest& batch,
                                 std::span<const engine::Verdict> verdicts) {
  const auto name_of = [](const engine::KeyRef& ref) {
    return std::get_if<std::string_view>(&ref.key);
  };
  if (std::ranges::none_of(batch.keys, name_of)) return {};
  std::vector<KeyTally> tallies(batch.keys.size() + 1);  // The last is for indices out of range.
  for (size_t i = 0; i < verdicts.size(); ++i) {
    if (verdicts[i] == engine::Verdict::kSkipped) continue;
    const size_t result = verdicts[i] == engine::Verdict::kValid   ? 0
                          : verdicts[i] == engine::Verdict::kError ? 2
                                                                   : 1;
    ++tallies[std::min<size_t>(batch.items[i].key_index, batch.keys.size())].results[result];
  }
  for (size_t i = 0; i < batch.keys.size(); ++i) {
    const auto [ok, rejected, errors] = tallies[i].results;
    const std::string_view* name = name_of(batch.keys[i]);
    if (name != nullptr &&
        (ok + rejected > 0 || (errors > 0 && core.engine.keys().Get(*name).ok())))
      tallies[i].key = *name;
  }
  std::erase_if(tallies, [](const KeyTally& tally) { return tally.results == KeyTally().results; });
  return tallies;
}

absl::StatusOr<engine::VerifyResult> Run(const Core& core, Request& request,
                                         const engine::VerifyRequest& batch) {
  absl::StatusOr<engine::VerifyResult> result = core.engine.Verify(request.call, batch);
  RETURN_IF_ERROR(result.status());
  const std::vector<KeyTally> keys = TallyByKey(core, batch, result->verdicts);
  return Counted(core, request, {Operation::kVerify, batch.items.size()}, std::move(result), keys);
}

absl::StatusOr<engine::EcdhResult> Run(const Core& core, Request& request,
                                       const engine::EcdhRequest& batch) {
  return Counted(
      core, request,
      {.operation = Operation::kEcdh, .items = batch.peers.size(), .key = batch.key_name},
      request.Recorded(core.engine.Ecdh(request.call, batch)));
}

}  // namespace

absl::Status Sign(const Core& core, Request& request, wire::Writer& out) {
  engine::Input input;
  engine::SignRequest batch{.items = {&input, 1}};
  RETURN_IF_ERROR(request.Decode([&](const Field& field) {
    field.Read(1, batch.key_name);
    ReadInput(field, 2, input);
    field.Read(4, batch.options, ReadSignOptions);
    field.Read(5, batch.ski);
  }));

  const auto result = Run(core, request, batch);
  RETURN_IF_ERROR(StatusOfOnlyItem(result));
  out.Bytes(1, result->signatures[0].view());
  out.Bytes(2, result->ski);
  return absl::OkStatus();
}

absl::Status BatchSign(const Core& core, Request& request, wire::Writer& out) {
  std::vector<engine::Input> items;
  engine::SignRequest batch;
  RETURN_IF_ERROR(request.Decode([&](const Field& field) {
    field.Read(1, batch.key_name);
    field.Append(2, "items", items, ReadSignItem);
    field.Read(3, batch.options, ReadSignOptions);
    field.Read(4, batch.ski);
  }));
  batch.items = items;

  ASSIGN_OR_RETURN(const auto result, Run(core, request, batch));
  out.Elements(1, result.signatures, &crypto::EncodedSignature::view);
  WriteItemErrors(2, result.errors, out);
  out.Bytes(3, result.ski);
  return absl::OkStatus();
}

absl::Status Verify(const Core& core, Request& request, wire::Writer& out) {
  engine::KeyRef key;
  engine::VerifyItem item;
  engine::VerifyRequest batch{.keys = {&key, 1}, .items = {&item, 1}, .explain = true};
  RETURN_IF_ERROR(request.Decode([&](const Field& field) {
    field.Read(1, key, ReadKeyRef);
    ReadInput(field, 2, item.input);
    field.Read(4, item.signature);
    field.Read(5, batch.options, ReadVerifyOptions);
  }));

  const auto result = Run(core, request, batch);
  RETURN_IF_ERROR(StatusOfOnlyItem(result));
  out.Number(1, result->verdicts[0]);
  if (!result->all_valid) out.Text(2, result->rejections[0].detail);
  out.Number(3, result->all_valid);
  if (result->all_valid && !result->active_skis.empty())
    out.Bytes(4, result->other_versions.empty() ? *result->active_skis[0]
                                                : result->other_versions[0].ski);
  return absl::OkStatus();
}

absl::Status BatchVerify(const Core& core, Request& request, wire::Writer& out) {
  std::deque<engine::VerifyOptions> item_options;  // Items point into it while it grows.
  const auto read_item = [&](const Field& field, engine::VerifyItem& item) {
    field.Read(1, item.key_index);
    ReadInput(field, 2, item.input);
    field.Read(4, item.signature);
    if (field.IsMessage(5)) {
      if (item.options == nullptr) item.options = &item_options.emplace_back();
      field.Read(5, item_options.back(), ReadVerifyOptions);
    }
  };
  std::vector<engine::KeyRef> keys;
  std::vector<engine::VerifyItem> items;
  engine::VerifyRequest batch;
  RETURN_IF_ERROR(request.Decode([&](const Field& field) {
    field.Append(1, "keys", keys, ReadKeyRef);
    field.Append(2, "items", items, read_item);
    field.Read(3, batch.options, ReadVerifyOptions);
    field.Read(4, batch.stop_at_first_failure);
    field.Read(5, batch.explain);
  }));
  batch.keys = keys;
  batch.items = items;

  ASSIGN_OR_RETURN(const auto result, Run(core, request, batch));
  out.Reserve(items.size());
  out.Nested(1, [&] {
    for (const engine::Verdict verdict : result.verdicts) {
      out.Varint(static_cast<uint64_t>(verdict));
    }
  });
  out.Number(2, result.all_valid);
  WriteItemErrors(3, result.errors, out);
  for (const engine::Rejection& rejection : result.rejections) {
    out.Nested(4, [&] {
      out.Number(1, rejection.index);
      out.Text(2, rejection.detail);
    });
  }
  WriteItemErrors(5, result.key_errors, out);
  out.Elements(6, result.active_skis, SkiOrNone);
  for (const engine::OtherVersion& other : result.other_versions) {
    out.Nested(7, [&] {
      out.Number(1, other.index);
      out.Bytes(2, other.ski);
    });
  }
  return absl::OkStatus();
}

absl::Status Ecdh(const Core& core, Request& request, wire::Writer& out) {
  engine::InlineKey peer;
  engine::EcdhRequest batch{.peers = {&peer, 1}};
  RETURN_IF_ERROR(request.Decode([&](const Field& field) {
    field.Read(1, batch.key_name);
    field.Read(2, peer, ReadPublicKey);
    field.Read(3, batch.cofactor);
    field.Read(4, batch.ski);
  }));

  const auto result = Run(core, request, batch);
  RETURN_IF_ERROR(StatusOfOnlyItem(result));
  WriteAgreement(result->agreements[0], out);
  out.Bytes(3, SkiOrNone(result->ski));
  return absl::OkStatus();
}

absl::Status BatchEcdh(const Core& core, Request& request, wire::Writer& out) {
  std::vector<engine::InlineKey> peers;
  engine::EcdhRequest batch;
  RETURN_IF_ERROR(request.Decode([&](const Field& field) {
    field.Read(1, batch.key_name);
    field.Append(2, "peers", peers, ReadPublicKey);
    field.Read(3, batch.cofactor);
    field.Read(4, batch.ski);
  }));
  batch.peers = peers;

  ASSIGN_OR_RETURN(const auto result, Run(core, request, batch));
  for (const engine::Agreement& agreement : result.agreements) {
    out.Nested(1, [&] { WriteAgreement(agreement, out); });
  }
  WriteItemErrors(2, result.errors, out);
  out.Bytes(3, SkiOrNone(result.ski));
  return absl::OkStatus();
}

absl::Status GetServerInfo(const Core& core, Request& request, wire::Writer& out) {
  RETURN_IF_ERROR(request.Decode([](const Field&) {}));
  out.Text(1, kVersion);
  const engine::SignerStats signing = core.engine.signer().stats();
  for (const engine::NonceStats& nonces : signing.curves) {
    const crypto::Curve* curve = nonces.pool.curve;
    out.Nested(2, [&] {
      out.Text(1, curve->name);
      for (const std::string_view alias : curve->aliases) out.Text(2, alias);
      out.Number(3, curve->security_bits());
      out.Text(4, crypto::BackendName(curve->BackendUnder(core.engine.backend())));
      out.Number(5, SourceOf(nonces.policy));
    });
  }
  out.Number(3, kMaxBatchItems);
  out.Number(4, SourceOf(signing.policy));
  out.Text(5, signing.policy.explanation);
  return absl::OkStatus();
}

}  // namespace pathseal::server
