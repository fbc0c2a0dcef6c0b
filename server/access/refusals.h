// Tells the log who could not get in, at a bounded rate.
#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string_view>

namespace pathseal::server {

// One kind of refusal, so that a flood of it hides no other kind. Thread-safe.
class RefusalLog {
 public:
  // Writes "`what` `who`: `cause`", unless ten lines were written in these ten seconds. The next
  // line counts those left out. The parts may be a stranger's text.
  void Write(std::string_view what, std::string_view who, std::string_view cause);

 private:
  std::mutex mutex_;
  std::chrono::steady_clock::time_point period_end_;
  uint64_t lines_ = 0, left_out_ = 0;
};

}  // namespace pathseal::server
