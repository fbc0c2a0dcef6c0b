// Finding the key in what a user sent, or saying what they sent instead.
#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "base/wiping.h"
#include "crypto/base/secret.h"

namespace pathseal::crypto {

enum class KeyForm { kSpki, kCertificate, kPkcs8, kSec1 };

constexpr bool IsPrivate(KeyForm form) { return form == KeyForm::kPkcs8 || form == KeyForm::kSec1; }

struct FoundKey {
  KeyForm form;
  SecretBytes fields;  // The contents of the outer SEQUENCE.
};

// The contents of three SEQUENCEs in a certificate.
struct CertificateParts {
  ByteView issuer, subject, spki;
};
std::optional<CertificateParts> SplitCertificate(ByteView fields);

enum class Prefer { kPublic, kPrivate };

// Takes DER or PEM, and goes by structure rather than by label. `prefer` chooses between PEM
// blocks. Of a certificate chain it takes the leaf; two keys of one kind are an error.
absl::StatusOr<FoundKey> FindKey(ByteView data, Prefer prefer);

}  // namespace pathseal::crypto
