#include "gateway/net/socket_options.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "base/status.h"

namespace pathseal::gateway {
namespace {

constexpr int kHighestTtl = 255;

template <class Value>
absl::Status SetOption(int fd, int level, int name, const Value& value, std::string_view purpose) {
  if (setsockopt(fd, level, name, &value, sizeof value) == 0) return absl::OkStatus();
  return absl::ErrnoToStatus(errno, absl::StrCat("cannot ", purpose));
}

absl::Status SetIpOption(int fd, uint16_t afi, int ipv4_name, int ipv6_name, int value,
                         std::string_view purpose) {
  return afi == bgpsec::kAfiIpv4 ? SetOption(fd, IPPROTO_IP, ipv4_name, value, purpose)
                                 : SetOption(fd, IPPROTO_IPV6, ipv6_name, value, purpose);
}

absl::Status SetTtl(int fd, uint16_t afi, int ttl) {
  return SetIpOption(fd, afi, IP_TTL, IPV6_UNICAST_HOPS, ttl, "set the TTL");
}

}  // namespace

absl::Status AllowBinding(int fd, uint16_t afi, bool transparent) {
  // An IPv6 socket takes this option too.
  RETURN_IF_ERROR(SetOption(fd, IPPROTO_IP, IP_FREEBIND, 1, "bind freely"));
  if (!transparent) return absl::OkStatus();
  return SetIpOption(fd, afi, IP_TRANSPARENT, IPV6_TRANSPARENT, 1,
                     "take the neighbour's address, which needs CAP_NET_RAW");
}

absl::Status SetPassword(int fd, const std::string& address, std::string_view password) {
  tcp_md5sig option{.tcpm_keylen = static_cast<uint16_t>(password.size())};
  password.copy(reinterpret_cast<char*>(option.tcpm_key), sizeof option.tcpm_key);
  option.tcpm_addr.ss_family = address.size() == 4 ? AF_INET : AF_INET6;
  void* place = &reinterpret_cast<sockaddr_in6&>(option.tcpm_addr).sin6_addr;
  if (address.size() == 4) place = &reinterpret_cast<sockaddr_in&>(option.tcpm_addr).sin_addr;
  std::memcpy(place, address.data(), address.size());
  return SetOption(fd, IPPROTO_TCP, TCP_MD5SIG, option, "use TCP MD5");
}

// Its SYN-ACK must pass the TTL security of any neighbour.
absl::Status PrepareListener(int fd, uint16_t afi) {
  RETURN_IF_ERROR(SetOption(fd, SOL_SOCKET, SO_REUSEADDR, 1, "reuse the address"));
  RETURN_IF_ERROR(SetOption(fd, IPPROTO_TCP, TCP_SAVE_SYN, 1, "keep the SYN"));
  return SetTtl(fd, afi, kHighestTtl);
}

absl::Status LimitHops(int fd, uint16_t afi, uint8_t hops, bool ttl_security) {
  RETURN_IF_ERROR(SetTtl(fd, afi, ttl_security ? kHighestTtl : hops));
  if (!ttl_security) return absl::OkStatus();
  return SetIpOption(fd, afi, IP_MINTTL, IPV6_MINHOPCOUNT, kHighestTtl + 1 - hops,
                     "use TTL security");
}

absl::Status CheckFirstHops(int fd, uint16_t afi, uint8_t hops) {
  std::array<uint8_t, 512> headers{};  // Of the SYN, from the IP header on.
  socklen_t size = headers.size();
  if (getsockopt(fd, IPPROTO_TCP, TCP_SAVED_SYN, headers.data(), &size) != 0) {
    return absl::ErrnoToStatus(errno, "cannot read the SYN");
  }
  const int ttl = headers[afi == bgpsec::kAfiIpv4 ? 8 : 7];
  if (ttl > kHighestTtl - hops) return absl::OkStatus();
  return BadInput("its TTL is ", ttl, ", which is too low for ttl_security");
}

}  // namespace pathseal::gateway
