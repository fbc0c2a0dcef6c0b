// The gateway's file of settings. docs/gateway.md describes each.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "bgpsec/prefix.h"
#include "gateway/bgp/families.h"

namespace pathseal::gateway {

struct Endpoint {
  uint16_t afi() const { return address.size() == 4 ? bgpsec::kAfiIpv4 : bgpsec::kAfiIpv6; }
  bool is_loopback() const;
  std::string host() const { return bgpsec::AddressToText(AsBytes(address)); }
  std::string ToString() const;
  auto operator<=>(const Endpoint&) const = default;

  std::string address;  // 4 or 16 bytes.
  uint16_t port = 0;
};

struct SessionConfig {
  // Whether `inside` has the neighbour's address, which is not this host's.
  bool is_transparent() const {
    return inside.address == neighbour.address && !inside.is_loopback();
  }
  bool operator==(const SessionConfig&) const = default;

  std::string name;
  uint32_t peer_as = 0;
  Endpoint neighbour, outside, inside, router;
  std::string password;  // For TCP MD5; secret. Empty for none.
  uint8_t hops = 1;      // How far away the neighbour may be.
  bool ttl_security = false, route_server = false, bgpsec_only = false;
  ByFamily<std::string> next_hop;  // Addresses, or empty.
  size_t max_prefixes = 4'000'000;
};

// A prefix, and all within it up to a length.
struct PrefixRange {
  bool Contains(const bgpsec::Prefix& other) const {
    return other.length() <= longest && prefix.Covers(other);
  }
  bool operator==(const PrefixRange&) const = default;

  bgpsec::Prefix prefix;
  size_t longest = 0;
};

// What decides how routes are signed.
struct Signing {
  uint32_t local_as = 0;
  std::string key;  // Its name on the server. Empty if nothing is signed.
  std::vector<PrefixRange> originate;
  size_t rollover_rate = 2000;  // Routes a second, on each session, that a new key signs again.
};

// Empty where they are not given.
struct ServerConfig {
  std::string address, server_ca, tls_cert, tls_key, server_name;
};

struct Config {
  // Errors name the file and the line. Paths in it start from its folder.
  static absl::StatusOr<Config> Load(const std::filesystem::path& file);

  ServerConfig server;
  Signing signing;
  std::string metrics;  // HOST:PORT, or empty.
  std::vector<SessionConfig> sessions;
};

}  // namespace pathseal::gateway
