#include "crypto/scheme/sm2.h"

#include <array>

#include "absl/strings/str_cat.h"
#include "crypto/field/inverse.h"
#include "crypto/scheme/equations.h"
#include "crypto/scheme/internal.h"

namespace pathseal::crypto {
namespace {

constexpr size_t kMaxSm2IdBytes = 0xffff / 8;

// Both need operands below n, which leaves room in an Integer for their sum.
Integer SumModN(const Curve& curve, const Integer& a, const Integer& b) {
  return ReduceOnce(Sum(a, b), curve.n);
}

Integer DifferenceModN(const Curve& curve, const Integer& a, const Integer& b) {
  return ReduceOnce(Sum(a, Difference(curve.n, b)), curve.n);
}

// r = e + x, and s = (k - r*d)/(1 + d). Keys are below n - 1, so 1 + d has an inverse.
void SignSm2(const KernelTable& kernels, const PrivateKey& key, std::span<const ByteView> digests,
             std::span<const Nonce> nonces, std::span<SignJob> jobs) {
  const Curve& curve = key.curve();
  const Integer scale = InvertModulo(Sum(key.secret_scalar(), {1}), curve.n);
  for (size_t i = 0; i < jobs.size(); ++i) {
    const NonceValues& nonce = NonceAccess::Open(nonces[i], curve);
    jobs[i].addend = nonce.scalar;
    jobs[i].r = SumModN(curve, DigestToScalar(curve, digests[i]), nonce.x);
    jobs[i].scale = &scale;
  }
  kernels.sign(Difference(curve.n, key.secret_scalar()), jobs);
  // If r + k = n, then s = -r, which no verifier accepts.
  for (SignJob& job : jobs) {
    job.s = SelectWords(IsZero(SumModN(curve, job.r, job.addend)), {}, job.s);
    job.scale = nullptr;
  }
}

// s*G + (r + s)*Q must have the abscissa r - e.
bool PoseSm2Check(const Curve& curve, ByteView digest, const Signature& signature, VerifyJob& job) {
  job.g = signature.s;
  job.q = SumModN(curve, signature.r, signature.s);
  job.divisor = {1};
  job.x = DifferenceModN(curve, signature.r, DigestToScalar(curve, digest));
  return IsZero(job.q) == 0;
}

}  // namespace

constinit const Equations kSm2Equations = {SignSm2, PoseSm2Check};

absl::Status CheckSm2Id(ByteView id) {
  if (id.size() <= kMaxSm2IdBytes) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("the SM2 ID has ", id.size(), " bytes; the limit is ", kMaxSm2IdBytes));
}

Digest Sm2Identity(const PublicKey& key, ByteView id) {
  Require(id.size() <= kMaxSm2IdBytes, "an SM2 ID is too long");
  std::array<uint8_t, 2> id_bits;
  ToBigEndian({8 * id.size()}, id_bits);

  const Curve& curve = key.curve();
  const std::array numbers = {&curve.a,           &curve.b,       &curve.generator.x,
                              &curve.generator.y, &key.point().x, &key.point().y};
  const size_t width = curve.field_bytes();
  std::array<uint8_t, numbers.size() * kMaxBytes> bytes;
  for (size_t i = 0; i < numbers.size(); ++i) ToBigEndian(*numbers[i], {&bytes[i * width], width});
  return ComputeDigest(Hash::kSm3, {id_bits, id, {bytes.data(), numbers.size() * width}});
}

}  // namespace pathseal::crypto
