#include "crypto/scheme/sign.h"

#include <algorithm>
#include <array>

#include "crypto/scheme/equations.h"
#include "crypto/scheme/internal.h"

namespace pathseal::crypto {
namespace {

constexpr size_t kSignChunk = 32;

void SignChunk(const PrivateKey& key, Backend backend, const SignOptions& options,
               std::span<const ByteView> digests, std::span<Nonce> nonces,
               std::span<EncodedSignature> out) {
  const Curve& curve = key.curve();
  const size_t count = digests.size();
  std::array<SignJob, kSignChunk> jobs;
  WipingStack(SignStackBytes(curve, count), [&] {
    EquationsOf(curve).sign(KernelsFor(curve, backend, count), key, digests, nonces,
                            {jobs.data(), count});
  });

  for (size_t i = 0; i < count; ++i) {
    SignJob& job = jobs[i];
    Wipe(&job.addend, sizeof job.addend);
    // Safe to reveal: a zero is discarded together with its nonce. With r known, s = 0 would
    // give the key away.
    if (Declassify(IsZero(job.r) | IsZero(job.s)) != 0) {
      Wipe(&job, sizeof job);
      MakeHedgedNonces(key, backend, digests.subspan(i, 1), nonces.subspan(i, 1));
      SignChunk(key, backend, options, digests.subspan(i, 1), nonces.subspan(i, 1),
                out.subspan(i, 1));
      continue;
    }
    Signature signature = {job.r, job.s};
    MarkPublic(&signature, sizeof signature);
    NonceAccess::Spend(nonces[i]);
    if ((options.low_s || curve.always_low_s) && HasHighS(curve, signature))
      signature.s = Difference(curve.n, signature.s);
    out[i] = EncodeSignature(curve, signature, options.encoding);
  }
}

}  // namespace

void SignBatch(const PrivateKey& key, Backend backend, const SignOptions& options,
               std::span<const ByteView> digests, std::span<Nonce> nonces,
               std::span<EncodedSignature> out) {
  Require(nonces.size() == digests.size() && out.size() == digests.size(),
          "each digest needs a nonce and room for its signature");
  Require(!options.low_s || key.curve().scheme == Scheme::kEcdsa, "only ECDSA has a choice of s");
  for (size_t first = 0; first < digests.size(); first += kSignChunk) {
    const size_t count = std::min(kSignChunk, digests.size() - first);
    SignChunk(key, backend, options, digests.subspan(first, count), nonces.subspan(first, count),
              out.subspan(first, count));
  }
}

}  // namespace pathseal::crypto
