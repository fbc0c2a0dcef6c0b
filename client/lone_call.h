// How a call with one item becomes part of a batch, and gets its own response back. Private to the
// library.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "client/batch.h"

namespace pathseal::client {

// For each kind of request:
//
//   Common  The batch without items, or nothing if the request cannot be part of one. Requests
//           with equal ones may share it.
//   Item    What Batch::Add takes.
//   Take    The response for item i of a batch that was sent.
template <class Request>
struct Lone;

struct LoneItem {
  static constexpr size_t kMostResults = kBatchItems, kMostBytes = kBatchBytes;
};

template <>
struct Lone<v1::SignRequest> : LoneItem {
  static std::optional<v1::BatchSignRequest> Common(const v1::SignRequest& request) {
    v1::BatchSignRequest common;
    common.set_key_name(request.key_name());
    common.set_ski(request.ski());
    if (request.has_options()) *common.mutable_options() = request.options();
    return common;
  }

  static v1::SignItem Item(const v1::SignRequest& request) {
    v1::SignItem item;
    if (request.has_message()) item.set_message(request.message());
    if (request.has_digest()) item.set_digest(request.digest());
    return item;
  }

  static absl::StatusOr<v1::SignResponse> Take(const v1::BatchSignRequest&,
                                               const v1::BatchSignResponse& batch, int i) {
    v1::SignResponse response;
    response.set_signature(batch.signatures(i));
    response.set_ski(batch.ski());
    return Unless(ErrorAt(batch.errors(), i), std::move(response));
  }
};

template <>
struct Lone<v1::VerifyRequest> : LoneItem {
  static std::optional<v1::BatchVerifyRequest> Common(const v1::VerifyRequest&) {
    v1::BatchVerifyRequest common;
    common.set_explain(true);
    return common;
  }

  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): the request outlasts its batch.
  static const v1::VerifyRequest& Item(const v1::VerifyRequest& request) { return request; }

  static absl::StatusOr<v1::VerifyResponse> Take(const v1::BatchVerifyRequest& sent,
                                                 const v1::BatchVerifyResponse& batch, int i) {
    v1::VerifyResponse response;
    response.set_verdict(batch.verdicts(i));
    response.set_valid(response.verdict() == v1::VERDICT_VALID);
    const auto rejection = std::ranges::find(batch.rejections(), i, &v1::Rejection::index);
    if (rejection != batch.rejections().end()) response.set_detail(rejection->detail());
    const auto other = std::ranges::find(batch.other_versions(), i, &v1::OtherVersion::index);
    if (const int key = sent.items(i).key_index();
        response.valid() && key < batch.active_skis_size())
      response.set_ski(other != batch.other_versions().end() ? other->ski()
                                                             : batch.active_skis(key));
    return Unless(ErrorAt(batch.errors(), i), std::move(response));
  }
};

template <>
struct Lone<v1::EcdhRequest> : LoneItem {
  static std::optional<v1::BatchEcdhRequest> Common(const v1::EcdhRequest& request) {
    v1::BatchEcdhRequest common;
    common.set_key_name(request.key_name());
    common.set_ski(request.ski());
    common.set_cofactor(request.cofactor());
    return common;
  }

  static const v1::PublicKey& Item(const v1::EcdhRequest& request) { return request.peer(); }

  static absl::StatusOr<v1::EcdhResponse> Take(const v1::BatchEcdhRequest&,
                                               const v1::BatchEcdhResponse& batch, int i) {
    v1::EcdhResponse response = batch.results(i);
    response.set_ski(batch.ski());
    return Unless(ErrorAt(batch.errors(), i), std::move(response));
  }
};

template <class Request>
struct LoneRoute {
  // The server keeps a lane for requests of this size.
  static constexpr size_t kMostResults = 64, kMostBytes = 32 << 10;

  static std::optional<Request> Common(const Request& request) {
    if (request.routes_size() != 1 || Width(request) == 0) return {};
    Request common = request;
    common.clear_routes();
    return common;
  }

  static const v1::Route& Item(const Request& request) { return request.routes(0); }
};

template <>
struct Lone<v1::SignPathsRequest> : LoneRoute<v1::SignPathsRequest> {
  static absl::StatusOr<v1::SignPathsResponse> Take(const v1::SignPathsRequest& sent,
                                                    const v1::SignPathsResponse& batch, int i) {
    v1::SignPathsResponse response;
    response.set_ski(batch.ski());
    const int width = Width(sent), first = i * width;
    for (int j = 0; j < width; ++j) response.add_bgpsec_paths(batch.bgpsec_paths(first + j));
    for (const v1::ItemError& error : batch.errors()) {
      if (std::cmp_not_equal(error.index() / width, i)) continue;
      *response.add_errors() = error;
      response.mutable_errors()->rbegin()->set_index(error.index() - first);
    }
    return response;
  }
};

template <>
struct Lone<v1::ValidatePathsRequest> : LoneRoute<v1::ValidatePathsRequest> {
  // Without any session a call fails as a whole, but beside other routes only its result would.
  static std::optional<v1::ValidatePathsRequest> Common(const v1::ValidatePathsRequest& request) {
    auto common = LoneRoute::Common(request);
    if (common && !request.has_session() && !Item(request).has_session()) return {};
    return common;
  }

  static absl::StatusOr<v1::ValidatePathsResponse> Take(const v1::ValidatePathsRequest&,
                                                        const v1::ValidatePathsResponse& batch,
                                                        int i) {
    v1::ValidatePathsResponse response;
    *response.add_results() = batch.results(i);
    response.set_key_set_id(batch.key_set_id());
    return response;
  }
};

}  // namespace pathseal::client
