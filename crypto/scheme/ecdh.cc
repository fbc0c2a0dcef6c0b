#include "crypto/scheme/ecdh.h"

#include <vector>

#include "base/wiping.h"
#include "crypto/scheme/internal.h"

namespace pathseal::crypto {
namespace {

// Peers have order n, so the cofactor can go into the scalar, which stays in [1, n-1].
void TimesCofactor(const Curve& curve, Integer& d) {
  for (uint64_t factor = 1; factor < curve.cofactor; factor *= 2)
    d = ReduceOnce(Sum(d, d), curve.n);
}

}  // namespace

void EcdhBatch(Backend backend, std::span<const EcdhItem> items, EcdhVariant variant) {
  if (items.empty()) return;
  const Curve& curve = items[0].key->curve();
  SecretVector<Integer> scalars(items.size()), shared(items.size());
  std::vector<EcdhJob> jobs(items.size());
  for (size_t i = 0; i < items.size(); ++i) {
    const EcdhItem& item = items[i];
    Require(&item.key->curve() == &curve && &item.peer->curve() == &curve,
            "the keys of an ECDH batch must share a curve");
    Require(item.shared_secret.size() == curve.field_bytes(),
            "a shared secret is as wide as the field");
    jobs[i] = {&scalars[i], &item.peer->point(), &shared[i]};
  }
  WipingStack(MultiplyStackBytes(curve), [&] {
    for (size_t i = 0; i < items.size(); ++i) {
      scalars[i] = items[i].key->secret_scalar();
      if (variant == EcdhVariant::kCofactor) TimesCofactor(curve, scalars[i]);
    }
    PointKernelsFor(curve, backend, jobs.size()).ecdh(jobs);
    for (size_t i = 0; i < items.size(); ++i) ToBigEndian(shared[i], items[i].shared_secret);
  });
}

}  // namespace pathseal::crypto
