#include "engine/selftest.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "crypto/curves/registry.h"
#include "crypto/encoding/text.h"
#include "crypto/scheme/ecdh.h"
#include "crypto/scheme/sign.h"
#include "crypto/scheme/verify.h"

namespace pathseal::engine {
namespace {

using crypto::Backend;
using crypto::PrivateKey;

constexpr size_t kFullBatch = 17;  // Two of the widest vectors, and a tail.
constexpr auto kLayouts =
    std::to_array<crypto::TableLayout>({{.window = 6, .combs = 1}, {.window = 4}});
constexpr auto kEncoding = crypto::SignatureEncoding::kP1363;

bool Signs(Backend backend, size_t count, const PrivateKey& key, ByteView digest,
           ByteView expected) {
  const std::vector<ByteView> digests(count, digest);
  std::vector<crypto::Nonce> nonces(count);
  std::vector<crypto::EncodedSignature> signatures(count);
  DeriveNonces(key, backend, crypto::Derivation::kDeterministic, crypto::Hash::kSha256, digests,
               nonces);
  SignBatch(key, backend, {.encoding = kEncoding}, digests, nonces, signatures);
  return std::ranges::all_of(signatures, [&](const crypto::EncodedSignature& signature) {
    return std::ranges::equal(signature.view(), expected);
  });
}

// Every lane must both accept the signature and reject it for another digest.
bool Verifies(Backend backend, size_t count, crypto::VerifyItem item) {
  const auto all_get = [&](crypto::Verdict expected) {
    std::vector<crypto::Verdict> verdicts(count);
    VerifyBatchVartime(backend, std::vector(count, item), verdicts);
    return verdicts == std::vector(count, expected);
  };
  if (!all_get(crypto::Verdict::kValid)) return false;
  item.digest = item.digest.subspan(1);
  return all_get(crypto::Verdict::kInvalid);
}

bool Agrees(Backend backend, size_t count, const PrivateKey& key, ByteView expected) {
  std::vector secrets(count, std::vector<uint8_t>(key.curve().field_bytes()));
  std::vector<crypto::EcdhItem> items;
  items.reserve(count);
  for (std::vector<uint8_t>& secret : secrets) items.push_back({&key, &key.public_key(), secret});
  EcdhBatch(backend, items);
  return std::ranges::all_of(secrets,
                             [&](ByteView secret) { return std::ranges::equal(secret, expected); });
}

}  // namespace

absl::Status SelfTest(Backend backend, const KnownAnswer& answer) {
  const auto failure = [&](std::string_view operation) {
    return absl::InternalError(absl::StrCat("the self-test failed: ", operation, " on ",
                                            answer.curve, " with the back end ",
                                            BackendName(backend), " gave a wrong answer"));
  };
  const crypto::Curve& curve = *crypto::FindCurve(answer.curve).value();
  const std::string signature = crypto::DecodeHex(answer.signature).value();
  const std::string secret = crypto::DecodeHex(answer.shared_secret).value();
  const crypto::Digest digest = ComputeDigest(crypto::Hash::kSha256, {AsBytes(answer.message)});
  const absl::StatusOr<PrivateKey> key =
      PrivateKey::FromBytes(curve, backend, AsBytes(crypto::DecodeHex(answer.private_key).value()));
  if (!key.ok()) return failure("loading a key");

  const crypto::PublicKey* public_key = &key->public_key();
  std::array<std::vector<uint64_t>, kLayouts.size()> tables;
  for (size_t i = 0; i < tables.size(); ++i)
    tables[i] = BuildKeyTableVartime(backend, kLayouts[i], *public_key);

  for (const size_t count : {size_t{1}, kFullBatch}) {
    if (!Signs(backend, count, *key, digest.view(), AsBytes(signature))) return failure("signing");
    crypto::VerifyItem item{public_key, {}, digest.view(), AsBytes(signature), kEncoding};
    if (!Verifies(backend, count, item)) return failure("verification");
    for (size_t i = 0; i < tables.size(); ++i) {
      item.table = {tables[i].data(), kLayouts[i]};
      if (!Verifies(backend, count, item)) return failure("verification with a table");
    }
    if (!Agrees(backend, count, *key, AsBytes(secret))) return failure("ECDH");
  }
  return absl::OkStatus();
}

}  // namespace pathseal::engine
