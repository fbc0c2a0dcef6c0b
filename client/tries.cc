#include "client/tries.h"

#include <algorithm>
#include <random>

#include "absl/strings/match.h"
#include "client/channels.h"
#include "google/protobuf/descriptor.pb.h"
#include "proto/retries.h"

namespace pathseal::client {
namespace {

// Each file of the API has one service, beside its requests.
bool IsRepeatable(const google::protobuf::Descriptor& request) {
  const google::protobuf::ServiceDescriptor& service = *request.file()->service(0);
  for (int i = 0; i < service.method_count(); ++i) {
    if (service.method(i)->input_type() != &request) continue;
    return service.method(i)->options().idempotency_level() !=
           google::protobuf::MethodOptions::IDEMPOTENCY_UNKNOWN;
  }
  return false;
}

}  // namespace

Tries::Tries(const google::protobuf::Descriptor& request, bool is_choosy,
             std::chrono::milliseconds retry_for, Deadline deadline)
    : is_repeatable_(IsRepeatable(request)),
      is_choosy_(is_choosy),
      retry_for_(retry_for),
      deadline_(deadline),
      outages_left_(is_choosy ? 2 : 1),
      wants_router_keys_(is_choosy) {}

bool Tries::MayPass(const absl::Status& status) {
  // Only gRPC's words tell a message that is too large from overload.
  return absl::IsUnavailable(status) || absl::IsCancelled(status) ||
         (absl::IsResourceExhausted(status) &&
          !absl::StrContains(status.message(), "larger than max"));
}

std::optional<std::chrono::milliseconds> Tries::PauseAfter(const grpc::Status& status,
                                                           const grpc::ClientContext& context) {
  if (!MayPass(FromGrpc(status))) return std::nullopt;
  if (!is_repeatable_ && status.error_message() != kShuttingDown) return std::nullopt;
  if (!outlasts_overload_ && status.error_code() == grpc::RESOURCE_EXHAUSTED) return std::nullopt;
  outages_left_ -= context.GetServerTrailingMetadata().contains(kRetryPushback);
  if (outages_left_ == 0) return std::nullopt;
  const Deadline now = Deadline::clock::now();
  if (!end_) end_ = std::min(now + retry_for_, deadline_);
  if (wants_router_keys_ && status.error_code() == grpc::UNAVAILABLE) {
    wants_router_keys_ = false;
    return std::chrono::milliseconds(0);
  }
  wants_router_keys_ = is_choosy_;
  pause_ = std::min<std::chrono::milliseconds>(2 * pause_, std::chrono::seconds(1));
  // Uneven, so that the clients of one server do not all come back together.
  const auto pause = pause_ * (80 + std::random_device()() % 40) / 100;
  if (now + pause >= *end_) return std::nullopt;
  return pause;
}

}  // namespace pathseal::client
