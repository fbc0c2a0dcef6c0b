// The gateway's calls to pathseald.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "gateway/config/config.h"
#include "gateway/routes/desk.h"
#include "gateway/routes/hub.h"

namespace pathseal::gateway {

// Each call returns what keeps it going.
class ServerCalls {
 public:
  // Has a task run on the gateway's thread. It is called from others.
  using Post = std::function<void(absl::AnyInvocable<void()>)>;

  // Checks the address and reads the TLS files, but does not connect yet.
  static absl::StatusOr<std::shared_ptr<ServerCalls>> Create(const ServerConfig& config, Post post);

  virtual ~ServerCalls() = default;

  virtual std::shared_ptr<void> Validate(const Signing& signing, const Batch& batch,
                                         Clock::duration limit, Desk::Finish finish) = 0;
  virtual std::shared_ptr<void> Sign(const Signing& signing, const Batch& batch,
                                     Clock::duration limit, Desk::Finish finish) = 0;

  // Tells `hub` of its key's active version, unless the call fails, and then calls `on_end`.
  virtual std::shared_ptr<void> LookUpKey(Hub& hub, std::function<void()> on_end) = 0;

  // Tells `hub` of the router keys until the watch ends, and then calls `on_end`.
  virtual std::shared_ptr<void> Watch(Hub& hub, std::function<void()> on_end) = 0;
};

}  // namespace pathseal::gateway
