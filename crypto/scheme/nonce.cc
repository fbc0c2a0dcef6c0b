#include "crypto/scheme/nonce.h"

#include <algorithm>
#include <array>
#include <initializer_list>

#include "base/wiping.h"
#include "crypto/scheme/internal.h"

namespace pathseal::crypto {
namespace {

// The generator of RFC 6979, section 3.2, for one key and hash.
class Derivator {
 public:
  Derivator(const PrivateKey& key, Hash hash)
      : curve_(key.curve()),
        hash_(hash),
        secret_(key.ExportSecret()),
        k_(DigestSize(hash)),
        v_(k_.size()) {}

  void Derive(ByteView digest, Integer& k) {
    std::array<uint8_t, kMaxBytes> buffer;
    const std::span message(buffer.data(), curve_.order_bytes());
    ToBigEndian(DigestToScalar(curve_, digest), message);
    std::ranges::fill(k_, 0);
    std::ranges::fill(v_, 1);
    for (const uint8_t round : {0, 1}) {
      Mac({v_, {&round, 1}, secret_, message}, k_);
      Mac({v_}, v_);
    }
    while (true) {
      stream_.clear();
      while (stream_.size() < message.size()) {
        Mac({v_}, v_);
        stream_.insert(stream_.end(), v_.begin(), v_.end());
      }
      k = LeadingBits(stream_, curve_.order_bits);
      // Safe to reveal: a refused candidate says nothing about the next.
      if (Declassify(IsInRange(k, curve_.n)) != 0) return;
      constexpr uint8_t kZero = 0;
      Mac({v_, {&kZero, 1}}, k_);
      Mac({v_}, v_);
    }
  }

 private:
  // out = HMAC(K, parts).
  void Mac(std::initializer_list<ByteView> parts, SecretBytes& out) {
    input_.clear();
    for (const ByteView part : parts) input_.insert(input_.end(), part.begin(), part.end());
    std::ranges::copy(ComputeHmac(hash_, k_, input_).view(), out.begin());
  }

  const Curve& curve_;
  const Hash hash_;
  const SecretBytes secret_;
  SecretBytes k_, v_, input_, stream_;
};

}  // namespace

void NonceAccess::Make(const Curve& curve, Backend backend, std::span<const Integer> k,
                       std::span<Nonce> out) {
  SecretVector<NonceValues> values(k.size());
  KernelsFor(curve, backend, k.size()).make_nonces(k, values);
  for (size_t i = 0; i < k.size(); ++i) {
    out[i].curve_ = &curve;
    *out[i].values_ = values[i];
    if (curve.scheme == Scheme::kSm2) out[i].values_->scalar = k[i];
  }
}

void MakeRandomNonces(const Curve& curve, Backend backend, std::span<Nonce> out) {
  WipingStack(MultiplyStackBytes(curve),
              [&] { NonceAccess::Make(curve, backend, RandomScalars(curve.n, out.size()), out); });
}

void MakeHedgedNonces(const PrivateKey& key, Backend backend, std::span<const ByteView> digests,
                      std::span<Nonce> out, const Entropy& entropy) {
  Require(digests.size() == out.size(), "each digest needs a nonce");
  const Curve& curve = key.curve();
  WipingStack(MultiplyStackBytes(curve), [&] {
    ScalarStream stream(entropy, BytesOf(key.secret_scalar()), AsBytes(curve.name));
    SecretVector<Integer> k(digests.size());
    for (size_t i = 0; i < k.size(); ++i) {
      const Integer e = DigestToScalar(curve, digests[i]);
      k[i] = stream.Next(curve.n, BytesOf(e).first(curve.order_bytes()));
    }
    NonceAccess::Make(curve, backend, k, out);
  });
}

void MakeDeterministicNonces(const PrivateKey& key, Backend backend, Hash hash,
                             std::span<const ByteView> digests, std::span<Nonce> out) {
  Require(digests.size() == out.size(), "each digest needs a nonce");
  WipingStack(MultiplyStackBytes(key.curve()), [&] {
    Derivator derivator(key, hash);
    SecretVector<Integer> k(digests.size());
    for (size_t i = 0; i < k.size(); ++i) derivator.Derive(digests[i], k[i]);
    NonceAccess::Make(key.curve(), backend, k, out);
    // A k with a flipped bit gives a signature that verifies, and beside the right one the key.
    uint64_t differences = 0;
    for (size_t i = 0; i < k.size(); ++i) {
      Integer again;
      derivator.Derive(digests[i], again);
      differences |= IsZero(Difference(again, k[i])) ^ 1;
    }
    // Safe to reveal: it is zero unless the hardware fails.
    Require(Declassify(differences) == 0, "a nonce came out in two ways: suspect the hardware");
  });
}

}  // namespace pathseal::crypto
