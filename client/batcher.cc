#include "client/batcher.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "client/batch.h"

namespace pathseal::client {
namespace {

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
