// A thread that spins for work, so that two-core figures leave out the time to wake one.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <thread>

namespace pathseal::bench {

class SecondCore {
 public:
  void RunBoth(const std::function<void(size_t)>& task) {
    task_ = &task;
    task(0);
    while (task_ != nullptr) __builtin_ia32_pause();
  }

 private:
  std::atomic<const std::function<void(size_t)>*> task_ = nullptr;
  std::jthread thread_{[this](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      if (const auto* task = task_.load()) {
        (*task)(1);
        task_ = nullptr;
      }
    }
  }};
};

}  // namespace pathseal::bench
