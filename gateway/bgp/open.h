// OPEN messages, with the capabilities that the gateway passes on.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <variant>

#include "base/bytes.h"
#include "gateway/bgp/families.h"
#include "gateway/bgp/message.h"

namespace pathseal::gateway {

// RFC 4724. The flag of RFC 8538 is left out, so a NOTIFICATION always ends a session's routes.
struct GracefulRestart {
  bool operator==(const GracefulRestart&) const = default;

  bool has_restarted = false;
  uint16_t seconds = 0;
  Families families, kept_forwarding;
};

struct Open {
  // Refuses one that is not from `asn`, lacks AS numbers of four bytes, or has neither family.
  static std::variant<Open, Fault> Parse(ByteView body, uint32_t asn);

  std::string ToMessage() const;
  bool operator==(const Open&) const = default;

  uint32_t asn = 0;
  uint16_t hold_seconds = 0;
  uint32_t identifier = 0;
  Families families;
  bool route_refresh = false, extended_messages = false;
  std::optional<GracefulRestart> restart;
  std::set<uint8_t> roles;  // RFC 9234. Two at most, which is enough to show that they differ.
  Families sends_bgpsec, receives_bgpsec;
  std::set<std::string> removed;  // The names of its other capabilities.
};

// The capabilities of BGPsec, as an OPEN or a NOTIFICATION lists them.
std::string BgpsecCapabilities(Families sends, Families receives);

}  // namespace pathseal::gateway
