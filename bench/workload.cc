#include "bench/workload.h"

#include <map>
#include <string>
#include <utility>

#include "crypto/scheme/sign.h"

namespace pathseal::bench {

Workload::Workload(const crypto::Curve& curve, size_t key_count)
    : curve(curve),
      keys(crypto::PrivateKey::GenerateBatch(curve, crypto::BestBackend(), key_count)),
      digests(kSamples),
      signatures(kSamples) {
  std::vector<crypto::Nonce> nonces(kSamples);
  MakeRandomNonces(curve, crypto::BestBackend(), nonces);
  for (size_t i = 0; i < kSamples; ++i) {
    digests[i] = ComputeDigest(crypto::Hash::kSha256, {AsBytes(std::to_string(i))});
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
