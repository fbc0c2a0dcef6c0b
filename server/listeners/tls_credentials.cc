#include "server/listeners/tls_credentials.h"

#include <openssl/ssl.h>

#include <utility>

#include "absl/log/check.h"
#include "grpc/credentials.h"
#include "grpc/grpc_security.h"

namespace pathseal::server {
namespace {

// gRPC's own file watcher would read the files unchecked, and serve nothing after a broken pair.
struct CertificateSource {
  // gRPC calls this under a lock, before each handshake.
  static grpc_ssl_certificate_config_reload_status Fetch(
      void* self, grpc_ssl_server_certificate_config** config) {
    auto& source = *static_cast<CertificateSource*>(self);
    const std::shared_ptr<const keystore::TlsFiles> files = source.access.tls();
    if (files == std::exchange(source.shown, files))
      return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    const grpc_ssl_pem_key_cert_pair pair = {reinterpret_cast<const char*>(files->key.data()),
                                             files->certificate.c_str()};
    *config = grpc_ssl_server_certificate_config_create(
        files->authorities.empty() ? nullptr : files->authorities.c_str(), &pair, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }

  const Access& access;
  std::shared_ptr<const keystore::TlsFiles> shown;
};

// A resumed session skips the check of the client's certificate, and has forgotten its chain. gRPC
// has no setting for that, but OpenSSL shows each new context to whoever registers data for them.
void NeverResumeSessions() {
  static const int slot = SSL_CTX_get_ex_new_index(
      0, nullptr,
      [](void* context, void*, CRYPTO_EX_DATA*, int, long, void*) {
        SSL_CTX_set_options(static_cast<SSL_CTX*>(context), SSL_OP_NO_TICKET);
        SSL_CTX_set_session_cache_mode(static_cast<SSL_CTX*>(context), SSL_SESS_CACHE_OFF);
      },
      nullptr, nullptr);
  CHECK_GE(slot, 0);
}

class ReloadingCredentials final : private CertificateSource, public grpc::ServerCredentials {
 public:
  explicit ReloadingCredentials(const Access& source)
      : CertificateSource{source},
        ServerCredentials(grpc_ssl_server_credentials_create_with_options(
            grpc_ssl_server_credentials_create_options_using_config_fetcher(
                source.tls()->authorities.empty() ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                                                  : GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_AND_VERIFY,
                Fetch, static_cast<CertificateSource*>(this)))) {}
};

}  // namespace

std::shared_ptr<grpc::ServerCredentials> TlsCredentials(const Access& access) {
  NeverResumeSessions();
  return std::make_shared<ReloadingCredentials>(access);
}

}  // namespace pathseal::server
