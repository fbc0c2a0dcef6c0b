#include "gateway/metrics.h"

#include <array>
#include <mutex>

#include "base/address.h"
#include "base/metrics_page.h"
#include "base/status.h"

namespace pathseal::gateway {
namespace {

using metrics::Counter;
using metrics::Family;
using metrics::Gauge;

void AddSessions(metrics::Families& page, const Snapshot& snapshot) {
  Family up =
      Gauge(page, "pathseal_gateway_session_up",
            "1 while both halves of the session are established. If not, the log says why.");
  Family bgpsec = Gauge(page, "pathseal_gateway_session_bgpsec",
                        "1 while BGPsec is agreed with the neighbour in this direction.");
  Family falls = Counter(page, "pathseal_gateway_session_falls_total",
                         "Times that the established session has ended.");
  Family refused =
      Counter(page, "pathseal_gateway_refused_updates_total",
              "UPDATEs of the neighbour whose routes were treated as withdrawn. The log says why.");
  Family received = Gauge(page, "pathseal_gateway_received_routes",
                          "Routes that the router has from the neighbour, by verdict.");
  Family sent = Gauge(page, "pathseal_gateway_sent_routes",
                      "Routes of the router, by how the neighbour has them.");
  Family left_unsigned = Counter(page, "pathseal_gateway_unsigned_routes_total",
                                 "Routes that went to the neighbour unsigned, by cause.");
  Family rollover = Gauge(
      page, "pathseal_gateway_rollover_routes",
      "Routes that the neighbour has with an earlier key's signature. Revoke that only at 0.");
  for (const auto& [name, counts] : snapshot.sessions) {
    const metrics::Labels session = {{"session", name}};
    const auto add_each = [&](Family& family, std::string_view label, const auto& names,
                              const auto& values) {
      for (size_t i = 0; i < names.size(); ++i) {
        if (!names[i].empty()) family.Add({session[0], {label, names[i]}}, values[i]);
      }
    };
    up.Add(session, counts.is_up);
    bgpsec.Add({session[0], {"direction", "in"}}, counts.receives_bgpsec);
    bgpsec.Add({session[0], {"direction", "out"}}, counts.sends_bgpsec);
    rollover.Add(session, counts.to_sign_again);
    falls.Add(session, counts.falls);
    refused.Add(session, counts.refused_updates);
    add_each(received, "verdict", kVerdictNames, counts.received);
    add_each(sent, "state", kSentNames, counts.sent);
    add_each(left_unsigned, "cause", kCauseNames, counts.left_unsigned);
  }
}

}  // namespace

class Metrics::Page final : public prometheus::Collectable {
 public:
  std::vector<prometheus::MetricFamily> Collect() const override {
    const std::lock_guard lock(mutex);
    metrics::Families page;
    AddSessions(page, snapshot);
    Family server =
        Gauge(page, "pathseal_gateway_server_up",
              "1 while pathseald does this work for the gateway. If not, the log says why.");
    server.Add({{"work", "validate"}}, snapshot.can_validate);
    if (snapshot.can_sign) server.Add({{"work", "sign"}}, *snapshot.can_sign);
    Family key = Gauge(page, "pathseal_gateway_key_info",
                       "Always 1. The label gives the version of the key that signs.");
    if (!snapshot.ski.empty()) key.Add({{"ski", snapshot.ski}}, 1);
    return {page.begin(), page.end()};
  }

  mutable std::mutex mutex;
  Snapshot snapshot;
};

Metrics::Metrics() : page_(std::make_shared<Page>()) {}

absl::Status Metrics::Listen(const std::string& address) {
  if (address == address_) return absl::OkStatus();
  if (address.empty()) {
    endpoint_ = nullptr;
  } else {
    ASSIGN_OR_RETURN(const std::vector<TcpAddress> found,
                     At("metrics", ResolveTcpAddress(address)));
    ASSIGN_OR_RETURN(endpoint_,
                     At(address, metrics::Serve(std::array{found[0].ToString()}, page_)));
  }
  address_ = address;
  return absl::OkStatus();
}

void Metrics::Publish(Snapshot snapshot) {
  const std::lock_guard lock(page_->mutex);
  page_->snapshot = std::move(snapshot);
}

}  // namespace pathseal::gateway
