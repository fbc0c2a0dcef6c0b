// Threads for requests that would keep one of gRPC's own from the network for too long.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace pathseal::server {

// These threads decode, encode and wait for the disk; the engine's workers do the arithmetic.
class RequestQueue {
 public:
  explicit RequestQueue(size_t threads);
  ~RequestQueue();  // Runs what is still waiting.

  // Tasks start in the order that they were posted.
  void Post(std::function<void()> task);

 private:
  void Work();

  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<std::function<void()>> tasks_;
  bool stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace pathseal::server
