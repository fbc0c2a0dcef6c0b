// Runs every operation on secrets, for Valgrind to watch. The objects are those that ship, and
// they mark their own random bytes as secret.
//
// Usage: valgrind_probe                lists the subjects
//        valgrind_probe ENDING [LEAK]  runs those whose names end so, and prints their names
#include <array>
#include <cstdio>
#include <cstring>
#include <vector>

#include "crypto/scheme/ecdh.h"
#include "crypto/scheme/sign.h"
#include "tests/constant_time/leaks.h"
#include "tests/support/subjects.h"

namespace pathseal::crypto {
namespace {

void Exercise(const Subject& subject, size_t count, std::string_view leak) {
  const Curve& curve = subject.curve;
  const Backend backend = subject.backend;
  const std::vector<PrivateKey> keys = PrivateKey::GenerateBatch(curve, backend, count);
  const PrivateKey key = PrivateKey::FromBytes(curve, backend, keys[0].ExportSecret()).value();

  const Digest digest = ComputeDigest(Hash::kSha256, {});
  const std::vector digests(count, digest.view());
  std::vector<Nonce> nonces(count);
  std::vector<EncodedSignature> signatures(count);
  MakeRandomNonces(curve, backend, nonces);
  SignBatch(key, backend, {.low_s = curve.scheme == Scheme::kEcdsa}, digests, nonces, signatures);
  MakeHedgedNonces(key, backend, digests, nonces);
  SignBatch(key, backend, {}, digests, nonces, signatures);
  MakeDeterministicNonces(key, backend, DefaultHash(curve), digests, nonces);
  SignBatch(key, backend, {}, digests, nonces, signatures);

  std::vector<Integer> shared(count);
  std::vector<EcdhItem> items(count);
  for (size_t i = 0; i < count; ++i) {
    items[i] = {
        &keys[i], &key.public_key(), {reinterpret_cast<uint8_t*>(&shared[i]), curve.field_bytes()}};
  }
  EcdhBatch(backend, items, EcdhVariant::kCofactor);
  Leak(leak, shared.back()[0]);  // A result, so that the taint must have come the whole way.
}

}  // namespace
}  // namespace pathseal::crypto

int main(int argc, char** argv) {
  using pathseal::crypto::Backend;
  using pathseal::crypto::Exercise;
  for (const auto& subject : pathseal::crypto::Subjects()) {
    // Valgrind has no AVX-512. It hides ADX too, so only the listing asks the CPU.
    if (argc == 1 && subject.backend != Backend::kVector && CpuSupports(subject.backend))
      std::puts(subject.name.c_str());
    if (argc == 1 || !subject.name.ends_with(argv[1])) continue;
    const bool has_lanes = subject.backend > Backend::kScalar || subject.name.ends_with("emulated");
    // The lanes are never given a lone item, but for the ladder, which the last item takes too.
    if (!has_lanes || subject.name.ends_with("best")) Exercise(subject, 1, argc > 2 ? argv[2] : "");
    // Small curves have few rows, and need one vector more to reach the affine sums.
    const bool is_small = !subject.curve.is_binary() && subject.curve.order_bits < 256;
    Exercise(subject, has_lanes ? (is_small ? 17 : 9) : 2 + is_small, "");
    std::puts(subject.name.c_str());
  }
}
