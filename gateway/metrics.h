// The gateway's page for Prometheus.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "gateway/routes/report.h"

namespace pathseal::gateway {

struct Snapshot {
  std::vector<std::pair<std::string, Counts>> sessions;
  bool can_validate = false;
  std::optional<bool> can_sign;  // Empty without a key.
  std::string ski;               // In hex: of the active version of the key, once it is known.
};

class Metrics {
 public:
  Metrics();

  // Moves to this HOST:PORT, or to none if it is empty. After an error it stays where it was.
  absl::Status Listen(const std::string& address);

  // The page is read on other threads, so it has a copy.
  void Publish(Snapshot snapshot);

 private:
  class Page;

  const std::shared_ptr<Page> page_;
  std::string address_;
  std::shared_ptr<void> endpoint_;
};

}  // namespace pathseal::gateway
