// OpenSSL, called as `openssl speed` does: keys and contexts are set up beforehand.
#include <openssl/evp.h>

#include <array>
#include <memory>
#include <string>

#include "bench/measure.h"
#include "bench/workload.h"
#include "crypto/curves/registry.h"

namespace pathseal::bench {
namespace {

using benchmark::State;
using Key = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;

Key NewKey(const crypto::Curve& curve) {
  return {EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", std::string(curve.name).c_str()),
          EVP_PKEY_free};
}

class Session {
 public:
  explicit Session(const crypto::Curve& curve) : key_(NewKey(curve)) {}

  EVP_PKEY_CTX* context() const { return context_.get(); }
  bool Sign() {
    size_ = output_.size();
    return EVP_PKEY_sign(context(), output_.data(), &size_, digest_.data(), digest_.size()) == 1;
  }
  bool Verify() {
    return EVP_PKEY_verify(context(), output_.data(), size_, digest_.data(), digest_.size()) == 1;
  }
  bool Derive() {
    size_ = output_.size();
    return EVP_PKEY_derive(context(), output_.data(), &size_) == 1;
  }

 private:
  Key key_;
  std::unique_ptr<EVP_PKEY_CTX, decltype(&EVP_PKEY_CTX_free)> context_{
      EVP_PKEY_CTX_new(key_.get(), nullptr), EVP_PKEY_CTX_free};
  ByteView digest_ = Workload::Of(crypto::P256()).digests[0].view();
  std::array<uint8_t, 160> output_;
  size_t size_ = 0;
};

void Repeat(State& state, Session& session, bool (Session::*operation)()) {
  bool ok = true;
  for ([[maybe_unused]] auto _ : state) ok &= (session.*operation)();
  Expect(state, ok);
}

void RegisterCurve(const crypto::Curve& curve) {
  Register(curve.name, "sign", "openssl", 1, [&curve](State& state) {
    Session session(curve);
    EVP_PKEY_sign_init(session.context());
    Repeat(state, session, &Session::Sign);
  });
  Register(curve.name, "verify", "openssl", 1, [&curve](State& state) {
    Session session(curve);
    EVP_PKEY_sign_init(session.context());
    session.Sign();
    EVP_PKEY_verify_init(session.context());
    Repeat(state, session, &Session::Verify);
  });
  Register(curve.name, "ecdh", "openssl", 1, [&curve](State& state) {
    Session session(curve);
    EVP_PKEY_derive_init(session.context());
    EVP_PKEY_derive_set_peer(session.context(), NewKey(curve).get());
    Repeat(state, session, &Session::Derive);
  });
}

[[maybe_unused]] const bool kRegistered = [] {
  benchmark::AddCustomContext("openssl", OpenSSL_version(OPENSSL_VERSION_STRING));
  for (const crypto::Curve* curve : crypto::AllCurves()) {
    // OpenSSL has no plain ECDH on SM2, and no name for a curve without an OID.
    if (curve->scheme == crypto::Scheme::kEcdsa && !curve->oid.empty()) RegisterCurve(*curve);
  }
  return true;
}();

}  // namespace
}  // namespace pathseal::bench
