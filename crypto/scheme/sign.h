// Signing, by ECDSA or by SM2 as the key's curve has it.
#pragma once

#include <span>

#include "base/bytes.h"
#include "crypto/base/backend.h"
#include "crypto/scheme/keys.h"
#include "crypto/scheme/nonce.h"
#include "crypto/scheme/signature.h"

namespace pathseal::crypto {

struct SignOptions {
  SignatureEncoding encoding = SignatureEncoding::kDer;
  bool low_s = false;  // For ECDSA alone. Some curves always sign so.
};

// Signs digests[i] with nonces[i], and spends every nonce. A digest may have any length.
// Aborts on a nonce that is spent or belongs to another curve.
void SignBatch(const PrivateKey& key, Backend backend, const SignOptions& options,
               std::span<const ByteView> digests, std::span<Nonce> nonces,
               std::span<EncodedSignature> out);

}  // namespace pathseal::crypto
