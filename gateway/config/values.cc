#include "gateway/config/values.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/address.h"
#include "base/escape.h"
#include "base/files.h"
#include "base/status.h"
#include "base/unicode.h"

namespace pathseal::gateway {

bool Endpoint::is_loopback() const {
  return afi() == bgpsec::kAfiIpv4 ? address[0] == 127 : host() == "::1";
}

std::string Endpoint::ToString() const {
  return afi() == bgpsec::kAfiIpv4 ? absl::StrCat(host(), ":", port)
                                   : absl::StrCat("[", host(), "]:", port);
}

absl::StatusOr<std::string> ParseAddress(std::string_view text) {
  const bool is_ipv6 = absl::StrContains(text, ':');
  in6_addr bytes{};
  if (absl::StrContains(text, '\0') ||
      inet_pton(is_ipv6 ? AF_INET6 : AF_INET, std::string(text).c_str(), &bytes) != 1) {
    return BadInput(Quote(text), " is not an IPv4 or IPv6 address; a name or a zone will not do");
  }
  if (IN6_IS_ADDR_UNSPECIFIED(&bytes)) return BadInput(Quote(text), " is no single address");
  if (is_ipv6 && (IN6_IS_ADDR_LINKLOCAL(&bytes) || IN6_IS_ADDR_V4MAPPED(&bytes))) {
    return BadInput(Quote(text), " is link-local or mapped; give a global address, or plain IPv4");
  }
  return std::string(AsString(ByteView(bytes.s6_addr).first(is_ipv6 ? 16 : 4)));
}

absl::StatusOr<Endpoint> ParseEndpoint(std::string_view text) {
  const absl::StatusOr<HostPort> parts = HostPort::Parse(text);
  if (!parts.ok()) {
    return BadInput(Quote(text),
                    " is not ADDRESS:PORT, such as 192.0.2.1:179 or [2001:db8::1]:179");
  }
  ASSIGN_OR_RETURN(std::string address, ParseAddress(parts->host));
  return Endpoint{std::move(address), parts->port};
}

absl::StatusOr<PrefixRange> ParsePrefixRange(std::string_view text) {
  const size_t dash = text.find('-');
  ASSIGN_OR_RETURN(const bgpsec::Prefix prefix, bgpsec::Prefix::FromText(text.substr(0, dash)));
  PrefixRange range{prefix, prefix.length()};
  const size_t bits = 8 * bgpsec::AddressSize(prefix.afi());
  if (dash != std::string_view::npos && (!absl::SimpleAtoi(text.substr(dash + 1), &range.longest) ||
                                         range.longest < prefix.length() || range.longest > bits)) {
    return BadInput("in ", Quote(text), ", the longest length must be from ", prefix.length(),
                    " to ", bits);
  }
  return range;
}

absl::StatusOr<std::string> ReadPassword(const std::filesystem::path& file) {
  ASSIGN_OR_RETURN(const SecretBytes saved, ReadSecretFile(file, 4096));
  ASSIGN_OR_RETURN(const SecretBytes text, At(QuotePath(file), SecretToUtf8(saved)));
  std::string_view line = AsString(text);
  while (absl::ConsumeSuffix(&line, "\n") || absl::ConsumeSuffix(&line, "\r")) {
  }
  if (line.empty() || line.size() > TCP_MD5SIG_MAXKEYLEN || absl::StrContains(line, '\n')) {
    return BadInput(QuotePath(file), " must hold one line of 1 to ", TCP_MD5SIG_MAXKEYLEN,
                    " bytes");
  }
  return std::string(line);
}

}  // namespace pathseal::gateway
