// secp256k1 against a second peer, which accepts only a low s.
#include <secp256k1.h>
#include <secp256k1_ecdh.h>

#include <cstring>
#include <memory>

#include "crypto/scheme/ecdh.h"
#include "crypto/scheme/sign.h"
#include "tests/differential/verification.h"

namespace pathseal::crypto {
namespace {

class Libsecp256k1 : public VerificationFixture {
 protected:
  secp256k1_pubkey TheirKey(const Big& d) const {
    secp256k1_pubkey key;
    EXPECT_EQ(secp256k1_ec_pubkey_create(context_.get(), &key, AsBytes(ScalarBytes(d)).data()), 1);
    return key;
  }

  const std::shared_ptr<secp256k1_context> context_{
      secp256k1_context_create(SECP256K1_CONTEXT_NONE), secp256k1_context_destroy};
};

// Both follow RFC 6979, so the bytes must be equal.
TEST_P(Libsecp256k1, MakesTheSameSignatures) {
  std::vector<Case> cases;
  for (const Big& d : EdgeScalars()) {
    const std::string digest = oracle_.RandomBytes(32);
    const ByteView view = AsBytes(digest);
    secp256k1_ecdsa_signature theirs;
    ASSERT_EQ(secp256k1_ecdsa_sign(context_.get(), &theirs, view.data(),
                                   AsBytes(ScalarBytes(d)).data(), nullptr, nullptr),
              1);
    std::array<uint8_t, 80> der;
    size_t size = der.size();
    secp256k1_ecdsa_signature_serialize_der(context_.get(), der.data(), &size, &theirs);

    const PrivateKey key = Private(d);
    Nonce nonce;
    EncodedSignature ours;
    MakeDeterministicNonces(key, backend_, Hash::kSha256, {&view, 1}, {&nonce, 1});
    SignBatch(key, backend_, {}, {&view, 1}, {&nonce, 1}, {&ours, 1});
    cases.push_back({key.public_key().ToSec1(), digest, std::string(AsString({der.data(), size})),
                     Verdict::kValid});
    ASSERT_EQ(AsString(ours.view()), cases.back().signature);
  }
  for (const TableLayout layout : {kNoTable, kComb}) ExpectVerdicts(cases, {layout}, cases.size());
}

TEST_P(Libsecp256k1, AgreesOnTheSameSecrets) {
  const auto keep_x = [](uint8_t* out, const uint8_t* x, const uint8_t*, void*) {
    std::memcpy(out, x, 32);
    return 1;
  };
  const Big other = oracle_.RandomScalar();
  const secp256k1_pubkey their_peer = TheirKey(other);
  const PublicKey peer = Private(other).public_key();
  for (const Big& d : EdgeScalars()) {
    std::array<uint8_t, 32> ours, theirs;
    ASSERT_EQ(secp256k1_ecdh(context_.get(), theirs.data(), &their_peer,
                             AsBytes(ScalarBytes(d)).data(), keep_x, nullptr),
              1);
    const PrivateKey key = Private(d);
    const EcdhItem item = {&key, &peer, ours};
    EcdhBatch(backend_, {&item, 1});
    EXPECT_EQ(ours, theirs);
  }
}

INSTANTIATE_TEST_SUITE_P(All, Libsecp256k1,
                         SubjectsWhere([](const Curve& c) { return c.name == "secp256k1"; }),
                         SubjectName);

}  // namespace
}  // namespace pathseal::crypto
