#include "engine/selftest.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "crypto/curves/registry.h"
#include "crypto/scheme/ecdh.h"
#include "crypto/scheme/sign.h"
#include "crypto/scheme/verify.h"

namespace pathseal::engine {
namespace {

using crypto::Backend;
using crypto::PrivateKey;

constexpr size_t kFullBatch = 17;  // Two of the widest vectors, and a tail.
constexpr auto kLayouts =
    std::to_array<crypto::TableLayout>({{.window = 4, .combs = 4}, {.window = 4}});
constexpr auto kEncoding = crypto::SignatureEncoding::kP1363;

// What every lane gave; empty if they differ.
template <class Results, class View>
std::string Unanimous(const Results& results, View view) {
  const std::string first(AsString(std::invoke(view, results.front())));
  const auto agrees = [&](const auto& each) { return AsString(std::invoke(view, each)) == first; };
  return std::ranges::all_of(results, agrees) ? first : "";
}

std::string Signature(Backend backend, size_t count, const PrivateKey& key, ByteView digest) {
  const std::vector<ByteView> digests(count, digest);
  std::vector<crypto::Nonce> nonces(count);
  std::vector<crypto::EncodedSignature> signatures(count);
  MakeDeterministicNonces(key, backend, crypto::Hash::kSha256, digests, nonces);
  SignBatch(key, backend, {.encoding = kEncoding}, digests, nonces, signatures);
  return Unanimous(signatures, &crypto::EncodedSignature::view);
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

std::string SharedSecret(Backend backend, size_t count, const PrivateKey& key) {
  std::vector secrets(count, std::vector<uint8_t>(key.curve().field_bytes()));
  std::vector<crypto::EcdhItem> items;
  items.reserve(count);
  for (std::vector<uint8_t>& secret : secrets) items.push_back({&key, &key.public_key(), secret});
  EcdhBatch(backend, items);
  return Unanimous(secrets, [](ByteView secret) { return secret; });
}

}  // namespace

absl::Status SelfTest(Backend backend, const crypto::Curve& curve, uint64_t answer) {
  const auto failure = [&](std::string_view operation) {
    return absl::InternalError(absl::StrCat("the self-test failed: ", operation, " on ", curve.name,
                                            " with the back end ", BackendName(backend),
                                            " gave a wrong answer"));
  };
  const crypto::Digest digest = ComputeDigest(crypto::Hash::kSha256, {AsBytes(kSelfTestText)});
  const crypto::Digest scalar = ComputeDigest(crypto::Hash::kSha512, {AsBytes(kSelfTestText)});
  const absl::StatusOr<PrivateKey> key = PrivateKey::FromBytes(
      curve, backend, scalar.view().first(std::min(scalar.size, (curve.order_bits - 1) / 8)));
  if (!key.ok()) return failure("loading a key");

  const crypto::PublicKey* public_key = &key->public_key();
  std::array<std::vector<uint64_t>, kLayouts.size()> tables;
  for (size_t i = 0; i < tables.size(); ++i)
    tables[i] = BuildKeyTableVartime(backend, kLayouts[i], *public_key);

  for (const size_t count : {size_t{1}, kFullBatch}) {
    const std::string signature = Signature(backend, count, *key, digest.view());
    const crypto::Digest both = ComputeDigest(
        crypto::Hash::kSha256, {AsBytes(signature), AsBytes(SharedSecret(backend, count, *key))});
    if (crypto::FromBigEndian(both.view().first(8))[0] != answer) return failure("signing or ECDH");
    crypto::VerifyItem item{public_key, {}, digest.view(), AsBytes(signature), kEncoding};
    if (!Verifies(backend, count, item)) return failure("verification");
    for (size_t i = 0; i < tables.size(); ++i) {
      item.table = {tables[i].data(), kLayouts[i]};
      if (!Verifies(backend, count, item)) return failure("verification with a table");
    }
  }
  return absl::OkStatus();
}

SelfTests::SelfTests(Backend backend) : backend_(backend), results_(crypto::AllCurves().size()) {}

absl::Status SelfTests::Check(const crypto::Curve& curve) {
  const auto curves = crypto::AllCurves();
  Result& result = results_.at(std::ranges::find(curves, &curve) - curves.begin());
  std::call_once(result.known, [&] {
    result.status = SelfTest(backend_, curve, KnownAnswerFor(curve));
    LOG(LEVEL(result.status.ok() ? absl::LogSeverity::kInfo : absl::LogSeverity::kError))
        << (result.status.ok() ? absl::StrCat(curve.name, " passed its self-test")
                               : std::string(result.status.message()));
  });
  return result.status;
}

}  // namespace pathseal::engine
