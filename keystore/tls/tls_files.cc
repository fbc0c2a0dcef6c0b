#include "keystore/tls/tls_files.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <memory>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "base/escape.h"
#include "base/files.h"
#include "base/status.h"
#include "base/wiping.h"
#include "crypto/encoding/pem.h"

namespace pathseal::keystore {
namespace {

namespace fs = std::filesystem;
using Certificate = std::unique_ptr<X509, decltype(&X509_free)>;

constexpr size_t kLargestTlsFile = 1 << 20;

absl::Status BadFile(const fs::path& path, std::string_view cause) {
  return absl::InvalidArgumentError(absl::StrCat(Quote(path.native()), ": ", cause));
}

// The blocks whose labels end with `label`; or the whole file, if it is not PEM.
absl::StatusOr<std::vector<SecretBytes>> ReadDer(const fs::path& path, std::string_view label) {
  ASSIGN_OR_RETURN(SecretBytes saved, ReadSecretFile(path, kLargestTlsFile));
  absl::StatusOr<std::vector<crypto::PemBlock>> blocks = crypto::ParsePem(saved);
  if (!blocks.ok()) return BadFile(path, blocks.status().message());
  std::vector<SecretBytes> found;
  if (blocks->empty()) found.push_back(std::move(saved));
  for (crypto::PemBlock& block : *blocks) {
    if (!block.label.ends_with(label)) continue;
    if (block.encrypted || block.label.starts_with("ENCRYPTED"))
      return BadFile(path, "it needs a passphrase; decrypt it first");
    found.push_back(std::move(block.der));
  }
  if (found.empty()) return BadFile(path, absl::StrCat("it has no ", label));
  return found;
}

absl::StatusOr<std::vector<Certificate>> ReadCertificates(const fs::path& path, std::string& pem) {
  ASSIGN_OR_RETURN(const auto blocks, ReadDer(path, "CERTIFICATE"));
  std::vector<Certificate> certificates;
  for (const SecretBytes& der : blocks) {
    const uint8_t* at = der.data();
    if (certificates.emplace_back(d2i_X509(nullptr, &at, der.size()), X509_free) == nullptr) {
      return BadFile(path, "it is not a whole X.509 certificate");
    }
    pem += crypto::EncodePem("CERTIFICATE", der);
  }
  return certificates;
}

SecretBytes ToPem(EVP_PKEY* key) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> buffer(BIO_new(BIO_s_secmem()), BIO_free);
  PEM_write_bio_PrivateKey(buffer.get(), key, nullptr, nullptr, 0, nullptr, nullptr);
  SecretBytes pem(BIO_pending(buffer.get()) + 1);
  BIO_read(buffer.get(), pem.data(), pem.size() - 1);
  return pem;
}

}  // namespace

absl::StatusOr<TlsFiles> TlsFiles::Load(const TlsPaths& paths) {
  const absl::Cleanup forget_errors = [] { ERR_clear_error(); };
  TlsFiles files;
  if (!paths.authorities.empty()) {
    RETURN_IF_ERROR(ReadCertificates(paths.authorities, files.authorities).status());
  }
  if (paths.certificate.empty()) return files;
  ASSIGN_OR_RETURN(const auto chain, ReadCertificates(paths.certificate, files.certificate));
  ASSIGN_OR_RETURN(const auto der, ReadDer(paths.key, "PRIVATE KEY"));
  const uint8_t* at = der.front().data();
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      d2i_AutoPrivateKey(nullptr, &at, der.front().size()), EVP_PKEY_free);
  if (key == nullptr) return BadFile(paths.key, "it is not a whole private key");
  X509* leaf = chain.front().get();
  if (X509_check_private_key(leaf, key.get()) != 1) {
    return BadFile(paths.key, "it is not the key of the first certificate in " +
                                  Quote(paths.certificate.native()));
  }

  // What gRPC will do with them, which fails for keys and hashes that are too weak.
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> trial(SSL_CTX_new(TLS_server_method()),
                                                                SSL_CTX_free);
  bool usable = SSL_CTX_use_certificate(trial.get(), leaf) == 1;
  for (size_t i = 1; i < chain.size(); ++i)
    usable = usable && SSL_CTX_add1_chain_cert(trial.get(), chain[i].get()) == 1;
  if (!usable)
    return BadFile(
        paths.certificate,
        absl::StrCat("TLS refuses it: ",
                     absl::NullSafeStringView(ERR_reason_error_string(ERR_peek_last_error()))));

  if (X509_cmp_current_time(X509_get0_notAfter(leaf)) < 0)
    LOG(WARNING) << "The certificate " << Quote(paths.certificate.native()) << " has expired";
  files.key = ToPem(key.get());
  return files;
}

}  // namespace pathseal::keystore
