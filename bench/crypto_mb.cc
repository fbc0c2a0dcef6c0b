// Intel's crypto_mb, eight operations a call. It is handed raw numbers and ready nonces.
#include <crypto_mb/ec_nistp256.h>
#include <crypto_mb/ec_nistp384.h>
#include <crypto_mb/ec_nistp521.h>
#include <crypto_mb/ec_sm2.h>

#include <algorithm>
#include <array>
#include <vector>

#include "bench/measure.h"
#include "bench/workload.h"
#include "crypto/curves/registry.h"

namespace pathseal::bench {
namespace {

using benchmark::State;
constexpr size_t kLanes = 8;

struct Arguments {
  explicit Arguments(const crypto::Curve& curve) {
    const Workload& workload = Workload::Of(curve);
    const auto words = [](const crypto::Integer& value) {
      return reinterpret_cast<const int64u*>(value.data());
    };
    const auto bytes = [&](const crypto::Integer& value) {
      crypto::ToBigEndian(value, numbers.emplace_back(curve.order_bytes()));
      return numbers.back().data();
    };
    for (size_t i = 0; i < kLanes; ++i) {
      digest[i] = bytes(crypto::FromBigEndian(workload.digests[i].view()));
      d[i] = words(workload.keys[i].secret_scalar());
      k[i] = words(workload.keys[kLanes + i].secret_scalar());
      x[i] = words(workload.keys[i].public_key().point().x);
      y[i] = words(workload.keys[i].public_key().point().y);
      r[i] = bytes(workload.parsed(i).r);
      s[i] = bytes(workload.parsed(i).s);
      id[i] = AsBytes(kSm2Id).data();
      id_size[i] = kSm2Id.size();
      message[i] = AsBytes(workload.messages[i]).data();
      message_size[i] = workload.messages[i].size();
    }
  }

  std::vector<std::vector<int8u>> numbers;
  const int8u *digest[kLanes], *id[kLanes], *message[kLanes];
  int id_size[kLanes], message_size[kLanes];
  const int64u *d[kLanes], *k[kLanes], *x[kLanes], *y[kLanes];
  int8u *r[kLanes], *s[kLanes];
};

void RegisterCall(const char* curve_name, const char* name, mbx_status (*call)(Arguments&)) {
  Register(curve_name, name, "crypto_mb", kLanes, [=](State& state) {
    Arguments arguments(*crypto::FindCurve(curve_name).value());
    mbx_status status = 0;
    for ([[maybe_unused]] auto _ : state) status |= call(arguments);
    Expect(state, status == 0);
  });
}

template <auto kEcdh>
mbx_status Agree(Arguments& a) {
  return kEcdh(a.r, a.k, a.x, a.y, nullptr, nullptr);
}

template <auto kSign, auto kVerify, auto kEcdh>
void RegisterNist(const char* curve) {
  RegisterCall(curve, "sign",
               [](Arguments& a) { return kSign(a.r, a.s, a.digest, a.k, a.d, nullptr); });
  RegisterCall(curve, "verify", [](Arguments& a) {
    return kVerify(a.r, a.s, a.digest, a.x, a.y, nullptr, nullptr);
  });
  RegisterCall(curve, "ecdh", Agree<kEcdh>);
}

[[maybe_unused]] const bool kRegistered = [] {
  if (!CpuSupports(crypto::Backend::kVector)) return false;
  RegisterNist<mbx_nistp256_ecdsa_sign_mb8, mbx_nistp256_ecdsa_verify_mb8, mbx_nistp256_ecdh_mb8>(
      "P-256");
  RegisterNist<mbx_nistp384_ecdsa_sign_mb8, mbx_nistp384_ecdsa_verify_mb8, mbx_nistp384_ecdh_mb8>(
      "P-384");
  RegisterNist<mbx_nistp521_ecdsa_sign_mb8, mbx_nistp521_ecdsa_verify_mb8, mbx_nistp521_ecdh_mb8>(
      "P-521");
  RegisterCall("SM2", "sign", [](Arguments& a) {
    return mbx_sm2_ecdsa_sign_mb8(a.r, a.s, a.id, a.id_size, a.message, a.message_size, a.k, a.d,
                                  a.x, a.y, nullptr, nullptr);
  });
  RegisterCall("SM2", "verify", [](Arguments& a) {
    return mbx_sm2_ecdsa_verify_mb8(a.r, a.s, a.id, a.id_size, a.message, a.message_size, a.x, a.y,
                                    nullptr, nullptr);
  });
  RegisterCall("SM2", "ecdh", Agree<mbx_sm2_ecdh_mb8>);
  return true;
}();

}  // namespace
}  // namespace pathseal::bench
