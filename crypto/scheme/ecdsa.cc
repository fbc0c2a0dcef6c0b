// ECDSA (FIPS 186-5, section 6.4).
#include "crypto/scheme/equations.h"
#include "crypto/scheme/internal.h"

namespace pathseal::crypto {
namespace {

// r = x, and s = (e + r*d)/k.
void SignEcdsa(const KernelTable& kernels, const PrivateKey& key, std::span<const ByteView> digests,
               std::span<const Nonce> nonces, std::span<SignJob> jobs) {
  for (size_t i = 0; i < jobs.size(); ++i) {
    const NonceValues& nonce = NonceAccess::Open(nonces[i], key.curve());
    jobs[i].addend = DigestToScalar(key.curve(), digests[i]);
    jobs[i].r = nonce.x;
    jobs[i].scale = &nonce.scalar;
  }
  kernels.sign(key.secret_scalar(), jobs);
}

// (e*G + r*Q)/s must have the abscissa r.
bool PoseEcdsaCheck(const Curve& curve, ByteView digest, const Signature& signature,
                    VerifyJob& job) {
  job.g = DigestToScalar(curve, digest);
  job.q = job.x = signature.r;
  job.divisor = signature.s;
  return true;
}

}  // namespace

constinit const Equations kEcdsaEquations = {SignEcdsa, PoseEcdsaCheck};

}  // namespace pathseal::crypto
