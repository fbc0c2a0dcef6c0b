#include "server/metrics/failed_routes.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "bgpsec/update.h"
#include "server/metrics/usage.h"

namespace pathseal::server {
namespace {

auto KindOf(const bgpsec::Session& session, const engine::PathResult& result) {
  return std::tuple(session.peer_as, result.failing_as, result.fault);
}

std::shared_ptr<const FailedRoute> CopyOf(std::string_view caller, const bgpsec::Route& route,
                                          const bgpsec::Session& session,
                                          const engine::PathResult& result) {
  auto copy = std::make_shared<FailedRoute>(
      absl::Now(), std::string(caller.substr(0, Usage::kLongestName)),
      absl::StrCat(AsString(route.update), AsString(route.nlri), AsString(route.bgpsec_path)),
      route, result);
  copy->route.session = session;
  ByteView rest = AsBytes(copy->bytes);
  for (ByteView* part : {&copy->route.update, &copy->route.nlri, &copy->route.bgpsec_path}) {
    *part = rest.first(part->size());
    rest = rest.subspan(part->size());
  }
  return copy;
}

}  // namespace

void FailedRoutes::Sample(std::string_view caller, const engine::ValidatePathsRequest& request,
                          std::span<const engine::PathResult> results) {
  std::vector<decltype(KindOf({}, {}))> taken;
  for (size_t i = 0; i < results.size() && taken.size() < kMostFromABatch; ++i) {
    const engine::PathResult& result = results[i];
    if (result.state != bgpsec::PathState::kNotValid &&
        result.state != bgpsec::PathState::kMalformed) {
      continue;
    }
    const bgpsec::Route& route = request.routes[i];
    const bgpsec::Session session =
        route.session.value_or(request.session.value_or(bgpsec::Session()));
    const size_t size = route.update.size() + route.nlri.size() + route.bgpsec_path.size();
    if (size > bgpsec::kMaxMessageSize || std::ranges::count(taken, KindOf(session, result)) > 0)
      continue;
    taken.push_back(KindOf(session, result));
    Keep(CopyOf(caller, route, session, result));
  }
}

void FailedRoutes::Keep(std::shared_ptr<const FailedRoute> failure) {
  const auto kind_of = [](const auto& each) { return KindOf(*each->route.session, each->result); };
  const auto kind = kind_of(failure);
  const std::lock_guard lock(mutex_);
  routes_.push_front(std::move(failure));
  size_t alike = 0, kept = 0, bytes = 0;
  std::erase_if(routes_, [&](const auto& each) {
    if (kind_of(each) == kind && ++alike > kMostAlike) return true;
    return ++kept > kMostRoutes || (bytes += each->bytes.size()) > kMostBytes;
  });
}

std::vector<std::shared_ptr<const FailedRoute>> FailedRoutes::List() const {
  const std::lock_guard lock(mutex_);
  return {routes_.begin(), routes_.end()};
}

}  // namespace pathseal::server
