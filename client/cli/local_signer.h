// Signing in this process, with throwaway keys, for commands that make up their own load.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "crypto/scheme/keys.h"
#include "crypto/scheme/nonce.h"
#include "crypto/scheme/sign.h"

namespace pathseal::cli {

// Makes keys and nonces in batches, which is far cheaper, and hands them out one by one.
class LocalSigner {
 public:
  explicit LocalSigner(const crypto::Curve& curve) : curve_(curve) {}

  crypto::PrivateKey NewKey() {
    if (keys_.empty()) keys_ = crypto::PrivateKey::GenerateBatch(curve_, backend_, kBatch);
    crypto::PrivateKey key = std::move(keys_.back());
    keys_.pop_back();
    return key;
  }

  // In DER.
  crypto::EncodedSignature Sign(const crypto::PrivateKey& key, ByteView digest) {
    if (nonces_.empty()) {
      nonces_.resize(kBatch);
      crypto::MakeRandomNonces(curve_, backend_, nonces_);
    }
    crypto::EncodedSignature signature;
    crypto::SignBatch(key, backend_, {}, {&digest, 1}, {&nonces_.back(), 1}, {&signature, 1});
    nonces_.pop_back();
    return signature;
  }

 private:
  static constexpr size_t kBatch = 256;

  const crypto::Curve& curve_;
  const crypto::Backend backend_ = crypto::BestBackend();
  std::vector<crypto::PrivateKey> keys_;
  std::vector<crypto::Nonce> nonces_;
};

}  // namespace pathseal::cli
