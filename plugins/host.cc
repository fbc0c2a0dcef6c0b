#include "plugins/host.h"

#include <openssl/crypto.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <ctime>
#include <exception>
#include <new>
#include <shared_mutex>
#include <string>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/cord.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "base/escape.h"
#include "plugins/shared_lock.h"

// The one function that we would need from a libstdc++ newer than GCC 12's, so we bring our own.
template void std::string::_M_replace_cold(char*, size_t, const char*, size_t, size_t);

namespace pathseal::plugins {
namespace {

constexpr std::string_view kCodePayload = "code";

// A fork waits for the calls under way, so its child finds no lock held, ours or OpenSSL's.
constinit SharedLock calls;

[[gnu::constructor]] void Prepare() {
  // Our OpenSSL is our own copy. It must read no configuration, and outlast the host's threads.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, nullptr);
  // The child has another thread's number, so it cannot unlock what the parent has locked.
  pthread_atfork([] { calls.lock(); }, [] { calls.unlock(); }, [] { calls = {}; });
}

// A neighbour can make a router's calls fail at any rate. Returns how many lines this period has
// left, with this one.
int TakeLine() {
  constexpr int kLines = 20, kPeriodSeconds = 10;
  static std::atomic<std::time_t> period = 0;
  static std::atomic<int64_t> used = 0;
  if (const std::time_t now = std::time(nullptr) / kPeriodSeconds; period.exchange(now) != now)
    used = 0;
  return std::max<int64_t>(kLines - used++, 0);
}

// A pipe whose reader has gone would raise SIGPIPE.
void WriteWithoutSignal(std::string_view line) {
  if (pollfd sink = {STDERR_FILENO, POLLOUT}; poll(&sink, 1, 0) != 1 || sink.revents != POLLOUT)
    return;
  sigset_t broken_pipe, before;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
  if (const timespec at_once{};
      write(STDERR_FILENO, line.data(), line.size()) < 0 && errno == EPIPE)
    sigtimedwait(&broken_pipe, nullptr, &at_once);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace

// It allocates nothing, since it also tells of a lack of memory.
void Say(std::string_view function, std::string_view message) noexcept {
  const int left = TakeLine();
  if (left == 0) return;
  std::array<char, 1024> line;
  const int size = absl::SNPrintF(line.data(), line.size(), "pathseal: %s: %s%s\n", function,
                                  message.substr(0, 900),
                                  left == 1 ? "; further lines are left out for a while" : "");
  WriteWithoutSignal({line.data(), static_cast<size_t>(size)});
}

absl::Status WithCode(uint64_t code, absl::Status status) {
  status.SetPayload(kCodePayload, absl::Cord(absl::AlphaNum(code).Piece()));
  return status;
}

uint64_t Serve(std::string_view function, const Fallbacks& fallbacks,
               absl::FunctionRef<absl::Status()> work) noexcept {
  // To cancel a thread in here would abort the process, so that waits until the call has returned.
  int cancel_state = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  const absl::Cleanup restore = [&] { pthread_setcancelstate(cancel_state, nullptr); };
  const std::shared_lock no_fork(calls);
  try {
    const absl::Status status = work();
    if (status.ok()) return 0;
    if (!status.message().empty()) Say(function, Printable(status.message()));
    uint64_t code = 0;
    const std::string given(status.GetPayload(kCodePayload).value_or(absl::Cord()));
    return absl::SimpleAtoi(given, &code) ? code : fallbacks.of_status(status.code());
  } catch (const std::bad_alloc&) {
    Say(function, "there is no memory left");
    return fallbacks.no_memory;
  } catch (const std::exception& error) {
    Say(function, error.what());
    return fallbacks.broken_rule;
  }
}

}  // namespace pathseal::plugins
