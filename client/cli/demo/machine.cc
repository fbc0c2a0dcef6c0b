#include "client/cli/demo/machine.h"

#include <openssl/crypto.h>
#include <openssl/ec.h>
#include <openssl/evp.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <memory>

#include "absl/strings/ascii.h"
#include "base/status.h"

namespace pathseal::demo {
namespace {

// The best of several rounds, so that a disturbance never counts against OpenSSL.
absl::StatusOr<double> BestRate(const auto& operation) {
  constexpr int kRounds = 8, kCalls = 500;
  double best = 0;
  for (int round = 0; round < kRounds; ++round) {
    const double start = ReadSeconds(CLOCK_THREAD_CPUTIME_ID);
    for (int call = 0; call < kCalls; ++call) {
      if (operation() != 1) return absl::InternalError("OpenSSL cannot sign and verify on P-256");
    }
    best = std::max(best, kCalls / (ReadSeconds(CLOCK_THREAD_CPUTIME_ID) - start));
  }
  return best;
}

}  // namespace

double ReadSeconds(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

std::string CpuName() {
  std::ifstream cpuinfo("/proc/cpuinfo");
  for (std::string line; std::getline(cpuinfo, line);) {
    if (line.starts_with("model name")) {
      return std::string(absl::StripAsciiWhitespace(line.substr(line.find(':') + 1)));
    }
  }
  return "unknown";
}

absl::StatusOr<OpenSslRates> MeasureOpenSsl() {
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(EVP_EC_gen("P-256"), EVP_PKEY_free);
  const std::unique_ptr<EVP_PKEY_CTX, decltype(&EVP_PKEY_CTX_free)> owner(
      EVP_PKEY_CTX_new(key.get(), nullptr), EVP_PKEY_CTX_free);
  EVP_PKEY_CTX* context = owner.get();
  const uint8_t digest[32] = {1, 2, 3};
  uint8_t signature[72];
  size_t size = 0;
  OpenSslRates rates{.version = OpenSSL_version(OPENSSL_VERSION_STRING)};

  // A failure here shows in the operations.
  EVP_PKEY_sign_init(context);
  ASSIGN_OR_RETURN(rates.sign, BestRate([&] {
                     size = sizeof signature;
                     return EVP_PKEY_sign(context, signature, &size, digest, sizeof digest);
                   }));
  EVP_PKEY_verify_init(context);
  ASSIGN_OR_RETURN(rates.verify, BestRate([&] {
                     return EVP_PKEY_verify(context, signature, size, digest, sizeof digest);
                   }));
  return rates;
}

}  // namespace pathseal::demo
