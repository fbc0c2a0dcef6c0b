// Whether a client's certificate still holds. TLS asks only once, as the connection opens.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/time/time.h"
#include "openssl/types.h"

namespace pathseal::server {

// Thread-safe. It remembers its verdicts, so a change of authorities takes a new object.
class Authorities {
 public:
  explicit Authorities(std::string_view pem);

  // OK or PERMISSION_DENIED. `pem` has the client's certificate, and then those that it sent along.
  absl::Status Check(const std::string& pem) const;

 private:
  struct Verdict {
    absl::Status status;
    absl::Time until;
  };

  Verdict Judge(std::string_view pem) const;

  const std::shared_ptr<X509_STORE> store_;
  mutable std::mutex mutex_;
  mutable absl::flat_hash_map<std::string, Verdict> verdicts_;
};

}  // namespace pathseal::server
