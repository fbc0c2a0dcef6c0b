// The routes of all BGP sessions in a capture, in bounded memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <optional>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "bgpsec/capture/packet.h"
#include "bgpsec/capture/stream.h"
#include "bgpsec/mrt/entry.h"
#include "bgpsec/mrt/speaker.h"

namespace pathseal::bgpsec::capture {

// A connection is BGP if it has port 179, or from its first segment that starts with a message.
class Sessions {
 public:
  struct Callbacks {
    // Its ASes are 0 where the capture lacks that side's OPEN. An UPDATE that is too broken to
    // show its prefixes comes whole, with `has_prefix` false.
    std::function<void(const mrt::Entry& entry, bool has_prefix)> on_route;
    // Each names its connection.
    std::function<void(std::string_view)> on_loss, on_note;
  };

  // Of a session that lacks its OPENs, where the user has named them; otherwise 0.
  struct Ends {
    uint32_t local_as = 0, peer_as = 0;
  };

  // `add_path` settles whether prefixes have path identifiers.
  Sessions(Callbacks callbacks, std::optional<bool> add_path, Ends ends)
      : callbacks_(std::move(callbacks)), add_path_(add_path), ends_(ends) {}

  void Add(const Segment& segment, uint32_t time);

  // At the end of the capture.
  void End();

  const mrt::Remarks& remarks() const { return remarks_; }

  // Those that the local AS has sent to a peer that is not named. They are passed over.
  uint64_t sent_routes() const { return sent_routes_; }

 private:
  // Past these, the connection that has been silent longest is ended.
  static constexpr size_t kMostConnections = 16'384, kMostBytes = 64 << 20;

  enum class Role { kUnknown, kLocal, kPeer };
  struct Side {
    std::string address;
    uint16_t port;
    Stream stream;  // What it sends.
    mrt::Speaker speaker;
    Role role = Role::kUnknown;  // As its routes show, where no OPEN does.
  };
  struct Connection {
    size_t bytes() const { return sides[0].stream.bytes() + sides[1].stream.bytes(); }

    std::string name;
    std::array<Side, 2> sides;
  };
  class Direction;

  void Close(std::list<Connection>::iterator connection);

  const Callbacks callbacks_;
  const std::optional<bool> add_path_;
  const Ends ends_;
  uint64_t sent_routes_ = 0;
  std::list<Connection> connections_;  // The one that was heard last is at the end.
  absl::flat_hash_map<std::string_view, std::list<Connection>::iterator> by_name_;
  size_t bytes_ = 0;
  uint32_t time_ = 0;
  mrt::Remarks remarks_;
};

}  // namespace pathseal::bgpsec::capture
