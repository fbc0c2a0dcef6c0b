// One function for each RPC: it decodes the request, calls the engine and writes the response.
// Field numbers are those of proto/pathseal/v1. Nothing here knows gRPC.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "base/status.h"
#include "engine/call.h"
#include "engine/engine.h"
#include "proto/wire/reader.h"
#include "proto/wire/writer.h"
#include "rpki/key_set.h"
#include "rpki/router_keys.h"
#include "server/access/access.h"
#include "server/metrics/metrics.h"
#include "server/rollover/rollover.h"

namespace pathseal::server {

// What the RPCs work on.
struct Core {
  engine::Engine& engine;
  rpki::RouterKeys& router_keys;
  Rollover& rollover;
  Metrics& metrics;
  Access& access;
};

// A unary call's request, or one message of a stream.
struct Request {
  // Shows `visit` each field of the unary call's request.
  template <class Visit>
  absl::Status Decode(const Visit& visit) const {
    if (!streamed) return wire::Decode(bytes, visit);
    return wire::Decode(bytes, [&](const wire::Field& field) { field.Visit(1, visit); });
  }

  // Hands on a batch's result, if the items that succeeded could be recorded.
  template <class Result>
  absl::StatusOr<Result> Recorded(absl::StatusOr<Result> result) const {
    RETURN_IF_ERROR(result.status());
    size_t items = 0;
    if constexpr (requires { result->tallies; }) {
      for (const engine::Tally& tally : result->tallies) items += tally.ok;
    } else {
      items = result->tally.ok;
    }
    if (items > 0) RETURN_IF_ERROR(record(items, {result->ski}));
    return result;
  }

  ByteView bytes;
  bool streamed = false;  // The unary call's request is then the field `batch`.
  engine::Call call;
  keystore::KeyStore::NameFilter may_see;  // Which stored keys the caller may list.
  // Writes the audit log's line for so many items. Call it before a key is changed, and before what
  // a private key has computed is written or counted. If it fails, so must the request.
  std::function<absl::Status(size_t items, const AuditDetails&)> record =
      [](size_t, const AuditDetails&) { return absl::OkStatus(); };
  // For an audited request that needs a second right on its key.
  std::function<absl::Status(Right)> require = [](Right) { return absl::OkStatus(); };
  // For the handler to set: its UNAVAILABLE will not pass within seconds, so clients need not
  // retry.
  bool failure_will_last = false;
  std::string_view caller;
  // Whether the handler has counted the items. If it fails before that, all are errors.
  bool is_counted = false;
};

// Counts a batch's result, and hands it on.
template <class Result>
absl::StatusOr<Result> Counted(const Core& core, Request& request, Metrics::Batch batch,
                               absl::StatusOr<Result> result, std::span<const KeyTally> keys = {}) {
  RETURN_IF_ERROR(result.status());
  batch.caller = request.caller;
  if constexpr (requires { result->tallies; }) {
    core.metrics.CountBatch(batch, result->tallies, keys);
  } else {
    core.metrics.CountBatch(batch, {&result->tally, 1});
  }
  request.is_counted = true;
  return result;
}

// Thread-safe, and may block. After an error, what it has written is discarded.
using Handler = absl::Status(const Core& core, Request& request, wire::Writer& out);

Handler Sign, BatchSign, Verify, BatchVerify, Ecdh, BatchEcdh, GetServerInfo;
Handler CreateKey, ImportKey, GetKey, ListKeys, DeleteKey, CreateCsr;
Handler RotateKey, ActivateKey, RetireKey, DisableKey, EnableKey, SetCertificates;
Handler ValidatePaths, SignPaths, ListRouterKeys, ListFailures;

// The WatchRouterKeysResponse for a client that last heard of `known`, which is null at first.
void WriteKeyChange(const rpki::KeySet* known, const rpki::KeySet& now, wire::Writer& out);

// Parts that the services share.

struct PageRequest {
  int32_t size = 0;
  std::string_view token;
};

inline absl::StatusOr<PageRequest> DecodePageRequest(const Request& request) {
  PageRequest page;
  RETURN_IF_ERROR(request.Decode([&](const wire::Field& field) {
    field.Read(1, page.size);
    field.Read(2, page.token);
  }));
  return page;
}

inline void WriteItemErrors(uint32_t number, const engine::ItemErrors& errors, wire::Writer& out) {
  for (const engine::ItemError& error : errors) {
    out.Nested(number, [&] {
      out.Number(1, error.index);
      out.Number(2, error.status.code());
      out.Text(3, error.status.message());
    });
  }
}

}  // namespace pathseal::server
