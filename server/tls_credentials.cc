#include "server/tls_credentials.h"

#include <utility>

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
  return std::make_shared<ReloadingCredentials>(access);
}

}  // namespace pathseal::server
