// X.509 certificates, through OpenSSL. No signature or trust is checked here.
#pragma once

#include <openssl/types.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/bytes.h"
#include "crypto/scheme/keys.h"

namespace pathseal::crypto {

// Owns one of OpenSSL's objects: Owned<X509, X509_free>.
template <auto kFree>
struct Freeing {
  void operator()(auto* object) const { kFree(object); }
};
template <class T, auto kFree>
using Owned = std::unique_ptr<T, Freeing<kFree>>;

// With one of OpenSSL's i2d functions. Empty if that fails.
template <class T>
std::string ToDer(int (*encode)(const T*, uint8_t**), const T* object) {
  const int size = encode(object, nullptr);
  std::string der(size > 0 ? size : 0, '\0');
  if (auto* out = reinterpret_cast<uint8_t*>(der.data()); size > 0) encode(object, &out);
  return der;
}

// Takes DER or PEM. One at a time, since a parsed certificate takes ten times its size.
// Unimplemented if the file holds none.
absl::Status ForEachCertificate(ByteView file, absl::FunctionRef<absl::Status(X509&)> visit);

std::string SpkiOf(const X509& certificate);
std::string NameOf(const X509& certificate);  // "the certificate ...", for messages.

// A date that cannot be read is long past.
absl::Time StartOf(const X509& certificate);
absl::Time ExpiryOf(const X509& certificate);

// The AS resources of RFC 3779.
struct AsRange {
  uint64_t first, last;
};
absl::StatusOr<std::vector<AsRange>> AsRangesOf(const X509& certificate);

struct Chain {
  PublicKey key;                          // Of the first.
  std::vector<std::string> certificates;  // In DER. Each is issued by the next.
};

// Takes one chain, in any order. Every error is INVALID_ARGUMENT.
absl::StatusOr<Chain> ReadChain(ByteView saved);

}  // namespace pathseal::crypto
