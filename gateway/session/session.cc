#include "gateway/session/session.h"

#include <algorithm>
#include <utility>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "base/byte_reader.h"

namespace pathseal::gateway {
namespace {

using std::chrono::seconds;

constexpr auto kConnectLimit = seconds(10), kHandshakeLimit = seconds(60);
constexpr auto kLeastSendHold = seconds(480);  // RFC 9687.
constexpr auto kDrainLimit = seconds(6);       // A little more than a route waits for the server.
constexpr auto kWarningPeriod = seconds(10);

}  // namespace

Session::Session(Hub& hub, SessionConfig config, std::function<void()> wake,
                 std::function<void(std::shared_ptr<Link>)> dial)
    : hub_(hub),
      config_(std::move(config)),
      wake_(std::move(wake)),
      dial_(std::move(dial)),
      report_{config_.name} {
  hub_.received_by_mark[MarkOfSession(config_.name)] = &received_;
}

Session::~Session() { hub_.received_by_mark.erase(MarkOfSession(config_.name)); }

std::vector<Session::Connection*> Session::Live(Side side) {
  std::vector<Connection*> live;
  for (Connection& connection : half(side).connections) {
    if (!connection->closed) live.push_back(&connection);
  }
  return live;
}

void Session::Turn(Clock::time_point now) {
  now_ = now;
  if (now >= next_warnings_) {
    report_.warnings_left = Report::kWarningsAtOnce;
    next_warnings_ = now + kWarningPeriod;
  }
  if (stale_until_ && now >= *stale_until_) {
    stale_until_.reset();
    for (const uint16_t afi : kAfis) received_.DropStale(afi);
  }
  for (Half& each : halves_) {
    for (Connection& connection : each.connections) Read(connection);
  }
  Advance();
  if (is_up()) Relay();
  for (const Side side : {Side::kNeighbour, Side::kRouter}) {
    if (!is_up()) Dial(side);
    half(side).connections.remove_if([](const Connection& each) { return each->closed; });
  }
}

void Session::Read(Connection& connection) {
  Link& link = *connection.link;
  const std::optional<Open>& told = half(link.side).told;
  ByteView rest = AsBytes(link.input);
  link.wants_input = true;
  while (!link.closed && rest.size() >= bgpsec::kMessageHeaderSize) {
    const bool is_extended = told && told->extended_messages;
    if (const auto fault =
            CheckHeader(rest, is_extended ? bgpsec::kMaxMessageSize : kPlainMessageSize)) {
      return Refuse(connection, *fault);
    }
    if (rest.size() < LengthOf(rest)) break;
    // A message that has to wait counts as heard: load must not end a session.
    if (is_up()) connection.heard = now_;
    link.wants_input = TypeOf(rest) == MessageType::kNotification || MayTake(connection);
    if (!link.wants_input) break;
    const ByteView message = rest.first(LengthOf(rest));
    rest = rest.subspan(message.size());
    Handle(connection, message);
  }
  link.input.erase(0, link.input.size() - rest.size());
  if (link.closed) return;
  if (link.ended && link.wants_input) return HandleEnd(connection);
  const bool is_late =
      now_ - connection.heard >= (link.connected ? kHandshakeLimit : kConnectLimit);
  if (is_late && &connection != half(link.side).established) {
    const bool is_waiting =
        connection.open && (!connection.sent_open || connection.heard_keepalive);
    Lose(connection, NameOf(is_waiting ? Opposite(link.side) : link.side) + " does not answer");
  }
}

// If not, its socket is not read either, which pushes back on the sender.
bool Session::MayTake(const Connection& connection) {
  const Side side = connection->side;
  if (&connection != half(side).established) return true;
  const bool is_full = side == Side::kNeighbour ? inbound_->is_full() : outbound_->is_full();
  return !is_full && (*half(Opposite(side)).established)->output.size() < 2 * kMostUnsentBytes;
}

void Session::Handle(Connection& connection, ByteView message) {
  const Side side = connection->side;
  const MessageType type = TypeOf(message);
  if (type == MessageType::kNotification) return HandleNotification(connection, message);
  if (type == MessageType::kOpen && !connection.open)
    return HandleOpen(connection, BodyOf(message));
  if (type == MessageType::kKeepalive && connection.open) {
    if (!std::exchange(connection.heard_keepalive, true)) Advance();
    return;
  }
  const bool is_established = &connection == half(side).established;
  if (type == MessageType::kOpen || !is_established) {
    return Refuse(connection, {is_established    ? ErrorCode::kUnexpectedInEstablished
                               : connection.open ? ErrorCode::kUnexpectedInOpenConfirm
                                                 : ErrorCode::kUnexpectedInOpenSent,
                               absl::StrCat("a message of type ", type, " is out of turn")});
  }
  if (type == MessageType::kRouteRefresh) return HandleRefresh(side, BodyOf(message));
  const std::optional<Fault> fault =
      side == Side::kNeighbour ? inbound_->Take(message) : outbound_->Take(message);
  if (fault) Refuse(connection, *fault);
}

void Session::HandleNotification(Connection& connection, ByteView message) {
  const Side side = connection->side;
  const std::string why =
      absl::StrCat(NameOf(side), " sent ", DescribeNotification(BodyOf(message)));
  const ErrorCode code{LoadU16(BodyOf(message).data())};
  const bool is_about_this_connection =
      code == ErrorCode::kCollision ||
      (code == ErrorCode::kConnectionRejected && Live(side).size() > 1);
  if (is_up() ? &connection != half(side).established : is_about_this_connection)
    return Lose(connection, why);
  for (Connection* other : Live(Opposite(side))) {
    const ByteView body = BodyOf(message.first(std::min(message.size(), kPlainMessageSize)));
    if ((*other)->connected)
      AppendMessage((*other)->output, MessageType::kNotification, AsString(body));
  }
  Fall(why, /*is_graceful=*/false);
}

// RFC 2918 has one that names no agreed family ignored. The marks of RFC 7313 were not offered.
void Session::HandleRefresh(Side from, ByteView body) {
  ByteReader reader(body);
  const uint16_t afi = reader.U16(), subtype_and_safi = reader.U16();
  if (!IsCarried(afi, subtype_and_safi) || !agreement_->families[afi] ||
      !half(from).told->route_refresh)
    return;
  if (from == Side::kNeighbour) outbound_->OnRefresh(afi);
  AppendMessage((*half(Opposite(from)).established)->output, MessageType::kRouteRefresh,
                AsString(body.first(4)));
}

void Session::ReviewRoutes() {
  if (!is_up() || agreement_->signed_out == Families()) return;
  if (!half(Side::kNeighbour).told->route_refresh) {
    return Stop(
        {ErrorCode::kReconfigured, "originate has changed, and the router lacks route refresh"});
  }
  for (const uint16_t afi : kAfis) {
    if (!agreement_->signed_out[afi]) continue;
    AppendMessage((*half(Side::kRouter).established)->output, MessageType::kRouteRefresh,
                  std::string{0, static_cast<char>(afi), 0, bgpsec::kSafiUnicast});
  }
}

// What a side said before a bare close still counts, if its routes are to be kept.
void Session::HandleEnd(Connection& connection) {
  const Side side = connection->side;
  if (&connection == half(side).established && agreement_->restarts_gracefully) {
    if (!connection.drain_until) connection.drain_until = now_ + kDrainLimit;
    connection.heard = now_;
    const bool is_idle = side == Side::kNeighbour ? inbound_->is_idle() : outbound_->is_idle();
    if (!is_idle && now_ < *connection.drain_until) return;
  }
  Lose(connection, absl::StrCat(connection->connected ? "lost " : "cannot connect to ",
                                NameOf(side), ": ", *connection->ended));
}

void Session::Relay() {
  Connection &neighbour = *half(Side::kNeighbour).established,
             &router = *half(Side::kRouter).established;
  if (const std::optional<Fault> fault = inbound_->Work(now_, router->output)) {
    Refuse(neighbour, *fault);
    return PostponeLong(Side::kNeighbour);  // It would only send too many again.
  }
  outbound_->Work(neighbour->output);
  KeepAlive(neighbour);
  if (is_up()) KeepAlive(router);
}

void Session::KeepAlive(Connection& connection) {
  Link& link = *connection.link;
  const Clock::duration hold = agreement_->hold;
  if (std::exchange(connection.bytes_sent, link.bytes_sent) != link.bytes_sent ||
      link.output.empty()) {
    connection.progressed = now_;
  }
  if (now_ - connection.progressed >= std::max<Clock::duration>(kLeastSendHold, 2 * hold)) {
    return Refuse(connection,
                  {ErrorCode::kSendHoldTimerExpired, "it has read nothing for minutes"});
  }
  if (hold == hold.zero()) return;
  if (now_ - connection.heard >= hold) {
    return Refuse(connection, {ErrorCode::kHoldTimerExpired, "its hold timer has expired"});
  }
  if (now_ < connection.next_keepalive) return;
  connection.next_keepalive = now_ + hold / 4;  // With a tick's delay, that is within a third.
  if (link.output.empty()) AppendMessage(link.output, MessageType::kKeepalive);
}

void Session::Refuse(Connection& connection, const Fault& fault) {
  const Side side = connection->side;
  if (connection->connected) connection->output += fault.ToMessage();
  const std::string why = absl::StrCat("refused ", NameOf(side), ": ", fault.why);
  if (&connection != half(side).established) return Lose(connection, why);
  // A bare close could leave this side's routes with the other.
  const ErrorCode code =
      fault.code == ErrorCode::kHoldTimerExpired ? fault.code : ErrorCode::kCease;
  (*half(Opposite(side)).established)->output += Fault{code}.ToMessage();
  Fall(why, /*is_graceful=*/false);
}

// The session goes on, unless something rests on this connection alone.
void Session::Lose(Connection& connection, const std::string& why) {
  const Side side = connection->side;
  connection->closed = true;
  if (&connection == half(side).established) return Fall(why, /*is_graceful=*/true);
  if (is_up()) return;
  // A side that has had its KEEPALIVE may be sending routes already.
  const bool is_vouched_for =
      connection.heard_keepalive &&
      std::ranges::any_of(Live(Opposite(side)), &Connection::sent_keepalive);
  const bool has_another = !Live(side).empty();
  if (is_vouched_for || (!has_another && half(Opposite(side)).told))
    return Fall(why, /*is_graceful=*/true);
  if (has_another) return;
  half(side).told.reset();
  Postpone(side);
  Say(why);
}

void Session::Stop(const Fault& fault) {
  for (const Side side : {Side::kNeighbour, Side::kRouter}) {
    for (Connection* connection : Live(side)) {
      if ((*connection)->connected) (*connection)->output += fault.ToMessage();
    }
  }
  Fall(fault.why, /*is_graceful=*/false);
}

// Closes every connection, after any NOTIFICATION that is in its output.
void Session::Fall(const std::string& why, bool is_graceful) {
  if (is_up()) {
    const Families kept = is_graceful ? agreement_->kept : Families();
    LOG(WARNING) << "Session " << config_.name << " is down: " << why
                 << (kept == Families() ? ""
                                        : absl::StrCat("; its routes stay for ",
                                                       agreement_->restart_time.count(), " s"));
    stale_until_ = now_ + agreement_->restart_time;
    inbound_.reset();
    outbound_.reset();
    received_.Retire(kept);
    agreement_.reset();
    ++report_.counts.falls;
  } else {
    Say(why);
  }
  for (Half& each : halves_) {
    for (Connection& connection : each.connections) connection->closed = true;
    each.told.reset();
    each.established = nullptr;
  }
  Postpone(Side::kNeighbour);
  Postpone(Side::kRouter);
}

// A session that stays down fails again and again, in a way or two.
void Session::Say(const std::string& text) {
  if (std::ranges::count(last_said_, text) != 0) return;
  last_said_ = {text, last_said_[0]};
  report_.Warn("not up: " + text);
}

Counts Session::counts() const {
  Counts counts = report_.counts;
  counts.is_up = is_up();
  counts.receives_bgpsec = is_up() && agreement_->signed_in != Families();
  counts.sends_bgpsec = is_up() && agreement_->signed_out != Families();
  counts.received = received_.Count();
  return counts;
}

}  // namespace pathseal::gateway
