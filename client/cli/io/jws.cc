#include "client/cli/io/jws.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/escape.h"
#include "base/status.h"

namespace pathseal::io {

absl::StatusOr<Jws> Jws::Split(std::string_view line) {
  line = absl::StripAsciiWhitespace(line);
  if (line.size() >= 2 && line.starts_with('"') && line.ends_with('"'))
    line = line.substr(1, line.size() - 2);
  for (const std::string_view word : {"authorization:", "bearer "}) {
    if (absl::StartsWithIgnoreCase(line, word))
      line = absl::StripAsciiWhitespace(line.substr(word.size()));
  }
  const size_t dots = std::ranges::count(line, '.');
  if (dots == 4) return BadInput("it has five parts, so it is encrypted (JWE), and not signed");
  if (dots != 2) return BadInput("it is no compact JWS, which has three parts with dots between");
  Jws token{line.substr(0, line.find('.')), line.substr(0, line.rfind('.'))};
  // Some services pad it, against the standard. Any other second spelling would let a token pass a
  // list of revoked ones.
  const std::string_view text = line.substr(token.signed_part.size() + 1);
  constexpr size_t kLongestSignature = 4096;
  if (text.size() > kLongestSignature || !absl::WebSafeBase64Unescape(text, &token.signature) ||
      absl::WebSafeBase64Escape(token.signature) !=
          text.substr(0, text.find_last_not_of('=') + 1)) {
    return BadInput("its signature is not base64url");
  }
  return token;
}

absl::StatusOr<JwsHeader> ParseJwsHeader(std::string_view base64url, JsonParser& parser) {
  std::string json;
  if (!absl::WebSafeBase64Unescape(base64url, &json))
    return BadInput("its header is not base64url");
  JwsHeader header;
  std::set<std::string> seen;
  absl::Status status;
  const auto keep = [&](std::string_view name, std::string_view value, bool is_string) {
    // Another reader might take the other one.
    if (!seen.emplace(name).second) status = BadInput("its header has ", Quote(name, 32), " twice");
    if (name == "alg") header.alg = value;
    if (name == "kid" && (is_string || value != "null")) header.kid = value;
    header.has_crit |= name == "crit" || (name == "b64" && value != "true");
  };
  RETURN_IF_ERROR(At("its header", parser.ForEachMember(json, keep, /*with_nulls=*/true)));
  RETURN_IF_ERROR(status);
  return header;
}

}  // namespace pathseal::io
