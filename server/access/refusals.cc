#include "server/access/refusals.h"

#include <string>
#include <utility>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "base/escape.h"

namespace pathseal::server {

void RefusalLog::Write(std::string_view what, std::string_view who, std::string_view cause) {
  constexpr uint64_t kLinesInAPeriod = 10;
  constexpr auto kPeriod = std::chrono::seconds(10);
  constexpr size_t kLongestPart = 300;
  std::unique_lock lock(mutex_);
  if (const auto now = std::chrono::steady_clock::now(); now >= period_end_) {
    period_end_ = now + kPeriod;
    lines_ = 0;
  }
  if (++lines_ > kLinesInAPeriod) {
    ++left_out_;
    return;
  }
  const uint64_t left_out = std::exchange(left_out_, 0);
  lock.unlock();
  LOG(WARNING) << what << " " << Printable(who.substr(0, kLongestPart)) << ": "
               << Printable(cause.substr(0, kLongestPart))
               << (left_out > 0 ? absl::StrCat(" (", left_out, " more were left out)") : "");
}

}  // namespace pathseal::server
