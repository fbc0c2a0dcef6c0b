#include "server/admission/open_calls.h"

namespace pathseal::server {

void OpenCalls::Add(OpenCall* call) {
  const std::lock_guard lock(mutex_);
  calls_.insert(call);
  if (draining_) call->Drain();
}

void OpenCalls::Remove(OpenCall* call) {
  const std::lock_guard lock(mutex_);
  calls_.erase(call);
  if (calls_.empty()) emptied_.notify_all();
}

void OpenCalls::Announce(void (OpenCall::*notice)()) {
  const std::lock_guard lock(mutex_);
  for (OpenCall* call : calls_) (call->*notice)();
}

bool OpenCalls::Drain(std::chrono::milliseconds limit) {
  std::unique_lock lock(mutex_);
  draining_ = true;
  for (OpenCall* call : calls_) call->Drain();
  return emptied_.wait_for(lock, limit, [this] { return calls_.empty(); });
}

}  // namespace pathseal::server
