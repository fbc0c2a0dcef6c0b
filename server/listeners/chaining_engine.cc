#include "server/listeners/chaining_engine.h"

#include <memory>
#include <utility>

#include "grpc/event_engine/event_engine.h"

namespace pathseal::server {
namespace {

namespace events = grpc_event_engine::experimental;

// All but Run is gRPC's own engine.
class ChainingEngine final : public events::EventEngine {
 public:
  using Task = absl::AnyInvocable<void()>;

  void Run(Closure* closure) override {
    Run([closure] { closure->Run(); });
  }

  void Run(Task task) override {
    if (next_ != nullptr && *next_ == nullptr) {
      *next_ = std::move(task);
      return;
    }
    inner_->Run([this, task = std::move(task)]() mutable { RunChain(std::move(task)); });
  }

  TaskHandle RunAfter(Duration when, Closure* closure) override {
    return inner_->RunAfter(when, closure);
  }
  TaskHandle RunAfter(Duration when, Task task) override {
    return inner_->RunAfter(when, std::move(task));
  }
  bool Cancel(TaskHandle handle) override { return inner_->Cancel(handle); }
  bool IsWorkerThread() override { return inner_->IsWorkerThread(); }
  void* QueryExtension(std::string_view id) override { return inner_->QueryExtension(id); }

  absl::StatusOr<std::unique_ptr<Listener>> CreateListener(
      Listener::AcceptCallback on_accept, absl::AnyInvocable<void(absl::Status)> on_shutdown,
      const events::EndpointConfig& config,
      std::unique_ptr<events::MemoryAllocatorFactory> allocators) override {
    return inner_->CreateListener(std::move(on_accept), std::move(on_shutdown), config,
                                  std::move(allocators));
  }
  ConnectionHandle Connect(OnConnectCallback on_connect, const ResolvedAddress& address,
                           const events::EndpointConfig& config, events::MemoryAllocator allocator,
                           Duration timeout) override {
    return inner_->Connect(std::move(on_connect), address, config, std::move(allocator), timeout);
  }
  bool CancelConnect(ConnectionHandle handle) override { return inner_->CancelConnect(handle); }
  absl::StatusOr<std::unique_ptr<DNSResolver>> GetDNSResolver(
      const DNSResolver::ResolverOptions& options) override {
    return inner_->GetDNSResolver(options);
  }

 private:
  // A lone call's steps fit. A busy connection could go on for ever, and must not keep its thread.
  static constexpr int kLongestChain = 8;

  void RunChain(Task task) {
    for (int length = 1; task != nullptr; ++length) {
      Task next;
      next_ = length < kLongestChain ? &next : nullptr;
      std::exchange(task, nullptr)();
      task = std::move(next);
    }
    next_ = nullptr;
  }

  // Where the running task's successor goes. Null outside a chain, and at its end.
  static inline thread_local Task* next_ = nullptr;
  const std::shared_ptr<EventEngine> inner_ = events::CreateEventEngine();
};

}  // namespace

void InstallChainingEngine() { events::SetDefaultEventEngine(std::make_shared<ChainingEngine>()); }

}  // namespace pathseal::server
