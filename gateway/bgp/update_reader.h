// Takes an UPDATE apart into what the gateway handles: prefixes, and the routes that they share.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "bgpsec/prefix.h"
#include "bgpsec/route.h"
#include "gateway/bgp/families.h"
#include "gateway/bgp/marks.h"
#include "gateway/bgp/message.h"

namespace pathseal::gateway {

// What an UPDATE says of its prefixes, in one piece of memory.
class Route {
 public:
  Route(ByteView next_hop, ByteView attributes, ByteView path, bool is_signed);

  ByteView next_hop() const { return AsBytes(bytes_).first(next_hop_size_); }

  // The value of BGPsec_PATH if it is signed, and otherwise of AS_PATH.
  ByteView path() const { return AsBytes(bytes_).subspan(next_hop_size_, path_size_); }
  bool is_signed() const { return is_signed_; }

  // The others that go on, each whole. They hold no mark.
  ByteView attributes() const { return AsBytes(bytes_).subspan(next_hop_size_ + path_size_); }

  size_t size() const { return bytes_.size(); }

 private:
  std::string bytes_;
  uint16_t path_size_;
  uint8_t next_hop_size_;
  bool is_signed_;
};

struct Announcement {
  std::shared_ptr<const Route> route;
  std::vector<bgpsec::Prefix> prefixes;  // Of one family, and not empty.
};

struct Reading {
  std::vector<bgpsec::Prefix> withdrawn;
  std::vector<Announcement> announced;
  Marks marks;
  std::optional<uint16_t> end_of_rib;  // Its family.
  std::string refusal;  // Why routes that it announces are among `withdrawn`, or passed over.
};

struct ReadingRules {
  uint32_t local_as = 0;
  std::optional<bgpsec::Session> from_neighbour;  // Empty for the router.
  Families families, may_be_signed;
  bool drops_link_local = false;   // From a next hop of two addresses.
  ByFamily<std::string> next_hop;  // Replaces the UPDATE's, unless it is empty.
};

// Takes a whole message. An error demands a reset of the session (RFC 7606).
absl::StatusOr<Reading> ReadUpdate(ByteView message, const ReadingRules& rules);

// The NOTIFICATION for a message that ReadUpdate has refused with `error`.
Fault FaultOfUpdate(ByteView message, const absl::Status& error);

}  // namespace pathseal::gateway
