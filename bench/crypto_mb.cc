// Intel's crypto_mb, eight operations a call. It is handed raw numbers and ready nonces.
#include <crypto_mb/ec_nistp256.h>

#include <array>

#include "bench/measure.h"
#include "bench/workload.h"
#include "crypto/curves/registry.h"

namespace pathseal::bench {
namespace {

using benchmark::State;
constexpr size_t kLanes = 8;

struct Arguments {
  Arguments() {
    const Workload& workload = Workload::Of(crypto::P256());
    const auto words = [](const crypto::Integer& value) {
      return reinterpret_cast<const int64u*>(value.data());
    };
    for (size_t i = 0; i < kLanes; ++i) {
      digest[i] = workload.digests[i].bytes.data();
      d[i] = words(workload.keys[i].secret_scalar());
      k[i] = words(workload.keys[kLanes + i].secret_scalar());
      x[i] = words(workload.keys[i].public_key().point().x);
      y[i] = words(workload.keys[i].public_key().point().y);
      crypto::ToBigEndian(workload.parsed(i).r, r_bytes[i]);
      crypto::ToBigEndian(workload.parsed(i).s, s_bytes[i]);
      r[i] = r_bytes[i].data();
      s[i] = s_bytes[i].data();
    }
  }

  std::array<std::array<int8u, 32>, kLanes> r_bytes, s_bytes;
  const int8u* digest[kLanes];
  const int64u *d[kLanes], *k[kLanes], *x[kLanes], *y[kLanes];
  int8u *r[kLanes], *s[kLanes];
};

void RegisterCall(const char* name, mbx_status (*call)(Arguments&)) {
  Register("P-256", name, "crypto_mb", kLanes, [=](State& state) {
    Arguments arguments;
    mbx_status status = 0;
    for ([[maybe_unused]] auto _ : state) status |= call(arguments);
    Expect(state, status == 0);
  });
}

[[maybe_unused]] const bool kRegistered = [] {
  if (!CpuSupports(crypto::Backend::kVector)) return false;
  RegisterCall("sign", [](Arguments& a) {
    return mbx_nistp256_ecdsa_sign_mb8(a.r, a.s, a.digest, a.k, a.d, nullptr);
  });
  RegisterCall("verify", [](Arguments& a) {
    return mbx_nistp256_ecdsa_verify_mb8(a.r, a.s, a.digest, a.x, a.y, nullptr, nullptr);
  });
  RegisterCall("ecdh", [](Arguments& a) {
    return mbx_nistp256_ecdh_mb8(a.r, a.k, a.x, a.y, nullptr, nullptr);
  });
  return true;
}();

}  // namespace
}  // namespace pathseal::bench
