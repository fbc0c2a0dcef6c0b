#include "gateway/routes/inbound.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "base/byte_reader.h"
#include "bgpsec/as_path.h"
#include "bgpsec/path.h"
#include "gateway/routes/outbound.h"

namespace pathseal::gateway {
namespace {

using bgpsec::Prefix;

ReadingRules RulesForNeighbour(const Terms& terms) {
  const uint32_t local_as = terms.hub.signing.local_as;
  return {.local_as = local_as,
          .from_neighbour = bgpsec::Session{.local_as = local_as,
                                            .peer_as = terms.config.peer_as,
                                            .allow_pcount_zero = terms.config.route_server},
          .families = terms.families,
          .may_be_signed = terms.signed_in,
          .drops_link_local = terms.config.next_hop != ByFamily<std::string>()};
}

bool Touches(const KeyChanges& changes, const Route& route) {
  if (changes.all) return true;
  for (auto path = *bgpsec::Path::Parse(route.path()); path.size() > 0;
       path = path.WithoutNewest()) {
    crypto::Ski ski;
    StoreBytes(ski.data(), path.signatures().first(ski.size()));
    if (changes.keys.contains({path.segment(0).asn, ski})) return true;
  }
  return false;
}

}  // namespace

Inbound::Inbound(const Terms& terms, Received& received)
    : terms_(terms),
      rules_(RulesForNeighbour(terms)),
      mark_(MarkOfSession(terms.config.name)),
      received_(received),
      queue_(terms.hub.validation_desk, {terms.config.peer_as, terms.config.route_server},
             terms.wake) {
  terms_.hub.inbounds.push_back(this);
}

Inbound::~Inbound() { std::erase(terms_.hub.inbounds, this); }

std::optional<Fault> Inbound::Take(ByteView message) {
  using enum Job::Kind;
  const absl::StatusOr<Reading> reading = ReadUpdate(message, rules_);
  if (!reading.ok()) return FaultOfUpdate(message, reading.status());
  if (!reading->refusal.empty()) {
    ++terms_.report.counts.refused_updates;
    const std::string what =
        reading->withdrawn.empty() ? "a route" : reading->withdrawn.back().ToText();
    terms_.report.Warn(absl::StrCat("treated ", what, " as withdrawn: ", reading->refusal));
  }
  for (const Prefix& prefix : reading->withdrawn) queue_.Push({kWithdraw, prefix}, 0);
  for (const auto& [route, prefixes] : reading->announced) {
    size_t bytes = route->size();  // Its prefixes share them.
    for (const Prefix& prefix : prefixes) {
      queue_.Push({kAnnounce, prefix, route}, std::exchange(bytes, 0),
                  route->is_signed() ? std::optional(Question{prefix, route}) : std::nullopt);
    }
  }
  if (reading->end_of_rib) queue_.Push({.kind = kEndOfRib, .afi = *reading->end_of_rib}, 0);
  return std::nullopt;
}

std::optional<Fault> Inbound::Work(Clock::time_point now, std::string& out) {
  now_ = now;
  FindTouchedRoutes();
  if (now >= next_chores_) QueueChores();
  queue_.Ask();
  UpdateWriter writer(out, terms_.longest_message);
  if (queue_.is_ready() && out.size() < kMostUnsentBytes) Wake();  // There will be room for more.
  while (queue_.is_ready() && out.size() < kMostUnsentBytes) {
    queue_.Pop([&](const Job& job, const Answers* answers, size_t index) {
      Deliver(job, answers, index, writer);
    });
    if (received_.size() <= terms_.config.max_prefixes) continue;
    return Fault{
        ErrorCode::kTooManyPrefixes,
        absl::StrCat("it announces more than max_prefixes, which is ", terms_.config.max_prefixes)};
  }
  return std::nullopt;
}

void Inbound::OnKeysChanged(const KeyChanges& changes) {
  gathered_.all |= changes.all;
  if (!gathered_.all) gathered_.keys.insert(changes.keys.begin(), changes.keys.end());
  Wake();
}

// Routes that arrive meanwhile are judged by the new keys, or are marked as due on delivery.
void Inbound::FindTouchedRoutes() {
  if (slots_to_walk_ == ByFamily<size_t>()) {
    sought_ = std::exchange(gathered_, {});
    if (sought_.empty()) return;
    for (const uint16_t afi : kAfis) slots_to_walk_[afi] = received_.signed_routes(afi).slots();
  }
  for (const uint16_t afi : kAfis) {
    Received::SignedRoutes& routes = received_.signed_routes(afi);
    slots_to_walk_[afi] = std::min(slots_to_walk_[afi], routes.slots());
    for (size_t step = 0; step < kChoresPerTurn && slots_to_walk_[afi] > 0; ++step) {
      const size_t slot = --slots_to_walk_[afi];
      const Route* route = routes[slot].value.route.get();
      if (route != nullptr && Touches(sought_, *route)) routes.MarkDue(slot);
    }
  }
  Wake();
}

void Inbound::QueueChores() {
  for (const uint16_t afi : kAfis) {
    Received::SignedRoutes& routes = received_.signed_routes(afi);
    while (routes.has_due() && queue_.takes_chores()) {
      const auto& [prefix, held] = routes[routes.TakeDue()];
      queue_.Push({Job::Kind::kJudgeAgain, prefix, held.route}, held.route->size(),
                  Question{prefix, held.route});
    }
  }
}

void Inbound::Deliver(const Job& job, const Answers* answers, size_t index, UpdateWriter& writer) {
  if (job.kind == Job::Kind::kEndOfRib) {
    received_.DropStale(job.afi);
    return writer.EndOfRib(job.afi);
  }
  if (job.kind == Job::Kind::kWithdraw) return Withdraw(job.prefix, writer);
  const Route& route = *job.route;
  if (route.is_signed()) return DeliverSigned(job, answers, index, writer);
  if (!writer.Announce(job.prefix, {route.next_hop(), route.attributes(), route.path()},
                       job.route)) {
    return WithdrawTooLong(job.prefix, writer);
  }
  received_.PutUnsigned(job.prefix);
}

void Inbound::DeliverSigned(const Job& job, const Answers* answers, size_t index,
                            UpdateWriter& writer) {
  Received::SignedRoutes& routes = received_.signed_routes(job.prefix.afi());
  const bool is_chore = job.kind == Job::Kind::kJudgeAgain;
  Verdict verdict = answers != nullptr ? answers->verdicts[index] : Verdict::kUnchecked;
  bool is_news = true;
  if (is_chore) {
    const auto slot = routes.Find(job.prefix);
    if (slot == routes.kNone || routes[slot].value.route != job.route) return;  // It was replaced.
    if (answers == nullptr) verdict = routes[slot].value.verdict;
    is_news = verdict != routes[slot].value.verdict;
  }
  if (is_news) {
    const Route& route = *job.route;
    const std::string as_path = EncodeAsPath(ReconstructAsPath(*bgpsec::Path::Parse(route.path())));
    const std::string marks = EncodeMarks(rules_.local_as, verdict, mark_);
    if (!writer.Announce(job.prefix, {route.next_hop(), route.attributes(), AsBytes(as_path), false,
                                      AsBytes(marks)})) {
      return WithdrawTooLong(job.prefix, writer);
    }
  }
  const auto slot = received_.PutSigned(job.prefix, {job.route, verdict});
  if (answers == nullptr || !terms_.hub.IsCurrent(answers->key_set_id)) {
    routes.MarkDue(slot);
    // A replica whose keys lag would otherwise be asked without a pause.
    if (is_chore) next_chores_ = now_ + std::chrono::seconds(1);
  }
  if (is_chore) return;
  for (Outbound* outbound : terms_.hub.outbounds) outbound->OnSignatures(mark_, job.prefix);
}

void Inbound::Withdraw(const Prefix& prefix, UpdateWriter& writer) {
  received_.Erase(prefix);
  writer.Withdraw(prefix);
}

void Inbound::WithdrawTooLong(const Prefix& prefix, UpdateWriter& writer) {
  ++terms_.report.counts.refused_updates;
  terms_.report.Warn(absl::StrCat("treated ", prefix.ToText(),
                                  " as withdrawn: it would not fit a message to the router"));
  Withdraw(prefix, writer);
}

}  // namespace pathseal::gateway
