// Takes items one at a time, sends them in pipelined batches, and answers each in its turn.
//
//   v1::BatchSignRequest common;
//   common.set_key_name("release");
//   SignBatcher signer(client, common);
//   for (v1::SignItem item; Read(&item);) {
//     if (!signer.Add(item, [](auto signature) { return Print(signature); }).ok()) break;
//   }
//   return signer.Flush();
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/client.h"

namespace pathseal::client {

// One thread at a time may use it. Its memory is bounded as a Stream's is. It has no timer: call
// Flush when the input pauses. Destroying it drops what is unanswered.
template <class Request, class Item, class Result>
class Batcher {
 public:
  // Gets the item's result, or the error for which the server refused the item or its batch.
  // Returning an error ends the batcher. It may use another batcher, but not this one.
  using Callback = absl::AnyInvocable<absl::Status(absl::StatusOr<Result>)>;

  // `common` has what the items share, such as a key's name, options or targets, and no items.
  // Unless it pins its key, the batcher pins the version that is active when the first batch
  // leaves.
  explicit Batcher(const Client& client, Request common = {});
  ~Batcher();

  // Callbacks run in the order of their items, on the caller's thread, inside Add and Flush. Once
  // the batcher has ended, both return the reason and no callback runs.
  absl::Status Add(Item item, Callback callback);

  // Waits until every item is answered. More may be added afterwards.
  absl::Status Flush();

 private:
  struct State;
  absl::Status Send();

  const std::unique_ptr<State> state_;
};

// Yields a signature.
using SignBatcher = Batcher<v1::BatchSignRequest, v1::SignItem, std::string>;
// Yields whether the signature is valid. An item has its own key; a batch names each only once.
using VerifyBatcher = Batcher<v1::BatchVerifyRequest, v1::VerifyRequest, bool>;
using EcdhBatcher = Batcher<v1::BatchEcdhRequest, v1::PublicKey, v1::EcdhResponse>;
// Yields a BGPsec_PATH for each target.
using SignPathsBatcher = Batcher<v1::SignPathsRequest, v1::Route, std::vector<std::string>>;
using ValidatePathsBatcher = Batcher<v1::ValidatePathsRequest, v1::Route, v1::PathResult>;

}  // namespace pathseal::client
