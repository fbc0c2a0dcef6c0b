// How items get into each kind of batch, and their results out. Private to the library.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/status.h"
#include "client/client.h"

namespace pathseal::client {

using Errors = google::protobuf::RepeatedPtrField<v1::ItemError>;

// The first error among `count` results from `first` on.
inline absl::Status ErrorAt(const Errors& errors, size_t first, size_t count = 1) {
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
    response.mutable_results(i)->set_ski(response.ski());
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

inline int Width(const google::protobuf::Message&) { return 1; }
inline int Width(const v1::SignPathsRequest& request) { return request.targets_size(); }

}  // namespace pathseal::client
