#include "gateway/routes/hub.h"

#include <algorithm>

#include "absl/log/log.h"
#include "absl/strings/escaping.h"
#include "gateway/routes/inbound.h"
#include "gateway/routes/outbound.h"

namespace pathseal::gateway {

Hub::Hub(Desk::Caller validate, Desk::Caller sign)
    : validation_desk("validate", std::move(validate), [this] { WakeAll(); }),
      signing_desk("sign", std::move(sign), [this] { WakeAll(); }) {}

// A watch's first message tells nothing of what changed while there was none.
void Hub::OnRouterKeys(std::string id, const KeyChanges& changes) {
  const bool is_first = !std::exchange(is_watching_, true);
  if (id == key_set_id_) return;
  key_set_id_ = std::move(id);
  for (Inbound* inbound : inbounds)
    inbound->OnKeysChanged(is_first ? KeyChanges{.all = true} : changes);
}

void Hub::OnWatchEnded() {
  if (!std::exchange(is_watching_, false)) return;
  validation_desk.Doubt();
  signing_desk.Doubt();
}

bool Hub::IsCurrent(const std::string& key_set_id) {
  if (!is_watching_ && key_set_id != key_set_id_) {  // Then answers are the only news.
    OnRouterKeys(key_set_id, {});
    is_watching_ = false;
  }
  return key_set_id == key_set_id_;
}

void Hub::SetSigning(Signing new_signing) {
  const bool has_new_key = new_signing.key != signing.key;
  signing = std::move(new_signing);
  validation_desk.Doubt();
  signing_desk.Doubt();
  if (!has_new_key) return;
  active_ski_.clear();
  SignAllAgain();
}

void Hub::OnActiveVersion(const std::string& ski) {
  if (IsActiveVersion(ski)) return;
  active_ski_ = ski;
  LOG(INFO) << "The key " << signing.key << " has another active version, "
            << absl::BytesToHexString(ski) << ", so its routes are signed again";
  SignAllAgain();
}

bool Hub::IsActiveVersion(const std::string& ski) {
  if (active_ski_.empty()) active_ski_ = ski;
  return ski == active_ski_ || ski.empty();  // A server that has no versions names none.
}

void Hub::SignAllAgain() {
  ++key_changes;
  for (Outbound* outbound : outbounds) outbound->OnNewKey();
}

void Hub::Tick(Clock::time_point now) {
  validation_desk.Tick(now);
  signing.key.empty() ? signing_desk.Rest(now) : signing_desk.Tick(now);
  // A stall earns no burst.
  const std::chrono::duration<double> passed =
      std::min<Clock::duration>(now - std::exchange(last_tick_, now), std::chrono::seconds(1));
  allowance_ += passed.count() * static_cast<double>(signing.rollover_rate);
  const auto routes = static_cast<size_t>(allowance_);
  allowance_ -= static_cast<double>(routes);
  for (Outbound* outbound : outbounds) outbound->GoOnSigningAgain(routes);
}

void Hub::WakeAll() {
  for (Inbound* inbound : inbounds) inbound->Wake();
}

}  // namespace pathseal::gateway
