// Session, from no connection to an established one.
#include <algorithm>
#include <utility>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gateway/session/session.h"

namespace pathseal::gateway {
namespace {

using std::chrono::milliseconds;

// Between calls to a side. The first of the longest two holds while the other side waits.
constexpr Clock::duration kFirstPause = milliseconds(500), kLongestUrgentPause = milliseconds(2000),
                          kLongestPause = milliseconds(10'000);

constexpr std::array kSides = {Side::kNeighbour, Side::kRouter};

std::string FamilyNames(Families families) {
  if (families.ipv4 == families.ipv6) return families.ipv4 ? "IPv4 and IPv6" : "none";
  return families.ipv4 ? "IPv4" : "IPv6";
}

}  // namespace

std::shared_ptr<Link> Session::Accept(Side side, Clock::time_point now) {
  now_ = now;
  // A side makes one connection at a time, so it has given up on an earlier one.
  for (Connection* older : Live(side)) {
    if (!(*older)->is_outgoing && older != half(side).established && !(*older)->closed) {
      Lose(*older, NameOf(side) + " has connected anew");
    }
  }
  Hasten(Opposite(side));
  const auto link =
      std::make_shared<Link>(Link{.side = side, .is_outgoing = false, .connected = true});
  half(side).connections.push_back({.link = link, .heard = now});
  return link;
}

// The router is called only when the neighbour is there, since it counts each failure.
void Session::Dial(Side side) {
  const auto is_connected = [](const Connection* each) { return (*each)->connected; };
  if (now_ < half(side).next_dial || !Live(side).empty()) return;
  if (side == Side::kRouter && std::ranges::none_of(Live(Side::kNeighbour), is_connected)) return;
  const auto link = std::make_shared<Link>(Link{.side = side, .is_outgoing = true});
  half(side).connections.push_back({.link = link, .heard = now_});
  half(side).last_dial = now_;
  dial_(link);
}

// The other side waits, but must not set the pace.
void Session::Hasten(Side side) { half(side).next_dial = half(side).last_dial + kFirstPause; }

void Session::PostponeLong(Side side) {
  half(side).pause = kLongestPause;
  Postpone(side);
}

// At random, so that two gateways that face each other do not collide each time.
void Session::Postpone(Side side) {
  Clock::duration& pause = half(side).pause;
  pause = std::clamp(2 * pause, kFirstPause,
                     Live(Opposite(side)).empty() ? kLongestPause : kLongestUrgentPause);
  half(side).next_dial = now_ + pause * std::uniform_int_distribution(75, 100)(jitter_) / 100;
}

void Session::HandleOpen(Connection& connection, ByteView body) {
  const Side side = connection->side;
  std::variant<Open, Fault> open =
      Open::Parse(body, side == Side::kRouter ? hub_.signing.local_as : config_.peer_as);
  if (const Fault* fault = std::get_if<Fault>(&open)) return Refuse(connection, *fault);
  if (is_up()) {
    if (!agreement_->restarts_gracefully) return Refuse(connection, {ErrorCode::kCollision});
    // It has restarted, and its old connection is dead (RFC 4724, section 4.2).
    Fall(NameOf(side) + " has connected anew", /*is_graceful=*/true);
    connection->closed = false;
    Hasten(Opposite(side));
  }
  connection.open = std::get<Open>(std::move(open));
  const std::optional<Open>& passed_on = half(Opposite(side)).told;
  if (passed_on && *passed_on != OpenFor(Opposite(side), *connection.open)) {
    return Fall(NameOf(side) + " has changed its OPEN", /*is_graceful=*/true);
  }
  Advance();
}

const Open* Session::HeardFrom(Side side) {
  for (const Connection* connection : Live(side)) {
    if (connection->open) return &*connection->open;
  }
  return nullptr;
}

Open Session::OpenFor(Side side, const Open& opposite) const {
  return side == Side::kRouter
             ? OpenForRouter(opposite, !has_been_up_)
             : OpenForNeighbour(opposite, !hub_.signing.key.empty(), !has_been_up_);
}

// The connection stays that the higher identifier has made (RFC 4271, section 6.8; RFC 6286).
void Session::ResolveCollision(Side side) {
  const std::vector<Connection*> both = Live(side);
  const Open* theirs = HeardFrom(side);
  const std::optional<Open>& ours = half(side).told;
  if (both.size() < 2 || theirs == nullptr || !ours) return;
  const bool ours_stays =
      std::pair(ours->identifier, ours->asn) > std::pair(theirs->identifier, theirs->asn);
  Connection *winner = both[0], *loser = both[1];
  if ((*winner)->is_outgoing != ours_stays) std::swap(winner, loser);
  // A side that has accepted our OPEN knows of no collision. And a silent connection, such as a
  // call that is still ringing, must not cost one that works.
  if (loser->heard_keepalive && !winner->open) std::swap(winner, loser);
  if (!winner->open) return;
  if ((*loser)->connected) (*loser)->output += Fault{ErrorCode::kCollision}.ToMessage();
  Lose(*loser, "two connections of " + NameOf(side) + " collided");
}

void Session::Advance() {
  if (is_up()) return;
  if (config_.bgpsec_only && HeardFrom(Side::kRouter) != nullptr) {
    const Open ours = OpenFor(Side::kNeighbour, *HeardFrom(Side::kRouter));
    for (Connection* each : Live(Side::kNeighbour)) {
      if (!each->open || (*each)->closed) continue;
      if (const auto fault = Agreement(ours, *each->open).RequireBgpsec()) Refuse(*each, *fault);
    }
  }
  for (const Side side : kSides) {
    if (const Open* opposite = HeardFrom(Opposite(side)); opposite != nullptr && !half(side).told) {
      if (!Live(side).empty()) half(side).told = OpenFor(side, *opposite);
    }
    ResolveCollision(side);
    for (Connection* each : Live(side)) {
      if (!half(side).told || !(*each)->connected || std::exchange(each->sent_open, true)) continue;
      (*each)->output += half(side).told->ToMessage();
    }
  }
  const auto has_accepted = [](const Connection* each) {
    return each->sent_open && each->heard_keepalive;
  };
  for (const Side side : kSides) {
    if (std::ranges::none_of(Live(Opposite(side)), has_accepted)) continue;
    for (Connection* each : Live(side)) {
      if (!each->open || !each->sent_open || std::exchange(each->sent_keepalive, true)) continue;
      AppendMessage((*each)->output, MessageType::kKeepalive);
    }
  }
  const auto is_confirmed = [&](Side side) {
    return std::ranges::any_of(Live(side), &Connection::is_confirmed);
  };
  if (std::ranges::all_of(kSides, is_confirmed)) Rise();
}

void Session::Rise() {
  for (const Side side : kSides) {
    Half& own = half(side);
    own.pause = {};
    for (Connection* each : Live(side)) {
      if (own.established == nullptr && each->is_confirmed()) {
        own.established = each;
        each->heard = each->progressed = each->next_keepalive = now_;
      } else {
        (*each)->closed = true;
      }
    }
    const std::set<std::string>& removed = own.established->open->removed;
    LOG_IF(INFO, !removed.empty())
        << "Session " << config_.name << ": removed these capabilities of " << NameOf(side) << ": "
        << absl::StrJoin(removed, ", ");
  }
  Open neighbours = *half(Side::kNeighbour).established->open;
  neighbours.restart = half(Side::kRouter).told->restart;
  const Agreement& agreed = agreement_.emplace(*half(Side::kNeighbour).told, neighbours);
  stale_until_.reset();
  for (const uint16_t afi : kAfis) {
    if (!agreed.kept_from_before[afi]) received_.DropStale(afi);
  }
  const Terms terms{hub_,
                    config_,
                    report_,
                    wake_,
                    agreed.families,
                    agreed.signed_in,
                    agreed.signed_out,
                    agreed.neighbour_validates,
                    agreed.longest_message};
  inbound_.emplace(terms, received_);
  outbound_.emplace(terms);
  has_been_up_ = true;
  last_said_ = {};
  LOG(INFO) << "Session " << config_.name << " is up: both sides agree on "
            << FamilyNames(agreed.families) << "; BGPsec in for " << FamilyNames(agreed.signed_in)
            << ", out for " << FamilyNames(agreed.signed_out);
}

}  // namespace pathseal::gateway
