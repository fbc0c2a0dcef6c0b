// Where ECDSA and SM2 differ: how each puts its equations to the kernels. Not for other packages.
#pragma once

#include <span>

#include "base/bytes.h"
#include "crypto/curves/curve.h"
#include "crypto/scheme/keys.h"
#include "crypto/scheme/nonce.h"
#include "crypto/scheme/signature.h"

namespace pathseal::crypto {

struct Equations {
  // Leaves r and s in each job, and one of them zero where the nonce will not do. The jobs and the
  // stack are left holding secrets.
  void (*sign)(const KernelTable& kernels, const PrivateKey& key, std::span<const ByteView> digests,
               std::span<const Nonce> nonces, std::span<SignJob> jobs);

  // Sets the job's four numbers; false if the signature is wrong on its face.
  bool (*pose_check)(const Curve& curve, ByteView digest, const Signature& signature,
                     VerifyJob& job);
};

extern const Equations kEcdsaEquations, kSm2Equations;

inline const Equations& EquationsOf(const Curve& curve) {
  return curve.scheme == Scheme::kSm2 ? kSm2Equations : kEcdsaEquations;
}

}  // namespace pathseal::crypto
