#include "server/access/authorities.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509_vfy.h>

#include <algorithm>
#include <ctime>

#include "absl/cleanup/cleanup.h"
#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

namespace pathseal::server {
namespace {

constexpr size_t kMostVerdicts = 2048;  // Twice the connections of a listener.

using Certificates = std::shared_ptr<STACK_OF(X509)>;

Certificates ReadAll(std::string_view pem) {
  Certificates all(sk_X509_new_null(), OSSL_STACK_OF_X509_free);
  const std::unique_ptr<BIO, decltype(&BIO_free)> text(BIO_new_mem_buf(pem.data(), pem.size()),
                                                       BIO_free);
  while (X509* next = text ? PEM_read_bio_X509(text.get(), nullptr, nullptr, nullptr) : nullptr) {
    CHECK_GT(sk_X509_push(all.get(), next), 0);
  }
  ERR_clear_error();
  return all;
}

absl::Time FirstExpiry(const STACK_OF(X509) * chain) {
  absl::Time first = absl::InfiniteFuture();
  for (int i = 0; i < sk_X509_num(chain); ++i) {
    std::tm end{};
    ASN1_TIME_to_tm(X509_get0_notAfter(sk_X509_value(chain, i)), &end);
    first = std::min(first, absl::FromTM(end, absl::UTCTimeZone()));
  }
  return first;
}

}  // namespace

Authorities::Authorities(std::string_view pem) : store_(X509_STORE_new(), X509_STORE_free) {
  const Certificates all = ReadAll(pem);
  for (int i = 0; i < sk_X509_num(all.get()); ++i) {
    CHECK_EQ(X509_STORE_add_cert(store_.get(), sk_X509_value(all.get(), i)), 1);
  }
}

absl::Status Authorities::Check(const std::string& pem) const {
  std::unique_lock lock(mutex_);
  if (const auto known = verdicts_.find(pem);
      known != verdicts_.end() && absl::Now() < known->second.until) {
    return known->second.status;
  }
  lock.unlock();
  const Verdict verdict = Judge(pem);
  lock.lock();
  if (verdicts_.size() >= kMostVerdicts) verdicts_.clear();
  verdicts_[pem] = verdict;
  return verdict.status;
}

// As the handshake does.
Authorities::Verdict Authorities::Judge(std::string_view pem) const {
  const absl::Cleanup forget_errors = ERR_clear_error;
  const Certificates sent = ReadAll(pem);
  const std::unique_ptr<X509_STORE_CTX, decltype(&X509_STORE_CTX_free)> check(X509_STORE_CTX_new(),
                                                                              X509_STORE_CTX_free);
  CHECK(check != nullptr &&
        X509_STORE_CTX_init(check.get(), store_.get(), sk_X509_value(sent.get(), 0), sent.get()) ==
            1 &&
        X509_STORE_CTX_set_default(check.get(), "ssl_client") == 1);
  if (X509_verify_cert(check.get()) == 1) {
    return {absl::OkStatus(), FirstExpiry(X509_STORE_CTX_get0_chain(check.get()))};
  }
  const int error = X509_STORE_CTX_get_error(check.get());
  // Not for long, since the clock may be what is wrong.
  return {absl::PermissionDeniedError(absl::StrCat("the client's certificate no longer holds: ",
                                                   error == X509_V_ERR_CERT_HAS_EXPIRED
                                                       ? "it, or its authority's, has expired"
                                                       : "its authority is not trusted")),
          absl::Now() + absl::Seconds(1)};
}

}  // namespace pathseal::server
