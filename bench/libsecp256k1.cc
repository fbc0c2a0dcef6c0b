// libsecp256k1. It is handed parsed keys and signatures, and ready nonces.
#include <secp256k1.h>
#include <secp256k1_ecdh.h>

#include <array>
#include <cstring>
#include <memory>

#include "base/wiping.h"
#include "bench/measure.h"
#include "bench/workload.h"
#include "crypto/curves/registry.h"

namespace pathseal::bench {
namespace {

constexpr size_t kScalarBytes = 32;

struct Sample {
  SecretBytes d, k;
  const uint8_t* digest;
  secp256k1_pubkey key;
  secp256k1_ecdsa_signature signature;
};

using Call = int (*)(const secp256k1_context*, Sample&);

void RegisterCall(const char* name, Call call) {
  Register("secp256k1", name, "libsecp256k1", 1, [=](benchmark::State& state) {
    const std::shared_ptr<secp256k1_context> context(
        secp256k1_context_create(SECP256K1_CONTEXT_NONE), secp256k1_context_destroy);
    const Workload& workload = Workload::Of(*crypto::FindCurve("secp256k1").value());
    std::vector<Sample> samples(kBatch);
    int ok = 1;
    for (size_t i = 0; Sample& sample : samples) {
      sample = {workload.keys[i].ExportSecret(), workload.keys[i + 1].ExportSecret(),
                workload.digests[i].bytes.data()};
      const std::string point = workload.keys[i].public_key().ToSec1();
      const ByteView der = workload.signatures[i++].view();
      ok &= secp256k1_ec_pubkey_parse(context.get(), &sample.key, AsBytes(point).data(),
                                      point.size());
      ok &= secp256k1_ecdsa_signature_parse_der(context.get(), &sample.signature, der.data(),
                                                der.size());
    }
    for (size_t i = 0; [[maybe_unused]] auto _ : state)
      ok &= call(context.get(), samples[i++ % kBatch]);
    Expect(state, ok == 1);
  });
}

[[maybe_unused]] const bool kRegistered = [] {
  RegisterCall("sign", [](const secp256k1_context* context, Sample& s) {
    const auto ready = [](uint8_t* nonce, const uint8_t*, const uint8_t*, const uint8_t*, void* k,
                          unsigned) {
      std::memcpy(nonce, k, kScalarBytes);
      return 1;
    };
    return secp256k1_ecdsa_sign(context, &s.signature, s.digest, s.d.data(), ready, s.k.data());
  });
  RegisterCall("verify", [](const secp256k1_context* context, Sample& s) {
    return secp256k1_ecdsa_verify(context, &s.signature, s.digest, &s.key);
  });
  RegisterCall("ecdh", [](const secp256k1_context* context, Sample& s) {
    const auto keep_x = [](uint8_t* out, const uint8_t* x, const uint8_t*, void*) {
      std::memcpy(out, x, kScalarBytes);
      return 1;
    };
    std::array<uint8_t, kScalarBytes> secret;
    return secp256k1_ecdh(context, secret.data(), &s.key, s.k.data(), keep_x, nullptr);
  });
  return true;
}();

}  // namespace
}  // namespace pathseal::bench
