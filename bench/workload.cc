#include "bench/workload.h"

#include <map>
#include <string>
#include <utility>

#include "crypto/scheme/sign.h"
#include "crypto/scheme/sm2.h"

namespace pathseal::bench {

namespace {

crypto::Digest DigestOf(ByteView message, const crypto::PublicKey& key) {
  if (key.curve().scheme != crypto::Scheme::kSm2)
    return ComputeDigest(crypto::Hash::kSha256, {message});
  return ComputeDigest(crypto::Hash::kSm3, {Sm2Identity(key, AsBytes(kSm2Id)).view(), message});
}

}  // namespace

Workload::Workload(const crypto::Curve& curve, size_t key_count)
    : curve(curve),
      keys(crypto::PrivateKey::GenerateBatch(curve, crypto::BestBackend(), key_count)),
      digests(kSamples),
      signatures(kSamples) {
  std::vector<crypto::Nonce> nonces(kSamples);
  MakeRandomNonces(curve, crypto::BestBackend(), nonces);
  for (size_t i = 0; i < kSamples; ++i) {
    messages.push_back(std::to_string(i));
    digests[i] = DigestOf(AsBytes(messages[i]), key_of(i).public_key());
    const ByteView digest = digests[i].view();
    SignBatch(key_of(i), crypto::BestBackend(), {}, {&digest, 1}, {&nonces[i], 1},
              {&signatures[i], 1});
  }
}

crypto::Signature Workload::parsed(size_t sample) const {
  return *ParseSignature(curve, signatures[sample].view(), crypto::SignatureEncoding::kDer);
}

const Workload& Workload::Of(const crypto::Curve& curve, size_t key_count) {
  static std::map<std::pair<const crypto::Curve*, size_t>, Workload> made;
  return made.try_emplace({&curve, key_count}, curve, key_count).first->second;
}

}  // namespace pathseal::bench
