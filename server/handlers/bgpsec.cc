// BgpsecService.
#include <optional>
#include <span>
#include <vector>

#include "base/status.h"
#include "crypto/encoding/public_key.h"
#include "engine/paths/sign.h"
#include "engine/paths/validate.h"
#include "server/handlers/handlers.h"

namespace pathseal::server {
namespace {

using wire::Field;

void ReadSession(const Field& field, bgpsec::Session& session) {
  field.Read(1, session.local_as);
  field.Read(2, session.peer_as);
  field.Read(3, session.allow_pcount_zero);
  field.Read(4, session.peer_in_confederation);
  field.Read(5, session.confederation_id);
  field.Read(6, session.skip_peer_check);
  field.Read(7, session.allow_own_as);
}

void ReadRoute(const Field& field, bgpsec::Route& route) {
  field.Read(1, route.update);
  field.Read(2, route.afi);
  field.Read(3, route.safi);
  field.Read(4, route.nlri);
  field.Read(5, route.bgpsec_path);
  field.Read(6, route.originate);
  field.Read(7, route.add_path);
  field.Read(8, route.session, ReadSession);
}

void ReadTarget(const Field& field, bgpsec::Target& target) {
  field.Read(1, target.asn);
  field.Read(2, target.pcount);
  field.Read(3, target.in_confederation);
}

// The API has the same order, after its PATH_STATE_UNSPECIFIED.
uint32_t WireNumber(bgpsec::PathState state) { return static_cast<uint32_t>(state) + 1; }

void WriteResult(uint32_t number, const engine::PathResult& path, wire::Writer& out) {
  out.Nested(number, [&] {
    out.Number(1, WireNumber(path.state));
    out.Number(2, path.fault);
    out.Number(3, path.failing_as);
    out.Text(4, path.detail);
    out.Number(5, path.resets_session);
  });
}

void WriteSession(const bgpsec::Session& session, wire::Writer& out) {
  out.Number(1, session.local_as);
  out.Number(2, session.peer_as);
  out.Number(3, session.allow_pcount_zero);
  out.Number(4, session.peer_in_confederation);
  out.Number(5, session.confederation_id);
  out.Number(6, session.skip_peer_check);
  out.Number(7, session.allow_own_as);
}

void WriteRoute(const bgpsec::Route& route, wire::Writer& out) {
  out.Bytes(1, route.update);
  out.Number(2, route.afi);
  out.Number(3, route.safi);
  out.Bytes(4, route.nlri);
  out.Bytes(5, route.bgpsec_path);
  out.Number(7, route.add_path);
  if (route.session) out.Nested(8, [&] { WriteSession(*route.session, out); });
}

void WriteRouterKeys(uint32_t number, std::span<const rpki::RouterKey> keys, wire::Writer& out) {
  for (const rpki::RouterKey& key : keys) {
    out.Nested(number, [&] {
      out.Number(1, key.asn);
      out.Bytes(2, key.ski);
      out.Bytes(3, AsBytes(crypto::EncodeSpki(key.key.Unpack())));
    });
  }
}

}  // namespace

absl::Status ValidatePaths(const Core& core, Request& request, wire::Writer& out) {
  std::vector<bgpsec::Route> routes;
  engine::ValidatePathsRequest batch;
  RETURN_IF_ERROR(request.Decode([&](const Field& field) {
    field.Read(1, batch.session, ReadSession);
    field.Append(2, "routes", routes, ReadRoute);
  }));
  batch.routes = routes;

  const bool is_starting = core.router_keys.AwaitsFirstAnswer();
  const auto keys = core.router_keys.ForValidation();
  request.failure_will_last = absl::IsUnavailable(keys.status()) && !is_starting;
  RETURN_IF_ERROR(keys.status());
  ASSIGN_OR_RETURN(const auto result,
                   Counted(core, request, {Operation::kPathValidate, routes.size()},
                           engine::ValidatePaths(core.engine.verifier(), core.engine.known_hops(),
                                                 request.call, (*keys)->finder(), batch)));
  core.metrics.CountPaths(request.caller, batch, result);

  out.Reserve(4 * routes.size());
  for (const engine::PathResult& path : result.results) WriteResult(1, path, out);
  out.Bytes(2, (*keys)->id());
  return absl::OkStatus();
}

absl::Status SignPaths(const Core& core, Request& request, wire::Writer& out) {
  std::vector<bgpsec::Route> routes;
  std::vector<bgpsec::Target> targets;
  engine::SignPathsRequest batch;
  RETURN_IF_ERROR(request.Decode([&](const Field& field) {
    field.Read(1, batch.key_name);
    field.Append(2, "routes", routes, ReadRoute);
    field.Append(3, "targets", targets, ReadTarget);
    field.Read(4, batch.nonce_source);
    field.Read(5, batch.ski);
  }));
  batch.routes = routes;
  batch.targets = targets;

  ASSIGN_OR_RETURN(const auto result,
                   Counted(core, request,
                           {.operation = Operation::kPathSign,
                            .items = routes.size() * targets.size(),
                            .key = batch.key_name},
                           request.Recorded(engine::SignPaths(core.engine, request.call, batch))));
  out.Elements(1, result.paths);
  WriteItemErrors(2, result.errors, out);
  out.Bytes(3, result.ski);
  return absl::OkStatus();
}

absl::Status ListRouterKeys(const Core& core, Request& request, wire::Writer& out) {
  ASSIGN_OR_RETURN(const PageRequest wanted, DecodePageRequest(request));

  const auto keys = core.router_keys.Current();
  ASSIGN_OR_RETURN(const auto page, keys->Page(wanted.size, wanted.token));
  WriteRouterKeys(1, page.keys, out);
  out.Text(2, page.next_token);
  out.Bytes(3, keys->id());
  return absl::OkStatus();
}

absl::Status ListFailures(const Core& core, Request& request, wire::Writer& out) {
  RETURN_IF_ERROR(request.Decode([](const Field&) {}));
  for (const auto& failure : core.metrics.failed_routes().List()) {
    out.Nested(1, [&] {
      out.Number(1, absl::ToUnixSeconds(failure->time));
      out.Text(2, failure->caller);
      out.Nested(3, [&] { WriteRoute(failure->route, out); });
      WriteResult(4, failure->result, out);
    });
  }
  return absl::OkStatus();
}

void WriteKeyChange(const rpki::KeySet* known, const rpki::KeySet& now, wire::Writer& out) {
  out.Bytes(1, now.id());
  if (known == nullptr) return;
  if (const std::optional<rpki::KeyChange> change = now.ChangeSince(*known)) {
    WriteRouterKeys(2, change->added, out);
    WriteRouterKeys(3, change->removed, out);
  } else {
    out.Number(4, true);
  }
}

}  // namespace pathseal::server
