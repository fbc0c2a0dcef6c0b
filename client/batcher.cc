#include "client/batcher.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "base/status.h"

namespace pathseal::client {
namespace {

using Errors = google::protobuf::RepeatedPtrField<v1::ItemError>;

// The first error among `count` results from `first` on.
absl::Status ErrorAt(const Errors& errors, size_t first, size_t count = 1) {
  const auto error = std::ranges::lower_bound(errors, first, {}, &v1::ItemError::index);
  return error != errors.end() && error->index() < first + count ? ToStatus(*error)
                                                                 : absl::OkStatus();
}

template <class Result>
absl::StatusOr<Result> Unless(const absl::Status& error, Result result) {
  RETURN_IF_ERROR(error);
  return result;
}

// A batch that is being filled. For each kind: its stream, how an item gets in, and how its result
// gets out. An item has `width` results.
template <class Request>
struct Batch;

template <>
struct Batch<v1::BatchSignRequest> {
  using Response = v1::BatchSignResponse;
  static auto Open(const Client& client) { return client.StreamSign(); }
  void Add(v1::SignItem item) { *request.add_items() = std::move(item); }
  static int Count(const Response& response) { return response.signatures_size(); }
  static auto Take(Response& response, int i, int) {
    return Unless(ErrorAt(response.errors(), i), std::move(*response.mutable_signatures(i)));
  }
  v1::BatchSignRequest request;
};

template <>
struct Batch<v1::BatchVerifyRequest> {
  using Response = v1::BatchVerifyResponse;
  static auto Open(const Client& client) { return client.StreamVerify(); }
  void Add(v1::VerifyRequest given) {
    const auto [place, is_new] =
        places.emplace(given.key().SerializeAsString(), request.keys_size());
    if (is_new) *request.add_keys() = std::move(*given.mutable_key());
    v1::VerifyItem& item = *request.add_items();
    item.set_key_index(place->second);
    if (given.has_message()) item.set_message(std::move(*given.mutable_message()));
    if (given.has_digest()) item.set_digest(std::move(*given.mutable_digest()));
    if (given.has_options()) *item.mutable_options() = std::move(*given.mutable_options());
    item.set_signature(std::move(*given.mutable_signature()));
  }
  static int Count(const Response& response) { return response.verdicts_size(); }
  static auto Take(Response& response, int i, int) {
    return Unless(ErrorAt(response.errors(), i), response.verdicts(i) == v1::VERDICT_VALID);
  }
  v1::BatchVerifyRequest request;
  absl::flat_hash_map<std::string, int> places;  // Of the keys in `request`.
};

template <>
struct Batch<v1::BatchEcdhRequest> {
  using Response = v1::BatchEcdhResponse;
  static auto Open(const Client& client) { return client.StreamEcdh(); }
  void Add(v1::PublicKey peer) { *request.add_peers() = std::move(peer); }
  static int Count(const Response& response) { return response.results_size(); }
  static auto Take(Response& response, int i, int) {
    return Unless(ErrorAt(response.errors(), i), std::move(*response.mutable_results(i)));
  }
  v1::BatchEcdhRequest request;
};

template <>
struct Batch<v1::SignPathsRequest> {
  using Response = v1::SignPathsResponse;
  static auto Open(const Client& client) { return client.StreamSignPaths(); }
  void Add(v1::Route route) { *request.add_routes() = std::move(route); }
  static int Count(const Response& response) { return response.bgpsec_paths_size(); }
  static auto Take(Response& response, int i, int width) {
    std::vector<std::string> paths(width);
    const int first = i * width;
    for (int j = 0; j < width; ++j) paths[j] = std::move(*response.mutable_bgpsec_paths(first + j));
    return Unless(ErrorAt(response.errors(), first, width), std::move(paths));
  }
  v1::SignPathsRequest request;
};

template <>
struct Batch<v1::ValidatePathsRequest> {
  using Response = v1::ValidatePathsResponse;
  static auto Open(const Client& client) { return client.StreamValidatePaths(); }
  void Add(v1::Route route) { *request.add_routes() = std::move(route); }
  static int Count(const Response& response) { return response.results_size(); }
  static absl::StatusOr<v1::PathResult> Take(Response& response, int i, int) {
    v1::PathResult& result = *response.mutable_results(i);
    if (result.state() == v1::PATH_STATE_ERROR) return absl::InvalidArgumentError(result.detail());
    return std::move(result);
  }
  v1::ValidatePathsRequest request;
};

int Width(const google::protobuf::Message&) { return 1; }
int Width(const v1::SignPathsRequest& request) { return request.targets_size(); }

// So that all of a job is done by one key, even if its name is given to another meanwhile.
template <class Request>
absl::Status PinKey(const Client& client, Request& common) {
  if constexpr (requires { common.ski(); }) {
    if (common.key_name().empty() || !common.ski().empty()) return absl::OkStatus();
    v1::GetKeyRequest request;
    request.set_name(common.key_name());
    ASSIGN_OR_RETURN(const v1::Key key, client.GetKey(request));
    common.set_ski(key.ski());
  }
  return absl::OkStatus();
}

}  // namespace

template <class Request, class Item, class Result>
struct Batcher<Request, Item, Result>::State {
  const Client client;
  Request common;
  const std::unique_ptr<Stream<Request, typename Batch<Request>::Response>> stream;
  Batch<Request> batch;
  std::vector<Callback> callbacks;  // One for each item of `batch`.
  size_t bytes = 0;
  absl::Status status;  // OK until the stream ends.
};

template <class Request, class Item, class Result>
Batcher<Request, Item, Result>::Batcher(const Client& client, Request common)
    : state_(new State{client, common, Batch<Request>::Open(client), {std::move(common)}}) {}

template <class Request, class Item, class Result>
Batcher<Request, Item, Result>::~Batcher() = default;

template <class Request, class Item, class Result>
absl::Status Batcher<Request, Item, Result>::Add(Item item, Callback callback) {
  State& state = *state_;
  RETURN_IF_ERROR(state.status);
  const size_t width = std::max(Width(state.common), 1);
  state.bytes += item.ByteSizeLong() * width;
  state.batch.Add(std::move(item));
  state.callbacks.push_back(std::move(callback));
  const bool has_room =
      (state.callbacks.size() + 1) * width <= kBatchItems && state.bytes < kBatchBytes;
  return has_room ? absl::OkStatus() : Send();
}

template <class Request, class Item, class Result>
absl::Status Batcher<Request, Item, Result>::Flush() {
  if (state_->callbacks.empty() ? state_->status.ok() : Send().ok()) {
    state_->status = state_->stream->Flush();
  }
  return state_->status;
}

template <class Request, class Item, class Result>
absl::Status Batcher<Request, Item, Result>::Send() {
  using Kind = Batch<Request>;
  State& state = *state_;
  auto answer = [callbacks = std::exchange(state.callbacks, {}), width = Width(state.common)](
                    absl::StatusOr<typename Kind::Response> response) mutable {
    if (response.ok() && std::cmp_not_equal(Kind::Count(*response), callbacks.size() * width)) {
      return absl::InternalError("the results do not match the items; did `common` hold some?");
    }
    for (int i = 0; Callback& callback : callbacks) {
      RETURN_IF_ERROR(response.ok() ? callback(Kind::Take(*response, i++, width))
                                    : callback(response.status()));
    }
    return absl::OkStatus();
  };
  const absl::Status pinned = PinKey(state.client, state.common);
  if (pinned.ok()) {
    if constexpr (requires { state.common.ski(); }) state.batch.request.set_ski(state.common.ski());
    state.status = state.stream->Send(state.batch.request, std::move(answer));
  } else {
    // Nothing has been sent yet, so it is these items' turn.
    state.status = absl::IsUnavailable(pinned) ? pinned : answer(pinned);
  }
  state.batch = {state.common};
  state.bytes = 0;
  return state.status;
}

template class Batcher<v1::BatchSignRequest, v1::SignItem, std::string>;
template class Batcher<v1::BatchVerifyRequest, v1::VerifyRequest, bool>;
template class Batcher<v1::BatchEcdhRequest, v1::PublicKey, v1::EcdhResponse>;
template class Batcher<v1::SignPathsRequest, v1::Route, std::vector<std::string>>;
template class Batcher<v1::ValidatePathsRequest, v1::Route, v1::PathResult>;

}  // namespace pathseal::client
