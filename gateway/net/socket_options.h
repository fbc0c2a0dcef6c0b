// What BGP's sockets need of Linux.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "gateway/config/config.h"

namespace pathseal::gateway {

// Before bind. The address need not be up yet; with `transparent`, it need not be this host's.
absl::Status AllowBinding(int fd, uint16_t afi, bool transparent);

// TCP MD5 (RFC 2385) with one address, before connect or on a listener. An empty password ends it.
absl::Status SetPassword(int fd, const std::string& address, std::string_view password);

absl::Status PrepareListener(int fd, uint16_t afi);

// Sets how far packets go, and with TTL security (RFC 5082) from how far they may come.
absl::Status LimitHops(int fd, uint16_t afi, uint8_t hops, bool ttl_security);

// For a connection from a prepared listener, which took its first packets from any distance.
absl::Status CheckFirstHops(int fd, uint16_t afi, uint8_t hops);

}  // namespace pathseal::gateway
