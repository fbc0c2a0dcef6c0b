// OpenSSL, called as `openssl speed` does: keys and contexts are set up beforehand.
#include <openssl/evp.h>

#include <array>
#include <memory>

#include "bench/measure.h"
#include "bench/workload.h"
#include "crypto/curves/registry.h"

namespace pathseal::bench {
namespace {

using benchmark::State;
using Key = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;

Key NewKey() { return {EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free}; }

class Session {
 public:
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
  Key key_ = NewKey();
  std::unique_ptr<EVP_PKEY_CTX, decltype(&EVP_PKEY_CTX_free)> context_{
      EVP_PKEY_CTX_new(key_.get(), nullptr), EVP_PKEY_CTX_free};
  ByteView digest_ = Workload::Of(crypto::P256()).digests[0].view();
  std::array<uint8_t, 80> output_;
  size_t size_ = 0;
};

void Repeat(State& state, Session& session, bool (Session::*operation)()) {
  bool ok = true;
  for ([[maybe_unused]] auto _ : state) ok &= (session.*operation)();
  Expect(state, ok);
}

[[maybe_unused]] const bool kRegistered = [] {
  benchmark::AddCustomContext("openssl", OpenSSL_version(OPENSSL_VERSION_STRING));
  Register("P-256", "sign", "openssl", 1, [](State& state) {
    Session session;
    EVP_PKEY_sign_init(session.context());
    Repeat(state, session, &Session::Sign);
  });
  Register("P-256", "verify", "openssl", 1, [](State& state) {
    Session session;
    EVP_PKEY_sign_init(session.context());
    session.Sign();
    EVP_PKEY_verify_init(session.context());
    Repeat(state, session, &Session::Verify);
  });
  Register("P-256", "ecdh", "openssl", 1, [](State& state) {
    Session session;
    EVP_PKEY_derive_init(session.context());
    EVP_PKEY_derive_set_peer(session.context(), NewKey().get());
    Repeat(state, session, &Session::Derive);
  });
  return true;
}();

}  // namespace
}  // namespace pathseal::bench
