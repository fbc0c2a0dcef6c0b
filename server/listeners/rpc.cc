#include "server/listeners/rpc.h"

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/limits.h"
#include "base/status.h"
#include "grpc/grpc_security_constants.h"
#include "grpcpp/security/auth_context.h"
#include "proto/retries.h"
#include "server/admission/weigh.h"

namespace pathseal::server {
namespace {

// Handing a request of this size to another thread would add much to its latency.
constexpr Load kLight = {.requests = 1, .bytes = 4096, .items = 8};

// What a router sends as routes change, rather than a table. The answer is as small.
constexpr Load kFewRoutes = {.requests = 1, .bytes = 32 << 10, .items = 64};

// The message in one piece. That is a copy only if it arrived in several.
grpc::Slice Flatten(const grpc::ByteBuffer& message) {
  grpc::Slice slice;
  if (!message.TrySingleSlice(&slice).ok()) message.DumpToSingleSlice(&slice).IgnoreError();
  return slice;
}

void Wipe(const grpc::Slice& slice) {
  pathseal::Wipe(const_cast<uint8_t*>(slice.begin()), slice.size());
}

}  // namespace

absl::Status ShuttingDown() { return absl::UnavailableError(kShuttingDown); }

grpc::ByteBuffer ToMessage(wire::Writer writer) {
  auto* owner = new wire::Writer(std::move(writer));
  const ByteView bytes = owner->bytes();
  const grpc::Slice slice(
      const_cast<uint8_t*>(bytes.data()), bytes.size(),
      [](void* writer) { delete static_cast<wire::Writer*>(writer); }, owner);
  return {&slice, 1};
}

Rpc::Rpc(const google::protobuf::MethodDescriptor& descriptor, const CallEnvironment& environment)
    : environment_(environment),
      path_(absl::StrCat("/", descriptor.service()->full_name(), "/", descriptor.name())),
      index_(std::ranges::find(AllMethods(), descriptor.name(), &Method::name) -
             AllMethods().begin()) {
  CHECK_LT(index_, AllMethods().size()) << path_ << " has no entry in the table of methods";
  CHECK(descriptor.client_streaming() == streamed() &&
        descriptor.server_streaming() == (method().shape != Shape::kUnary))
      << path_ << " has another shape in the table of methods";
}

Caller Rpc::Identify(const grpc::CallbackServerContext& context) const {
  Caller caller{.door = environment_.door};
  if (caller.door != Door::kTcp) return caller;
  const bool needs_right = method().right != Right::kNone;
  if (needs_right) {
    caller.address = absl::StrReplaceAll(
        context.peer(), {{"ipv4:", ""}, {"ipv6:", ""}, {"%5B", "["}, {"%5D", "]"}});
  }
  const auto authentication = context.auth_context();
  if (authentication == nullptr) return caller;
  for (const char* part :
       {GRPC_X509_PEM_CERT_PROPERTY_NAME, GRPC_X509_PEM_CERT_CHAIN_PROPERTY_NAME}) {
    if (!needs_right) break;
    for (const grpc::string_ref& pem : authentication->FindPropertyValues(part))
      caller.certificates.append(pem.data(), pem.size());
  }
  for (const grpc::string_ref& name :
       authentication->FindPropertyValues(GRPC_PEER_DNS_PROPERTY_NAME)) {
    // The colon is what tells the two kinds apart, so neither may pose as the other.
    if (name.find(':') == grpc::string_ref::npos)
      caller.identities.emplace_back(name.data(), name.size());
  }
  for (const grpc::string_ref& name :
       authentication->FindPropertyValues(GRPC_PEER_URI_PROPERTY_NAME)) {
    if (name.find(':') != grpc::string_ref::npos)
      caller.identities.emplace_back(name.data(), name.size());
  }
  return caller;
}

absl::Status Rpc::Authorize(const Caller& caller, std::optional<std::string_view> key) const {
  return Authorize(caller, method().right, key);
}

absl::Status Rpc::Authorize(const Caller& caller, Right right,
                            std::optional<std::string_view> key) const {
  Access& access = environment_.core.access;
  absl::Status status = access.gate().Check(caller, right, key);
  if (!status.ok()) {
    access.RecordDenial({caller, method().name, key, 0, status.code()}, status.message());
    environment_.core.metrics.CountDenial(caller.door);
  }
  return status;
}

absl::Status Rpc::Admit(const Caller& caller) const {
  return environment_.open_calls.draining() ? ShuttingDown() : Authorize(caller, std::nullopt);
}

std::optional<Load> Rpc::LoadOf(grpc::ByteBuffer& request, Quota::Claim& thread) const {
  if (method().cost == Cost::kSlow || method().cost == Cost::kPage ||
      method().request == Secrecy::kSecret) {
    return Load{.requests = 1, .bytes = request.Length(), .items = 1};
  }
  // A copy is not kept: the request must go on counting against gRPC's quota while it waits. The
  // copy does not count there, so large ones are made one at a time.
  static constinit std::mutex large_copy;
  std::unique_lock turn(large_copy, std::defer_lock);
  if (request.Length() > kMaxMessageBytes / 4) turn.lock();
  const grpc::Slice bytes = Flatten(request);
  const Load load =
      Weigh({bytes.begin(), bytes.size()}, streamed(), method().cost == Cost::kByTargets);
  return load.Within(kLight) && thread.Resize(1) ? std::nullopt : std::optional(load);
}

Lane Rpc::LaneOf(const Exchange& exchange) const {
  const bool is_few =
      method().lane == Lane::kRoutes && exchange.load.value_or(kLight).Within(kFewRoutes);
  return is_few ? Lane::kFewRoutes : method().lane;
}

absl::Status Rpc::Handle(Exchange& exchange, Request& request, wire::Writer& out) const {
  const Core& core = environment_.core;
  RETURN_IF_ERROR(request.call.Check());
  // The owner passes any check, and is spared the extra decoding.
  if (method().key == KeyUse::kNoKey ||
      (exchange.caller.door == Door::kOwnerSocket && !core.access.audit().enabled())) {
    return method().handler(core, request, out);
  }
  // The handler's own decoder, so that the two cannot disagree about the name.
  std::string_view key;
  absl::Status status = request.Decode([&](const wire::Field& field) { field.Read(1, key); });
  if (status.ok()) status = Authorize(exchange.caller, key);
  RETURN_IF_ERROR(status);
  if (keystore::CheckKeyName(key).ok() || key.empty()) exchange.key = key;

  if (method().key != KeyUse::kAudited) return method().handler(core, request, out);

  const auto write_line = [&](size_t items, absl::StatusCode code, const AuditDetails& details) {
    return core.access.audit().Record({exchange.caller, method().name, key, items, code, details});
  };
  std::optional<absl::Status> recorded;
  request.record = [&](size_t items, const AuditDetails& details) {
    return *(recorded = write_line(items, absl::StatusCode::kOk, details));
  };
  request.require = [&](Right right) {
    absl::Status allowed = Authorize(exchange.caller, right, key);
    if (!allowed.ok()) recorded = allowed;  // A denial has its line.
    return allowed;
  };
  status = method().handler(core, request, out);
  // Unless its line says so already, or has just failed.
  if (!recorded || (recorded->ok() && !status.ok()))
    status.Update(write_line(0, status.code(), {}));
  return status;
}

absl::Status Rpc::Answer(Exchange& exchange) const {
  if (exchange.load) {
    environment_.core.metrics.CountWait(environment_.door,
                                        std::chrono::steady_clock::now() - exchange.arrival);
  }
  const grpc::Slice bytes = Flatten(exchange.request);
  const bool secret = method().request == Secrecy::kSecret;
  if (!secret) Discard(exchange.request);
  Request request{
      .bytes = {bytes.begin(), bytes.size()},
      .streamed = streamed(),
      .call = {.deadline = exchange.context.deadline(),
               .is_cancelled = [&] { return exchange.context.IsCancelled(); },
               .share = static_cast<size_t>(environment_.door) * kLanes +
                        static_cast<size_t>(LaneOf(exchange))},
      .may_see =
          [&](std::string_view name) {
            return environment_.core.access.gate().Check(exchange.caller, Right::kRead, name).ok();
          },
      .caller = exchange.caller.name(),
  };
  wire::Writer out;
  absl::Status status;
  const auto handle = [&] { status = Handle(exchange, request, out); };
  streamed() ? out.Nested(1, handle) : handle();
  if (!status.ok()) out = {};
  if (!status.ok() && !request.is_counted) CountAsErrors(exchange.caller, request.bytes);
  if (request.failure_will_last && !streamed())
    exchange.context.AddTrailingMetadata(kRetryPushback, "-1");
  if (streamed() && !status.ok()) {
    out.Nested(2, [&] {
      out.Number(1, status.code());
      out.Text(2, status.message());
    });
  }
  if (secret) Wipe(bytes);
  Discard(exchange.request);
  ToMessage(std::move(out)).Swap(&exchange.response);
  Count(status, exchange.arrival);
  return status;
}

absl::Status Rpc::Refuse(Exchange& exchange, absl::Status status) const {
  if (const std::optional<Items>& items = method().items; items && exchange.load) {
    // The scheduler's lock may be held, so the message is not read again, not even for its key.
    const size_t count = items->is_batch ? exchange.load->items : 1;
    const engine::Tally tally{.errors = static_cast<uint32_t>(count)};
    environment_.core.metrics.CountBatch({items->operation, count, exchange.caller.name()},
                                         {&tally, 1});
  } else if (items) {
    const grpc::Slice bytes = Flatten(exchange.request);
    CountAsErrors(exchange.caller, {bytes.begin(), bytes.size()});
  }
  Discard(exchange.request);
  Count(status, exchange.arrival);
  return status;
}

// For the items of a request that failed as a whole.
void Rpc::CountAsErrors(const Caller& caller, ByteView message) const {
  const std::optional<Items>& items = method().items;
  if (!items) return;
  const Core& core = environment_.core;
  std::string_view key;
  if (method().key != KeyUse::kNoKey) {
    // Only its first fields are looked at, so that a refusal stays cheap.
    int fields = 0;
    Request{message, streamed()}
        .Decode([&](const wire::Field& field) {
          field.Read(1, key);
          if (++fields == 4) field.Stop(absl::CancelledError());
        })
        .IgnoreError();
    if (!core.engine.keys().Get(key).ok()) key = {};
  }
  const size_t count =
      items->is_batch ? CountResults(message, streamed(), method().cost == Cost::kByTargets) : 1;
  const engine::Tally tally{.errors = static_cast<uint32_t>(count)};
  core.metrics.CountBatch({items->operation, count, caller.name(), key}, {&tally, 1});
}

void Rpc::Discard(grpc::ByteBuffer& request) const {
  if (std::vector<grpc::Slice> slices;
      method().request == Secrecy::kSecret && request.Dump(&slices).ok()) {
    for (const grpc::Slice& slice : slices) Wipe(slice);
  }
  request.Clear();
}

void Rpc::Count(const absl::Status& status, std::chrono::steady_clock::time_point arrival) const {
  environment_.core.metrics.CountRequest(index_, status.code(),
                                         std::chrono::steady_clock::now() - arrival);
}

}  // namespace pathseal::server
