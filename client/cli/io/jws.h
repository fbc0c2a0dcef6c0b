// Tokens in the compact form of JWS (RFC 7515), such as JWTs.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/cli/io/json.h"

namespace pathseal::io {

// RFC 7518, section 3.4, and RFC 8812. A JWK names these curves as we do.
struct JwsAlgorithm {
  std::string_view name, curve;
};
inline constexpr JwsAlgorithm kJwsAlgorithms[] = {
    {"ES256", "P-256"}, {"ES384", "P-384"}, {"ES512", "P-521"}, {"ES256K", "secp256k1"}};

struct JwsHeader {
  std::string alg, kid;
  bool has_crit = false;  // It demands extensions, of which we know none.
};

// It views its line.
struct Jws {
  // Drops the space and quotes around the token, and a `Bearer` before it.
  static absl::StatusOr<Jws> Split(std::string_view line);

  std::string_view header;       // In base64url.
  std::string_view signed_part;  // The header and the payload.
  std::string signature;
};

absl::StatusOr<JwsHeader> ParseJwsHeader(std::string_view base64url, JsonParser& parser);

}  // namespace pathseal::io
