// What all sessions share. Routes that come in on one are signed onward on the others.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "crypto/scheme/keys.h"
#include "gateway/bgp/families.h"
#include "gateway/config/config.h"
#include "gateway/routes/desk.h"
#include "gateway/routes/received.h"
#include "gateway/routes/report.h"
#include "gateway/routes/string_pool.h"

namespace pathseal::gateway {

class Inbound;
class Outbound;

// The router keys that have come or gone.
struct KeyChanges {
  bool empty() const { return !all && keys.empty(); }

  bool all = false;
  absl::flat_hash_set<std::pair<uint32_t, crypto::Ski>> keys;
};

// For one thread, like everything that uses it.
struct Hub {
  Hub(Desk::Caller validate, Desk::Caller sign);

  // From the server's watch.
  void OnRouterKeys(std::string id, const KeyChanges& changes);
  void OnWatchEnded();

  // Whether verdicts by this set of keys are those that the server would give now.
  bool IsCurrent(const std::string& key_set_id);

  void SetSigning(Signing new_signing);
  // The server says that this version of the key is the active one.
  void OnActiveVersion(const std::string& ski);
  // Whether a signature by this version needs no renewal. Replicas may differ for a while.
  bool IsActiveVersion(const std::string& ski);
  const std::string& active_ski() const { return active_ski_; }
  void Tick(Clock::time_point now);
  void WakeAll();

  Signing signing;
  uint32_t key_changes = 0;  // How often `signing.key`, or its active version, has changed.
  Desk validation_desk, signing_desk;
  StringPool pool;

  // Each registers itself.
  absl::flat_hash_map<uint32_t, const Received*> received_by_mark;
  std::vector<Inbound*> inbounds;
  std::vector<Outbound*> outbounds;

 private:
  void SignAllAgain();

  std::string active_ski_;  // Empty until the server has told.
  Clock::time_point last_tick_;
  double allowance_ = 0;  // The fraction of a route that the last tick left over.
  std::string key_set_id_;
  bool is_watching_ = false;
};

// What the two directions of an established session work with.
struct Terms {
  Hub& hub;
  const SessionConfig& config;
  Report& report;
  std::function<void()> wake;  // Asks for a turn of the session.
  Families families;
  Families signed_in, signed_out;  // Where BGPsec is agreed.
  Families neighbour_validates;    // Where it offered to receive BGPsec, agreed or not.
  size_t longest_message;
};

// With so much waiting for a socket, nothing more is written for it.
inline constexpr size_t kMostUnsentBytes = 128 << 10;

// How many routes a turn looks at for its chores, so that other sessions get theirs.
inline constexpr size_t kChoresPerTurn = 4096;

}  // namespace pathseal::gateway
