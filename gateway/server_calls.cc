#include "gateway/server_calls.h"

#include <algorithm>
#include <utility>

#include "absl/log/globals.h"
#include "base/status.h"
#include "bgpsec/path.h"
#include "client/async_client.h"
#include "client/checked_tls.h"
#include "google/protobuf/arena.h"
#include "grpc/grpc.h"

namespace pathseal::gateway {
namespace {

template <class Request>
void AddRoutes(const Batch& batch, Request& request) {
  request.mutable_routes()->Reserve(batch.questions.size());
  for (const Question& question : batch.questions) {
    v1::Route& route = *request.add_routes();
    route.set_afi(question.prefix.afi());
    route.set_nlri(AsString(question.prefix.nlri()));
    question.route != nullptr ? route.set_bgpsec_path(AsString(question.route->path()))
                              : route.set_originate(true);
  }
}

absl::Status CheckCount(size_t answers, size_t questions) {
  if (answers == questions) return absl::OkStatus();
  return BadInput("it gave ", answers, " answers for ", questions, " routes");
}

absl::StatusOr<Answers> VerdictsIn(const v1::ValidatePathsResponse& response, size_t count) {
  RETURN_IF_ERROR(CheckCount(response.results_size(), count));
  Answers answers{.key_set_id = response.key_set_id()};
  answers.verdicts.reserve(count);
  for (const v1::PathResult& result : response.results()) {
    const v1::PathState state = result.state();
    // The gateway has made the checks of form. A server that is stricter still gives a verdict.
    if (state != v1::PATH_STATE_VALID && state != v1::PATH_STATE_NOT_VALID &&
        state != v1::PATH_STATE_MALFORMED) {
      return BadInput("it gave no verdict on a route: ", result.detail());
    }
    answers.verdicts.push_back(state == v1::PATH_STATE_VALID ? Verdict::kValid
                                                             : Verdict::kNotValid);
  }
  return answers;
}

absl::StatusOr<Answers> PathsIn(v1::SignPathsResponse& response, size_t count, uint32_t local_as) {
  RETURN_IF_ERROR(CheckCount(response.bgpsec_paths_size(), count));
  Answers answers{.ski = response.ski()};
  answers.paths.reserve(count);
  for (std::string& value : *response.mutable_bgpsec_paths()) {
    if (!value.empty()) {
      ASSIGN_OR_RETURN(const bgpsec::Path path,
                       At("it gave a broken path", bgpsec::Path::Parse(AsBytes(value))));
      if (const uint32_t signer = path.segment(0).asn; signer != local_as) {
        return absl::PermissionDeniedError(
            absl::StrCat("the key belongs to AS", signer, ", and local_as is ", local_as));
      }
    }
    answers.paths.push_back(std::move(value));
  }
  return answers;
}

KeyChanges ChangesIn(const v1::WatchRouterKeysResponse& change) {
  KeyChanges changes{.all = change.revalidate_all()};
  for (const auto* keys : {&change.added(), &change.removed()}) {
    for (const v1::RouterKey& key : *keys) {
      crypto::Ski ski{};
      key.ski().copy(reinterpret_cast<char*>(ski.data()), ski.size());
      changes.keys.emplace(key.asn(), ski);
    }
  }
  return changes;
}

class GrpcCalls final : public ServerCalls {
 public:
  GrpcCalls(const client::Client& client, Post post) : client_(client), post_(std::move(post)) {}

  std::shared_ptr<void> Validate(const Signing& signing, const Batch& batch, Clock::duration limit,
                                 Desk::Finish finish) override {
    google::protobuf::Arena arena;
    auto& request = *google::protobuf::Arena::Create<v1::ValidatePathsRequest>(&arena);
    v1::Session& session = *request.mutable_session();
    session.set_local_as(signing.local_as);
    session.set_peer_as(batch.peer_as);
    session.set_skip_peer_check(batch.questions.empty());  // A probe has no peer.
    session.set_allow_pcount_zero(batch.route_server);
    AddRoutes(batch, request);
    const auto call = std::make_shared<client::Pending>();
    *call = client_.ValidatePaths(
        request,
        OnOwnThread<v1::ValidatePathsResponse>(
            call,
            [finish = std::move(finish), count = batch.questions.size()](const auto& response) {
              finish(response.ok() ? VerdictsIn(*response, count) : response.status());
            }),
        limit);
    return call;
  }

  std::shared_ptr<void> Sign(const Signing& signing, const Batch& batch, Clock::duration limit,
                             Desk::Finish finish) override {
    google::protobuf::Arena arena;
    auto& request = *google::protobuf::Arena::Create<v1::SignPathsRequest>(&arena);
    request.set_key_name(signing.key);
    v1::Target& target = *request.add_targets();
    target.set_asn(batch.peer_as);
    if (!batch.questions.empty()) target.set_pcount(batch.questions[0].pcount);
    AddRoutes(batch, request);
    const auto call = std::make_shared<client::Pending>();
    *call = client_.SignPaths(
        request,
        OnOwnThread<v1::SignPathsResponse>(
            call,
            [finish = std::move(finish), count = batch.questions.size(),
             local_as = signing.local_as](auto& response) {
              finish(response.ok() ? PathsIn(*response, count, local_as) : response.status());
            }),
        limit);
    return call;
  }

  std::shared_ptr<void> LookUpKey(Hub& hub, std::function<void()> on_end) override {
    v1::GetKeyRequest request;
    request.set_name(hub.signing.key);
    const auto call = std::make_shared<client::Pending>();
    const auto take = [&hub, on_end = std::move(on_end)](const absl::StatusOr<v1::Key>& key) {
      if (key.ok()) hub.OnActiveVersion(key->ski());
      on_end();
    };
    *call = client_.GetKey(request, OnOwnThread<v1::Key>(call, take), std::chrono::seconds(4));
    return call;
  }

  std::shared_ptr<void> Watch(Hub& hub, std::function<void()> on_end) override {
    const auto call = std::make_shared<client::Pending>();
    *call = client_.WatchRouterKeys(OnOwnThread<v1::WatchRouterKeysResponse>(
        call, [&hub, on_end = std::move(on_end)](const auto& change) {
          change.ok() ? hub.OnRouterKeys(change->key_set_id(), ChangesIn(*change)) : on_end();
        }));
    return call;
  }

 private:
  // A callback that hands its response to `take` on the gateway's thread, if `call` is still held.
  template <class Response, class Take>
  client::AsyncClient::Done<Response> OnOwnThread(const std::shared_ptr<client::Pending>& call,
                                                  Take take) const {
    return [post = post_, held = std::weak_ptr(call),
            take = std::move(take)](absl::StatusOr<Response> response) {
      post([held, take, response = std::move(response)]() mutable {
        if (!held.expired()) take(response);
      });
    };
  }

  const client::AsyncClient client_;
  const Post post_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<ServerCalls>> ServerCalls::Create(const ServerConfig& config,
                                                                 Post post) {
  ASSIGN_OR_RETURN(const std::string address, client::FindServer(config.address));
  ASSIGN_OR_RETURN(const auto tls,
                   client::ReadCheckedTls(address, {config.server_ca, config.tls_cert,
                                                    config.tls_key, config.server_name}));
  grpc_init();
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kInfo);  // GRPC_VERBOSITY must not mute our log.
  // Long enough to hide a restart. Routes wait meanwhile, so the Desk must soon hear of an outage.
  const client::Client client(address, {.tls = tls, .retry_for = std::chrono::seconds(2)});
  return std::make_shared<GrpcCalls>(client, std::move(post));
}

}  // namespace pathseal::gateway
