// Signatures, points and keys, and the arithmetic beside OpenSSL's.
#include <fuzzer/FuzzedDataProvider.h>

#include "absl/log/check.h"
#include "bgpsec/testing/reference.h"
#include "crypto/curves/registry.h"
#include "crypto/encoding/key_file.h"
#include "crypto/encoding/pem.h"
#include "crypto/encoding/public_key.h"
#include "crypto/scheme/ecdh.h"
#include "crypto/scheme/verify.h"
#include "rpki/testing.h"
#include "tests/differential/oracle.h"
#include "tests/fuzz/target.h"
#include "tests/support/subjects.h"

namespace pathseal::fuzz {
namespace {

using crypto::Big;
using crypto::Oracle;
using crypto::P256;

Seeds DerSeeds() {
  const reference::Router router(1);
  const std::string certificate = rpki::CertificateOf(router, "AS:1");
  return {router.Sign("a"),
          Oracle::Der(1, 128),
          router.spki,
          router.PrivateKeyDer(),
          certificate,
          std::string(
              AsString(EncodePkcs8(crypto::PrivateKey::Generate(P256(), crypto::BestBackend())))),
          crypto::EncodePem("EC PRIVATE KEY", AsBytes(router.PrivateKeyDer())),
          crypto::EncodePem("CERTIFICATE", AsBytes(certificate))};
}

void Der(ByteView input) {
  constexpr auto kDer = crypto::SignatureEncoding::kDer;
  if (const auto signature = ParseSignature(P256(), input, kDer)) {
    CHECK_EQ(AsString(EncodeSignature(P256(), *signature, kDer).view()), AsString(input));
  } else {
    CHECK(!ExplainMalformedSignature(P256(), input, kDer).empty());
  }
  if (const auto key = crypto::ParsePublicKey(input); key.ok()) {
    CHECK(*key == crypto::ParseSpki(AsBytes(EncodeSpki(*key))).value());
  }
  const auto key = ParseKeyFile(input, crypto::BestBackend());
  CHECK(key.ok() || absl::IsInvalidArgument(key.status()));
}

Seeds PointSeeds() {
  const Oracle oracle("P-256");
  const std::string point = oracle.Multiply(7);
  return {point, "\2" + point.substr(1, 32), "\3" + oracle.p().ToBytes(32), std::string(1, '\0')};
}

void Point(ByteView input) {
  static const Oracle oracle("P-256");
  const std::string_view text = AsString(input);
  const bool compressed = text.size() == 33 && (text[0] == 2 || text[0] == 3);
  std::optional<std::string> wanted;
  if (compressed || (text.size() == 65 && text[0] == 4)) {
    const Big x = Big::FromBytes(text.substr(1, 32));
    if (x < oracle.p())
      wanted = oracle.PointWithX(x, (compressed ? input.front() : input.back()) % 2);
    if (!compressed && wanted != text) wanted.reset();
  }
  const auto key = crypto::PublicKey::FromSec1(P256(), input);
  CHECK_EQ(key.ok() ? key->ToSec1() : "", wanted.value_or(""));
}

Seeds BackendSeeds() {
  Seeds seeds;
  for (size_t i = 0; i < crypto::Subjects().size(); ++i) {
    for (const char fill : {'\0', '\x55', '\xff'})
      seeds.push_back(std::string(200, fill) + static_cast<char>(i));
  }
  return seeds;
}

// The input chooses u1 and u2 of a verification, so it can steer the sum into any exception.
void Backends(ByteView input) {
  FuzzedDataProvider data(input.data(), input.size());
  const crypto::Subject& subject =
      crypto::Subjects()[data.ConsumeIntegral<uint8_t>() % crypto::Subjects().size()];
  if (!CpuSupports(subject.backend)) return;
  const crypto::Curve& curve = subject.curve;
  const Oracle oracle(curve.name);
  const Big& n = oracle.n();
  const size_t width = curve.order_bytes();
  const auto scalar = [&] {
    return Big::FromBytes(data.ConsumeBytesAsString(width)) % (n - 1) + 1;
  };
  const Big d = scalar() % (n - 2) + 1, other = scalar(), u1 = scalar() - 1, u2 = scalar();

  const auto key =
      crypto::PrivateKey::FromBytes(curve, subject.backend, AsBytes(d.ToBytes(width))).value();
  const std::string point = oracle.Multiply(d), peer_point = oracle.Multiply(other);
  CHECK_EQ(key.public_key().ToSec1(), point);
  const auto peer = crypto::PublicKey::FromSec1(curve, AsBytes(peer_point)).value();
  std::vector<uint8_t> secret(curve.field_bytes());
  const crypto::EcdhItem agreement = {&key, &peer, secret};
  EcdhBatch(subject.backend, {&agreement, 1});
  CHECK(Big::FromBytes(AsString(secret)) == Oracle::XOf(oracle.Multiply(0, d, peer_point)));

  const Big sum = (u1 + u2 * d) % n;
  const Big x = sum == 0 ? other : Oracle::XOf(oracle.Multiply(sum));
  const auto [digest, signature, has_a_zero] =
      oracle.Craft(u1, u2, (x + (data.ConsumeBool() ? 1 : 0)) % n);
  crypto::VerifyItem item = {&key.public_key(), {}, AsBytes(digest), AsBytes(signature)};
  std::vector<uint64_t> table;
  if (const int window = data.PickValueInArray({0, 2, 4}); window > 0) {
    const crypto::TableLayout layout = {window, data.ConsumeIntegralInRange(0, 2)};
    table = BuildKeyTableVartime(subject.backend, layout, *item.key);
    item.table = {table.data(), layout};
  }
  std::vector<crypto::Verdict> verdicts(data.ConsumeIntegralInRange(1, 9));
  VerifyBatchVartime(subject.backend, std::vector(verdicts.size(), item), verdicts);
  const bool valid = oracle.Verify(point, digest, signature);
  for (const crypto::Verdict verdict : verdicts)
    CHECK_EQ(verdict == crypto::Verdict::kValid, valid);
}

}  // namespace

std::vector<Target> CryptoTargets() {
  return {
      {"der", DerSeeds, Der}, {"point", PointSeeds, Point}, {"backends", BackendSeeds, Backends}};
}

}  // namespace pathseal::fuzz
