#include "gateway/run.h"

#include <algorithm>
#include <csignal>
#include <map>
#include <memory>
#include <utility>

#include "absl/log/log.h"
#include "absl/strings/escaping.h"
#include "asio/post.hpp"
#include "asio/signal_set.hpp"
#include "base/status.h"
#include "base/version.h"
#include "gateway/metrics.h"
#include "gateway/net/listener.h"
#include "gateway/net/running_session.h"
#include "gateway/server_calls.h"

namespace pathseal::gateway {
namespace {

constexpr auto kTick = std::chrono::milliseconds(200);
constexpr auto kWatchPause = std::chrono::seconds(1), kLookUpPause = std::chrono::seconds(1);

std::map<Endpoint, ListenerNeeds> ListenersFor(const Config& config) {
  std::map<Endpoint, ListenerNeeds> needs;
  for (const SessionConfig& session : config.sessions) {
    needs[session.inside].is_transparent |= session.is_transparent();
    ListenerNeeds& outside = needs[session.outside];
    if (!session.password.empty()) outside.passwords[session.neighbour.address] = session.password;
  }
  return needs;
}

class Gateway {
 public:
  explicit Gateway(std::filesystem::path file)
      : file_(std::move(file)),
        hub_([this](auto&&... call) { return server_->Validate(hub_.signing, call...); },
             [this](auto&&... call) { return server_->Sign(hub_.signing, call...); }) {}

  absl::Status Run(const Config& config) {
    RETURN_IF_ERROR(Apply(config));
    LOG(INFO) << "pathseal-gateway " << kVersion << ": AS" << config.signing.local_as
              << ", sessions " << sessions_.size();
    AwaitSignal();
    Tick();
    io_.run();
    // With no NOTIFICATION, so that graceful restart keeps the routes.
    LOG(INFO) << "Stopping";
    return absl::OkStatus();
  }

 private:
  // What can fail comes first, so that the sessions stay as they are after an error.
  absl::Status Apply(const Config& config) {
    ASSIGN_OR_RETURN(auto server, ServerCalls::Create(config.server, [this](auto task) {
                       asio::post(io_, std::move(task));
                     }));
    std::map<Endpoint, std::shared_ptr<Listener>> listeners;
    const std::map<Endpoint, ListenerNeeds> wanted = ListenersFor(config);
    for (const auto& [endpoint, needs] : wanted) {
      if (listeners_.contains(endpoint)) continue;
      const auto accept = [this, endpoint](asio::ip::tcp::socket socket) {
        Accept(endpoint, std::move(socket));
      };
      RETURN_IF_ERROR(
          (listeners[endpoint] = std::make_shared<Listener>(io_, endpoint, accept))->Meet(needs));
    }
    RETURN_IF_ERROR(metrics_.Listen(config.metrics));
    for (const auto& [endpoint, listener] : listeners_) {
      if (wanted.contains(endpoint))
        RETURN_IF_ERROR((listeners[endpoint] = listener)->Meet(wanted.at(endpoint)));
    }
    listeners_ = std::move(listeners);
    server_ = std::move(server);
    look_up_ = nullptr;
    EndWatch();
    ApplySessions(config);
    return absl::OkStatus();
  }

  void ApplySessions(const Config& config) {
    const Signing &before = hub_.signing, &after = config.signing;
    const bool opens_change =
        before.local_as != after.local_as || before.key.empty() != after.key.empty();
    const bool originate_changes = before.originate != after.originate;
    std::erase_if(sessions_, [&](const auto& entry) {
      const auto& [name, running] = entry;
      const auto wanted = std::ranges::find(config.sessions, name, &SessionConfig::name);
      if (wanted == config.sessions.end()) {
        running->Stop({ErrorCode::kDeconfigured, "it is no longer in the file"});
      } else if (opens_change || *wanted != running->session().config()) {
        running->Stop({ErrorCode::kReconfigured, "its settings have changed"});
      } else {
        return false;
      }
      return true;
    });
    hub_.SetSigning(after);
    for (const SessionConfig& session : config.sessions) {
      std::shared_ptr<RunningSession>& running = sessions_[session.name];
      if (running == nullptr) running = std::make_shared<RunningSession>(io_, hub_, session);
      if (originate_changes) running->session().ReviewRoutes();
      running->Wake();
    }
  }

  void Accept(const Endpoint& own, asio::ip::tcp::socket socket) {
    asio::error_code error;
    const Endpoint peer = FromAsio(socket.remote_endpoint(error));
    if (error) return;  // It has gone already.
    for (const auto& [name, running] : sessions_) {
      const SessionConfig& config = running->session().config();
      if (own == config.outside && peer.address == config.neighbour.address)
        return running->Accept(std::move(socket), Side::kNeighbour);
      if (own == config.inside && peer.address == config.router.address)
        return running->Accept(std::move(socket), Side::kRouter);
    }
    LOG_EVERY_N_SEC(WARNING, 1) << "Closed a connection from " << peer.host() << " to "
                                << own.ToString() << ": no session names that address";
  }

  void AwaitSignal() {
    signals_.async_wait([this](const asio::error_code& error, int signal) {
      if (error || signal != SIGHUP) return io_.stop();
      const absl::StatusOr<Config> config = Config::Load(file_);
      if (const absl::Status status = config.ok() ? Apply(*config) : config.status(); status.ok()) {
        LOG(INFO) << "Read the file again: sessions " << sessions_.size();
      } else {
        LOG(ERROR) << status.message() << "; the last good settings stay";
      }
      AwaitSignal();
    });
  }

  void EndWatch() {
    watch_ = nullptr;
    hub_.OnWatchEnded();
  }

  void Tick() {
    const Clock::time_point now = Clock::now();
    hub_.Tick(now);
    if (watch_ == nullptr && now >= next_watch_) {
      next_watch_ = now + kWatchPause;
      watch_ = server_->Watch(hub_, [this] { EndWatch(); });
    }
    if (look_up_ == nullptr && now >= next_look_up_ && !hub_.signing.key.empty()) {
      next_look_up_ = now + kLookUpPause;
      look_up_ = server_->LookUpKey(hub_, [this] { look_up_ = nullptr; });
    }
    Snapshot snapshot{.can_validate = hub_.validation_desk.up()};
    if (!hub_.signing.key.empty()) snapshot.can_sign = hub_.signing_desk.up();
    snapshot.ski = absl::BytesToHexString(hub_.active_ski());
    for (const auto& [name, running] : sessions_) {
      snapshot.sessions.emplace_back(name, running->session().counts());
      running->Wake();
    }
    metrics_.Publish(std::move(snapshot));
    ticks_.expires_after(kTick);
    ticks_.async_wait([this](const asio::error_code&) { Tick(); });
  }

  const std::filesystem::path file_;
  asio::io_context io_{1};
  asio::signal_set signals_{io_, SIGHUP, SIGTERM, SIGINT};
  asio::steady_timer ticks_{io_};
  Metrics metrics_;
  std::shared_ptr<ServerCalls> server_;
  Hub hub_;
  std::shared_ptr<void> watch_, look_up_;
  Clock::time_point next_watch_, next_look_up_;
  std::map<Endpoint, std::shared_ptr<Listener>> listeners_;
  std::map<std::string, std::shared_ptr<RunningSession>> sessions_;  // By name.
};

}  // namespace

absl::Status Run(const std::filesystem::path& file, const Config& config) {
  return Gateway(file).Run(config);
}

}  // namespace pathseal::gateway
