// The gateway: single messages, and two whole sessions under any order of events.
#include <deque>
#include <memory>
#include <variant>

#include "absl/log/check.h"
#include "absl/log/globals.h"
#include "base/byte_reader.h"
#include "bgpsec/testing/reference.h"
#include "gateway/bgp/open.h"
#include "gateway/bgp/update_reader.h"
#include "gateway/bgp/update_writer.h"
#include "gateway/session/session.h"
#include "tests/fuzz/target.h"

namespace pathseal::fuzz {
namespace gateway_targets {

using gateway::Clock;
using gateway::Link;
using gateway::MessageType;
using gateway::Side;
using reference::BigEndian;
using reference::FromHex;

constexpr uint32_t kLocalAs = 64500, kFirstPeerAs = 64501;
constexpr gateway::Families kBoth = {true, true};

gateway::ReadingRules RulesOfANeighbour() {
  return {kLocalAs, bgpsec::Session{.local_as = kLocalAs, .peer_as = kFirstPeerAs}, kBoth, kBoth};
}

std::string OpenOf(uint32_t asn) {
  return gateway::Open{.asn = asn,
                       .hold_seconds = 9,
                       .identifier = asn,
                       .families = kBoth,
                       .route_refresh = true,
                       .restart = gateway::GracefulRestart{false, 20, kBoth, kBoth},
                       .sends_bgpsec = kBoth,
                       .receives_bgpsec = kBoth}
      .ToMessage();
}

std::string Message(MessageType type, std::string_view body = "") {
  std::string message;
  AppendMessage(message, type, body);
  return message;
}

std::string SignedUpdate() {
  return reference::SignedPath().Extend(reference::Router(kFirstPeerAs), kLocalAs).Update();
}

// As the router sends that one on.
std::string MarkedUpdate() {
  using reference::Attribute;
  const std::string marks =
      EncodeMarks(kLocalAs, gateway::Verdict::kNotValid, gateway::MarkOfSession("0"));
  return reference::Update(
      reference::Origin() +
          Attribute(0x40, bgpsec::kAsPath,
                    FromHex("0202") + BigEndian(kLocalAs, 4) + BigEndian(kFirstPeerAs, 4)) +
          Attribute(0x40, bgpsec::kNextHop, FromHex("c0000201")) +
          Attribute(0xc0, bgpsec::kLargeCommunities, marks),
      FromHex("18c00002 080a"));
}

Seeds MessageSeeds() {
  Seeds seeds = {OpenOf(kFirstPeerAs), SignedUpdate(), MarkedUpdate(),
                 reference::Update("", "", FromHex("080a"))};
  for (std::string& seed : seeds) seed.erase(0, bgpsec::kMessageHeaderSize - 1);
  return seeds;
}

// The input is a type and a body. What is accepted must read the same once it has been written.
void OneMessage(ByteView input) {
  if (input.empty() || input.size() > 60'000) return;
  const std::string message = Message(MessageType{input[0]}, AsString(input.subspan(1)));
  if (gateway::CheckHeader(AsBytes(message), bgpsec::kMaxMessageSize)) return;
  const ByteView body = gateway::BodyOf(AsBytes(message));
  CHECK_EQ(gateway::DescribeNotification(body).find('\n'), std::string::npos);
  auto parsed = gateway::Open::Parse(body, kFirstPeerAs);
  if (auto* open = std::get_if<gateway::Open>(&parsed)) {
    open->removed.clear();
    CHECK(std::get<gateway::Open>(gateway::Open::Parse(gateway::BodyOf(AsBytes(open->ToMessage())),
                                                       kFirstPeerAs)) == *open);
  }
  const auto reading = ReadUpdate(AsBytes(message), RulesOfANeighbour());
  if (!reading.ok()) return;
  for (const auto& [route, prefixes] : reading->announced) {
    std::string written;
    CHECK(gateway::UpdateWriter(written, bgpsec::kMaxMessageSize)
              .Announce(prefixes[0], {route->next_hop(), route->attributes(), route->path(),
                                      route->is_signed()}));
    const gateway::Reading again = ReadUpdate(AsBytes(written), RulesOfANeighbour()).value();
    CHECK(again.announced.size() == 1 && again.announced[0].prefixes == std::vector{prefixes[0]})
        << again.refusal;
    const gateway::Route& same = *again.announced[0].route;
    CHECK(same.size() == route->size() && AsString(same.path()) == AsString(route->path()));
    CHECK(!again.marks.session && !again.marks.not_valid);
  }
}

// An event is one of these, a byte that picks its session, side and direction, and some data.
enum Event : uint8_t { kConnect, kSend, kHangUp, kWait, kAnswer, kFail, kChangeKeys, kEvents };

std::string EventOf(Event event, uint8_t target = 0, std::string_view data = "") {
  return std::string{static_cast<char>(event), static_cast<char>(target)} +
         BigEndian(data.size(), 2) + std::string(data);
}

// Two sessions, with a server that answers when it is told to.
class Stage {
 public:
  Stage() : hub_(Caller(), Caller()) {
    hub_.SetSigning({kLocalAs, "key", {{*bgpsec::Prefix::FromText("10.0.0.0/8"), 8}}});
    for (uint32_t i = 0; i < 2; ++i) {
      const gateway::SessionConfig config{.name = std::to_string(i),
                                          .peer_as = kFirstPeerAs + i,
                                          .bgpsec_only = i == 1,
                                          .max_prefixes = 50};
      sessions_.emplace_back(
          hub_, config, [] {},
          [this, i](const std::shared_ptr<Link>& link) {
            links_[i << 2 | static_cast<uint8_t>(link->side) << 1 | 1] = link;
          });
    }
  }

  ~Stage() {
    sessions_.clear();
    CHECK_EQ(hub_.pool.size(), 0U);
  }

  void Play(Event event, uint8_t target, ByteView data) {
    std::shared_ptr<Link>& link = links_[target % links_.size()];
    if (event == kConnect && target % 2 == 0)
      link = sessions_[target >> 2 & 1].Accept(static_cast<Side>(target >> 1 & 1), now_);
    if (event == kConnect && link != nullptr && !link->ended) link->connected = true;
    if (event == kSend && link != nullptr && link->connected && !link->ended)
      link->input += AsString(data);
    if (event == kHangUp && link != nullptr) link->ended = "gone";
    if (event == kWait) now_ += std::chrono::milliseconds(100 * target);
    if (event == kAnswer || event == kFail) Answer(event == kAnswer, target);
    if (event == kChangeKeys) hub_.OnRouterKeys(std::to_string(target), {.all = true});
    hub_.Tick(now_);
    for (int turn = 0; turn < 2; ++turn) {
      for (gateway::Session& session : sessions_) session.Turn(now_);
    }
    for (const auto& each : links_) {
      if (each != nullptr) CheckOutput(*each);
    }
  }

 private:
  struct Call {
    size_t questions;
    gateway::Desk::Finish finish;
    std::weak_ptr<void> held;
  };

  gateway::Desk::Caller Caller() {
    return [this](const gateway::Batch& batch, Clock::duration, gateway::Desk::Finish finish) {
      for (const gateway::Question& question : batch.questions) {
        CHECK(question.route != nullptr ? question.route->is_signed()
                                        : question.prefix.ToText() == "10.0.0.0/8");
      }
      const auto held = std::make_shared<int>();
      calls_.push_back({batch.questions.size(), std::move(finish), held});
      return held;
    };
  }

  void Answer(bool succeeds, uint8_t choice) {
    for (const Call& call : std::exchange(calls_, {})) {
      if (call.held.expired()) continue;
      const gateway::Answers answers{
          std::vector(call.questions, static_cast<gateway::Verdict>(1 + choice % 2)),
          std::to_string(choice / 4),
          std::vector<std::string>(call.questions, choice % 4 == 3 ? "" : "signed")};
      succeeds ? call.finish(answers)
               : call.finish(absl::Status(static_cast<absl::StatusCode>(1 + choice % 16), "no"));
    }
  }

  // Whole messages; no BGPsec_PATH for the router, and no mark for the neighbour.
  static void CheckOutput(Link& link) {
    for (ByteView rest = AsBytes(link.output); !rest.empty();
         rest = rest.subspan(gateway::LengthOf(rest))) {
      CHECK(link.connected && !gateway::CheckHeader(rest, bgpsec::kMaxMessageSize) &&
            gateway::LengthOf(rest) <= rest.size());
      if (gateway::TypeOf(rest) != MessageType::kUpdate) continue;
      const bgpsec::Update update =
          bgpsec::ParseUpdate(rest.first(gateway::LengthOf(rest))).value();
      CHECK(link.side == Side::kNeighbour || !update.attributes.bgpsec_path);
      for (ByteReader attributes(update.attributes.all);
           link.side == Side::kNeighbour && !attributes.empty();) {
        const bgpsec::Attribute attribute = bgpsec::ReadAttribute(attributes);
        if (attribute.type != bgpsec::kLargeCommunities) continue;
        CHECK_EQ(gateway::Marks().Extract(attribute.value, kLocalAs).size(),
                 attribute.value.size());
      }
    }
    link.bytes_sent += std::exchange(link.output, "").size();
  }

  Clock::time_point now_ = Clock::time_point() + std::chrono::hours(1);
  std::vector<Call> calls_;
  gateway::Hub hub_;
  std::array<std::shared_ptr<Link>, 8> links_;
  std::deque<gateway::Session> sessions_;
};

Seeds SessionSeeds() {
  std::string rise;
  for (const uint8_t link : {0, 2, 4, 6}) {
    const uint32_t asn = link % 4 == 2 ? kLocalAs : kFirstPeerAs + link / 4;
    rise += EventOf(kConnect, link) + EventOf(kSend, link, OpenOf(asn));
  }
  for (const uint8_t link : {0, 2, 4, 6})
    rise += EventOf(kSend, link, Message(MessageType::kKeepalive));
  const std::string transit =
      EventOf(kSend, 0, SignedUpdate()) + EventOf(kAnswer) + EventOf(kSend, 6, MarkedUpdate());
  const std::string collision =
      EventOf(kWait, 1) + EventOf(kConnect, 1) + EventOf(kSend, 1, OpenOf(kFirstPeerAs));
  return {
      rise + transit + EventOf(kAnswer) + EventOf(kChangeKeys, 1) + EventOf(kAnswer, 5) + transit,
      rise + transit + EventOf(kFail) + EventOf(kWait, 20) + EventOf(kAnswer) + EventOf(kAnswer) +
          EventOf(kSend, 4, Message(MessageType::kRouteRefresh, FromHex("00010001"))) + transit,
      collision + rise + transit + EventOf(kHangUp) + EventOf(kWait, 70) + rise +
          EventOf(kSend, 0, reference::Update("")),
      rise + EventOf(kSend, 2, Message(MessageType::kNotification, FromHex("0602 02 6869"))) +
          EventOf(kWait, 255)};
}

void Sessions(ByteView input) {
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);
  Stage stage;
  for (ByteReader script(input); !script.empty();) {
    const Event event{static_cast<uint8_t>(script.U8() % kEvents)};
    const uint8_t target = script.U8();
    stage.Play(event, target, script.Bytes(script.U16()));
  }
}

}  // namespace gateway_targets

std::vector<Target> GatewayTargets() {
  return {{"bgp_message", gateway_targets::MessageSeeds, gateway_targets::OneMessage},
          {"bgp_session", gateway_targets::SessionSeeds, gateway_targets::Sessions}};
}

}  // namespace pathseal::fuzz
