#include "gateway/routes/outbound.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "bgpsec/as_path.h"
#include "bgpsec/extend.h"

namespace pathseal::gateway {
namespace {

using bgpsec::Prefix;

constexpr size_t kLongestHop =
    bgpsec::kSegmentSize + bgpsec::kSignatureHeaderSize + bgpsec::kMaxSignatureSize;

}  // namespace

Outbound::Outbound(const Terms& terms)
    : terms_(terms),
      rules_{.local_as = terms.hub.signing.local_as,
             .families = terms.families,
             .drops_link_local = terms.config.next_hop != ByFamily<std::string>(),
             .next_hop = terms.config.next_hop},
      queue_(terms.hub.signing_desk, {terms.config.peer_as}, terms.wake) {
  terms_.hub.outbounds.push_back(this);
}

Outbound::~Outbound() {
  std::erase(terms_.hub.outbounds, this);
  for (Table::Slot slot = 0; slot < told_.slots(); ++slot) Remember({.slot = slot});
  terms_.report.counts.sent = {};
  terms_.report.counts.to_sign_again = 0;
}

std::optional<Fault> Outbound::Take(ByteView message) {
  const absl::StatusOr<Reading> reading = ReadUpdate(message, rules_);
  if (!reading.ok()) return FaultOfUpdate(message, reading.status());
  if (!reading->refusal.empty()) {
    terms_.report.Warn(
        absl::StrCat("treated a route of the router as withdrawn: ", reading->refusal));
  }
  for (const Prefix& prefix : reading->withdrawn) {
    if (const Table::Slot slot = told_.Find(prefix); slot != Table::kNone) Queue({.slot = slot}, 0);
  }
  for (const Announcement& announcement : reading->announced)
    Announce(announcement, reading->marks);
  if (reading->end_of_rib) queue_.Push({.afi = *reading->end_of_rib}, 0);
  return std::nullopt;
}

void Outbound::Announce(const Announcement& announcement, const Marks& marks) {
  const Route& route = *announcement.route;
  const bgpsec::AsPath as_path = *bgpsec::ParseAsPath(route.path());
  const Fingerprint fingerprint = FingerprintOf(route.next_hop(), route.attributes(), as_path);
  size_t bytes = route.size();  // Its prefixes share them.
  for (const Prefix& prefix : announcement.prefixes) {
    Job job{.slot = told_.FindOrAdd(prefix),
            .route = announcement.route,
            .fingerprint = fingerprint,
            .not_valid = marks.not_valid};
    std::variant<Recipe, Cause> plan =
        terms_.neighbour_validates[prefix.afi()] ? Cause::kNoKey : Cause::kNoBgpsec;
    if (terms_.signed_out[prefix.afi()])
      plan = FindRecipe(terms_.hub.signing, prefix, as_path, marks);
    Prospect prospect;
    if (const Recipe* recipe = std::get_if<Recipe>(&plan)) {
      job.recipe = *recipe;
      prospect =
          Examine(terms_.hub, prefix, *recipe, route.next_hop(), route.attributes(), fingerprint);
    } else {
      prospect.obstacle = std::get<Cause>(plan);
    }
    job.obstacle = prospect.obstacle;
    job.version = prospect.version;

    const Told& told = told_[job.slot].value;
    if (!job.obstacle && told.jobs == 0 && told.state == Sent::kSigned &&
        told.version == job.version && told.fingerprint == fingerprint && !WasAskedFor(job.slot)) {
      Remember(job);  // Only its marks can differ, so it needs no new signature.
    } else {
      Queue(std::move(job), std::exchange(bytes, 0), std::move(prospect.received));
    }
  }
}

void Outbound::Queue(Job job, size_t bytes, std::shared_ptr<const Route> received) {
  auto& [prefix, told] = told_[job.slot];
  ++told.jobs;
  if (job.route == nullptr || job.obstacle) return queue_.Push(std::move(job), bytes);
  bytes += kLongestHop + (received != nullptr ? received->size() : 0);  // For the answer.
  job.outgrows_any_message =
      received != nullptr && received->path().size() + kLongestHop > MaxPathSize(prefix);
  Question question{prefix, std::move(received), job.recipe.pcount};
  queue_.Push(std::move(job), bytes, std::move(question));
}

void Outbound::OnSignatures(uint32_t mark, const Prefix& prefix) {
  if (!terms_.signed_out[prefix.afi()]) return;
  const Table::Slot slot = told_.Find(prefix);
  if (slot == Table::kNone || told_[slot].value.source != mark) return;
  told_.MarkDue(slot);
  terms_.wake();
}

void Outbound::OnNewKey() {
  for (Table::Slot slot = 0; slot < told_.slots(); ++slot)
    SetHasOldKey(told_[slot].value, told_[slot].value.state == Sent::kSigned);
  StartRound();
}

void Outbound::GoOnSigningAgain(size_t routes) {
  if (told_.slots() < round_size_) round_left_ = 0;  // The table has been empty since.
  for (; routes > 0 && round_left_ > 0 && queue_.takes_chores(); --round_left_) {
    round_place_ = (round_place_ + 1) % round_size_;
    if (!told_[round_place_].value.recipe().is_possible()) continue;
    told_.MarkDue(round_place_);
    --routes;
  }
  if (told_.has_due()) terms_.wake();
}

// A router does not repeat a route that looks the same to it, so the gateway signs it again itself.
void Outbound::QueueChores() {
  const StringPool& pool = terms_.hub.pool;
  for (size_t step = 0; told_.has_due() && queue_.takes_chores(); ++step) {
    if (step == kChoresPerTurn) return terms_.wake();
    const Table::Slot slot = told_.TakeDue();
    const auto& [prefix, told] = told_[slot];
    // The delivery of a job looks for newer signatures itself.
    if (told.jobs > 0 || !told.recipe().is_possible()) continue;
    const ByteView next_hop = pool[told.next_hop], attributes = pool[told.attributes];
    Prospect prospect =
        Examine(terms_.hub, prefix, told.recipe(), next_hop, attributes, told.fingerprint);
    if (prospect.obstacle || prospect.version == told.version) continue;
    Queue({.slot = slot,
           .route = std::make_shared<Route>(next_hop, attributes, ByteView(), false),
           .fingerprint = told.fingerprint,
           .recipe = told.recipe(),
           .version = prospect.version,
           .is_chore = true},
          attributes.size(), std::move(prospect.received));
  }
}

void Outbound::Work(std::string& out) {
  QueueChores();
  queue_.Ask();
  UpdateWriter writer(out, terms_.longest_message);
  if (queue_.is_ready() && out.size() < kMostUnsentBytes)
    terms_.wake();  // There will be room for more.
  while (queue_.is_ready() && out.size() < kMostUnsentBytes) {
    queue_.Pop([&](const Job& job, const Answers* answers, size_t index) {
      Deliver(job, answers, index, writer);
    });
  }
}

void Outbound::Deliver(const Job& job, const Answers* answers, size_t index, UpdateWriter& writer) {
  if (job.slot == Table::kNone) return writer.EndOfRib(job.afi);
  auto& [prefix, told] = told_[job.slot];
  --told.jobs;
  if (job.route == nullptr) {
    Withdraw(job.slot, Sent::kAbsent, writer);
  } else {
    DeliverRoute(job, answers != nullptr ? &answers->paths[index] : nullptr, writer);
  }
  Remember(job);
  if (told.state == Sent::kAbsent && told.jobs == 0) return told_.Erase(job.slot);
  if (!job.recipe.is_possible()) return;
  if (answers != nullptr && !terms_.hub.IsActiveVersion(answers->ski)) {
    told.version = 0;
    SetHasOldKey(told, told.state == Sent::kSigned);
    return StartRound();
  }
  const bool lacked_the_server = !job.obstacle && answers == nullptr;
  if (lacked_the_server || VersionOf(terms_.hub, prefix, job.recipe) != job.version)
    told_.MarkDue(job.slot);
}

// `signed_path` is null if the server was not asked or is away, and empty if it refused.
void Outbound::DeliverRoute(const Job& job, const std::string* signed_path, UpdateWriter& writer) {
  auto& [prefix, told] = told_[job.slot];
  const Route& route = *job.route;
  const bool asked_for = !job.is_chore && WasAskedFor(job.slot);
  const auto holds_it = [&](Sent state) {
    return told.state == state && told.fingerprint == job.fingerprint;
  };

  if (signed_path != nullptr && !signed_path->empty()) {
    if (holds_it(Sent::kSigned) && told.version == job.version && !asked_for) return;
    told.version = job.version;
    return Send(job, {route.next_hop(), route.attributes(), AsBytes(*signed_path), true}, writer);
  }
  if (signed_path != nullptr && job.outgrows_any_message) {
    told.version = job.version;  // So that the earlier signatures are news again.
    return WithholdTooLong(job.slot, writer);
  }
  const Cause cause =
      job.obstacle.value_or(signed_path != nullptr ? Cause::kRefused : Cause::kServer);
  // What went out signed stays, until it can be signed again or the router changes it.
  // But a refresh gets an answer, unless only the server is lacking.
  const bool may_stay = job.recipe.is_possible() && (!asked_for || cause == Cause::kServer);
  if (job.is_chore || (may_stay && holds_it(Sent::kSigned))) {
    if (asked_for) told.version = 0;
    return;
  }
  told.version = 0;
  if (job.not_valid && terms_.neighbour_validates[prefix.afi()]) {
    terms_.report.Warn(absl::StrCat("withheld ", prefix.ToText(),
                                    ": it is not valid, and cannot be signed (",
                                    kCauseNames[static_cast<size_t>(cause)], ")"));
    return Withdraw(job.slot, Sent::kWithheld, writer);
  }
  if (holds_it(Sent::kUnsigned) && !asked_for) return;
  Send(job, {route.next_hop(), route.attributes(), route.path()}, writer);
  terms_.report.counts.left_unsigned[static_cast<size_t>(cause)] += told.state == Sent::kUnsigned;
}

void Outbound::Send(const Job& job, const Outline& outline, UpdateWriter& writer) {
  auto& [prefix, told] = told_[job.slot];
  if (!writer.Announce(prefix, outline, outline.is_signed ? nullptr : job.route)) {
    return WithholdTooLong(job.slot, writer);
  }
  SetState(told, outline.is_signed ? Sent::kSigned : Sent::kUnsigned);
  told.refreshes = refreshes_[prefix.afi()];
}

void Outbound::Withdraw(Table::Slot slot, Sent state, UpdateWriter& writer) {
  auto& [prefix, told] = told_[slot];
  if (told.state == Sent::kSigned || told.state == Sent::kUnsigned) writer.Withdraw(prefix);
  SetState(told, state);
}

void Outbound::WithholdTooLong(Table::Slot slot, UpdateWriter& writer) {
  terms_.report.Warn(absl::StrCat("withheld ", told_[slot].prefix.ToText(),
                                  ": it would not fit a message of ", terms_.longest_message,
                                  " bytes"));
  Withdraw(slot, Sent::kWithheld, writer);
}

void Outbound::Remember(const Job& job) {
  Told& told = told_[job.slot].value;
  StringPool& pool = terms_.hub.pool;
  const bool keeps = job.recipe.is_possible();
  pool.Release(std::exchange(told.next_hop, keeps ? pool.Keep(job.route->next_hop()) : 0));
  pool.Release(std::exchange(told.attributes, keeps ? pool.Keep(job.route->attributes()) : 0));
  told.fingerprint = job.fingerprint;
  told.source = job.recipe.source;
  told.pcount = job.recipe.pcount;
  told.originates = job.recipe.originates;
}

void Outbound::SetState(Told& told, Sent state) {
  terms_.report.counts.sent[static_cast<size_t>(told.state)] -= told.state != Sent::kAbsent;
  terms_.report.counts.sent[static_cast<size_t>(state)] += state != Sent::kAbsent;
  told.state = state;
  SetHasOldKey(told, false);
}

void Outbound::SetHasOldKey(Told& told, bool has_old_key) {
  terms_.report.counts.to_sign_again -= told.has_old_key;
  terms_.report.counts.to_sign_again += has_old_key;
  told.has_old_key = has_old_key;
}

bool Outbound::WasAskedFor(Table::Slot slot) const {
  return told_[slot].value.refreshes != refreshes_[told_[slot].prefix.afi()];
}

}  // namespace pathseal::gateway
