// The state machine of one session, whose two halves rise and fall together. It has no socket or
// clock of its own.
#pragma once

#include <array>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "gateway/bgp/open.h"
#include "gateway/config/config.h"
#include "gateway/routes/hub.h"
#include "gateway/routes/inbound.h"
#include "gateway/routes/outbound.h"
#include "gateway/session/agreement.h"
#include "gateway/session/link.h"

namespace pathseal::gateway {

// Each side's OPEN is made from the other's, and its first KEEPALIVE waits for the other's. So a
// side that is there first waits on its connection, while the gateway calls the other.
class Session {
 public:
  // `wake` asks for a turn soon. `dial` must connect the link, or end it.
  Session(Hub& hub, SessionConfig config, std::function<void()> wake,
          std::function<void(std::shared_ptr<Link>)> dial);
  Session(const Session&) = delete;
  ~Session();

  // For a connection that this side has made.
  std::shared_ptr<Link> Accept(Side side, Clock::time_point now);

  // After anything has happened to a link, and several times a second.
  void Turn(Clock::time_point now);

  // Closes every link, with this NOTIFICATION.
  void Stop(const Fault& fault);

  // Has the router send its routes again, for new rules to apply to them.
  void ReviewRoutes();

  const SessionConfig& config() const { return config_; }
  Counts counts() const;

 private:
  struct Connection {
    Link* operator->() const { return link.get(); }
    bool is_confirmed() const { return heard_keepalive && sent_keepalive; }

    std::shared_ptr<Link> link;
    Clock::time_point heard;  // Its last message, or its start.
    std::optional<Open> open;
    bool sent_open = false, heard_keepalive = false, sent_keepalive = false;
    Clock::time_point next_keepalive, progressed;
    uint64_t bytes_sent = 0;  // At `progressed`.
    std::optional<Clock::time_point> drain_until;
  };

  struct Half {
    std::list<Connection> connections;
    std::optional<Open> told;  // The OPEN that this side gets.
    Connection* established = nullptr;
    Clock::time_point last_dial, next_dial;
    Clock::duration pause{};
  };

  static Side Opposite(Side side) {
    return side == Side::kRouter ? Side::kNeighbour : Side::kRouter;
  }
  Half& half(Side side) { return halves_[static_cast<size_t>(side)]; }
  bool is_up() const { return inbound_.has_value(); }
  std::vector<Connection*> Live(Side side);

  // session.cc: messages, timers, and the fall.
  void Read(Connection& connection);
  bool MayTake(const Connection& connection);
  void Handle(Connection& connection, ByteView message);
  void HandleNotification(Connection& connection, ByteView message);
  void HandleRefresh(Side from, ByteView body);
  void HandleEnd(Connection& connection);
  void Relay();
  void KeepAlive(Connection& connection);
  void Refuse(Connection& connection, const Fault& fault);
  void Lose(Connection& connection, const std::string& why);
  void Fall(const std::string& why, bool is_graceful);
  void Say(const std::string& text);

  // handshake.cc: from no connection to an established session.
  void Dial(Side side);
  void Hasten(Side side);
  void Postpone(Side side);
  void PostponeLong(Side side);
  void HandleOpen(Connection& connection, ByteView body);
  void Advance();
  const Open* HeardFrom(Side side);
  Open OpenFor(Side side, const Open& opposite) const;
  void ResolveCollision(Side side);
  void Rise();

  Hub& hub_;
  const SessionConfig config_;
  const std::function<void()> wake_;
  const std::function<void(std::shared_ptr<Link>)> dial_;
  Report report_;
  Received received_;
  std::array<Half, 2> halves_;
  bool has_been_up_ = false;
  Clock::time_point now_, next_warnings_;
  std::optional<Clock::time_point> stale_until_;
  std::array<std::string, 2> last_said_;  // Since it was last up.
  std::minstd_rand jitter_{std::random_device()()};

  // While it is up.
  std::optional<Agreement> agreement_;
  std::optional<Inbound> inbound_;
  std::optional<Outbound> outbound_;
};

inline std::string NameOf(Side side) {
  return side == Side::kRouter ? "the router" : "the neighbour";
}

}  // namespace pathseal::gateway
