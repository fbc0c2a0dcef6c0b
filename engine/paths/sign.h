// Signing of BGPsec routes, each to several peers (RFC 8205, section 4).
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "bgpsec/extend.h"
#include "bgpsec/route.h"
#include "crypto/scheme/keys.h"
#include "engine/call.h"
#include "engine/engine.h"
#include "engine/signer.h"

namespace pathseal::engine {

struct SignPathsRequest {
  std::string_view key_name;  // A BGPSEC key; its AS is the signer.
  std::span<const bgpsec::Route> routes;
  std::span<const bgpsec::Target> targets;
  NonceSource nonce_source = NonceSource::kUnspecified;
  ByteView ski;  // Pins the key, unless it is empty.
};

struct SignPathsResult {
  // The new attribute value for route i and target j, at i * targets + j; empty where it failed.
  std::vector<ByteView> paths;
  ItemErrors errors;  // Indexed the same way.
  crypto::Ski ski;
  Tally tally;                         // Each path that is ok gained one hop.
  std::unique_ptr<uint8_t[]> storage;  // What `paths` point into.
};

// Fails as a whole, before anything is signed, for a bad key or nonce source, no target, or more
// results or bytes than a response holds. A bad route or target fails only its own results.
absl::StatusOr<SignPathsResult> SignPaths(Engine& engine, const Call& call,
                                          const SignPathsRequest& request);

}  // namespace pathseal::engine
