// The one access check.
#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "server/access/authorities.h"
#include "server/access/policy.h"

namespace pathseal::server {

// Where a call came in.
enum class Door {
  kOwnerSocket,   // Only the server's user can open it.
  kClientSocket,  // A group can.
  kTcp,
};

inline constexpr std::array<std::string_view, 3> kDoorNames = {"socket", "client_socket", "tcp"};
inline std::string_view DoorName(Door door) { return kDoorNames[static_cast<size_t>(door)]; }

struct Caller {
  // For metrics and logs: its certificate's first identity, or else its listener.
  std::string_view name() const { return identities.empty() ? DoorName(door) : identities[0]; }

  Door door;
  std::vector<std::string> identities;  // Of a verified client certificate.
  std::string certificates;             // In PEM: that one, and those that came with it.
  std::string address;                  // On TCP.
};

// Thread-safe.
class Gate {
 public:
  void SetPolicy(Policy policy);
  void SetAuthorities(std::string_view pem);

  // OK or PERMISSION_DENIED. Without a key, tells whether the caller has the right on any.
  absl::Status Check(const Caller& caller, Right right, std::optional<std::string_view> key) const;

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const Policy> policy_ = std::make_shared<Policy>();
  std::shared_ptr<const Authorities> authorities_ = std::make_shared<Authorities>("");
};

}  // namespace pathseal::server
