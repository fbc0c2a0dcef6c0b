#include "crypto/scheme/ecdh.h"

#include <vector>

#include "crypto/scheme/internal.h"

namespace pathseal::crypto {

void EcdhBatch(Backend backend, std::span<const EcdhItem> items) {
  if (items.empty()) return;
  const Curve& curve = items[0].key->curve();
  SecretVector<Integer> shared(items.size());
  std::vector<EcdhJob> jobs(items.size());
  for (size_t i = 0; i < items.size(); ++i) {
    const EcdhItem& item = items[i];
    Require(&item.key->curve() == &curve && &item.peer->curve() == &curve,
            "the keys of an ECDH batch must share a curve");
    Require(item.shared_secret.size() == curve.field_bytes(),
            "a shared secret is as wide as the field");
    jobs[i] = {&item.key->secret_scalar(), &item.peer->point(), &shared[i]};
  }
  WipingStack(MultiplyStackBytes(curve), [&] {
    KernelsFor(curve, backend, jobs.size()).ecdh(jobs);
    for (size_t i = 0; i < items.size(); ++i) ToBigEndian(shared[i], items[i].shared_secret);
  });
}

}  // namespace pathseal::crypto
