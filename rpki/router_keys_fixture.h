// For tests: RouterKeys over a temporary folder and a scripted RTR cache.
#pragma once

#include <arpa/inet.h>
#include <gtest/gtest.h>
#include <poll.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/descriptor.h"
#include "base/status.h"
#include "rpki/router_keys.h"
#include "rpki/testing.h"

namespace pathseal::rpki {

using enum SourceState;
using reference::BigEndian;
using reference::Mentions;

inline constexpr int kPatienceMs = 20'000;

inline bool Eventually(const std::function<bool()>& condition) {
  for (int waited = 0; waited < kPatienceMs; waited += 5) {
    if (condition()) return true;
    absl::SleepFor(absl::Milliseconds(5));
  }
  return false;
}

inline std::string Pdu(uint8_t type, uint16_t field, const std::string& body = "",
                       uint8_t version = 1) {
  return BigEndian(version, 1) + BigEndian(type, 1) + BigEndian(field, 2) +
         BigEndian(8 + body.size(), 4) + body;
}
inline std::string ResetQuery() { return Pdu(2, 0); }
inline std::string SerialQuery(uint16_t session, uint32_t serial) {
  return Pdu(1, session, BigEndian(serial, 4));
}
inline std::string Notify(uint16_t session, uint32_t serial) {
  return Pdu(0, session, BigEndian(serial, 4));
}
inline std::string KeyPdu(const Router& router, bool announce = true) {
  return Pdu(9, announce ? 0x100 : 0, router.ski + BigEndian(router.asn, 4) + router.spki);
}
inline std::string Response(uint16_t session, uint32_t serial, const std::string& payload,
                            uint32_t refresh = 3600, uint32_t expire = 7200) {
  return Pdu(3, session) + Pdu(4, 0, std::string(12, '\1')) + payload +
         Pdu(6, 0, std::string(24, '\1')) +
         Pdu(7, session,
             BigEndian(serial, 4) + BigEndian(refresh, 4) + BigEndian(1, 4) + BigEndian(expire, 4));
}

// The far end of RTR on a loopback port, which the test drives step by step.
class MockCache {
 public:
  MockCache() : listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    PCHECK(bind(listener_.get(), generic, size) == 0 && listen(listener_.get(), 8) == 0 &&
           getsockname(listener_.get(), generic, &size) == 0);
    address_ = absl::StrCat("127.0.0.1:", ntohs(address.sin_port));
  }

  // Returns the first PDU of the next connection; empty if none comes.
  std::string Accept(int patience_ms = kPatienceMs) {
    if (!Readable(listener_, patience_ms)) return "";
    peer_ = Descriptor(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    return Receive();
  }
  std::string Receive() {
    std::string bytes(1024, '\0');
    if (!Readable(peer_, kPatienceMs)) return "";
    return bytes.substr(0, std::max<ssize_t>(0, recv(peer_.get(), bytes.data(), bytes.size(), 0)));
  }
  void Send(std::string_view bytes) {
    ASSERT_EQ(send(peer_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL), std::ssize(bytes));
  }
  void Offer(std::string_view bytes) {
    send(peer_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  }
  void HangUp() { peer_ = Descriptor(); }

  const std::string& address() const { return address_; }

 private:
  static bool Readable(const Descriptor& fd, int patience_ms) {
    pollfd wanted{fd.get(), POLLIN};
    return poll(&wanted, 1, patience_ms) == 1;
  }

  Descriptor listener_, peer_;
  std::string address_;
};

class RouterKeysTest : public testing::Test {
 protected:
  absl::Status Open(RouterKeysOptions options, absl::Duration poll = absl::Milliseconds(20)) {
    options.poll_interval = poll;
    options.on_change = [this] { ++changes_; };
    options.log = [this](absl::LogSeverity, std::string_view line) {
      const std::lock_guard lock(mutex_);
      log_.emplace_back(line);
    };
    ASSIGN_OR_RETURN(std::unique_ptr<RouterKeys> keys, RouterKeys::Open(std::move(options)));
    keys_ = std::move(keys);
    return absl::OkStatus();
  }

  bool Holds(const std::vector<Router>& routers) const {
    const auto set = keys_->ForValidation();
    return set.ok() && std::ranges::equal((*set)->keys(), KeysOf(routers));
  }
  bool IsOut(std::string_view cause) const {
    const absl::Status status = keys_->ForValidation().status();
    return absl::IsUnavailable(status) && Mentions(status.message(), cause);
  }
  bool ComesToHold(const std::vector<Router>& routers) const {
    return Eventually([&] { return Holds(routers); });
  }
  bool ComesToBe(SourceState state, size_t source = 0) const {
    return Eventually([&] { return keys_->Sources().at(source).state == state; });
  }
  size_t Logged(std::string_view text) {
    const std::lock_guard lock(mutex_);
    return std::ranges::count_if(log_,
                                 [&](const std::string& line) { return Mentions(line, text); });
  }

  // Connects to cache_, which has a_ in session 7 with serial 1.
  void Sync(uint32_t refresh = 3600, uint32_t expire = 7200) {
    ASSERT_TRUE(
        Open({.caches = {cache_.address()}, .rtr = {.least_expire = std::chrono::seconds(1)}})
            .ok());
    ASSERT_EQ(cache_.Accept(), ResetQuery());
    cache_.Send(Response(7, 1, KeyPdu(a_), refresh, expire));
    ASSERT_TRUE(ComesToHold({a_}));
  }

  const std::filesystem::path folder_ = MakeFolder();
  const std::string file_ = folder_ / "keys.json";
  const Router a_{1}, b_{2}, c_{3};
  MockCache cache_;
  std::mutex mutex_;
  std::vector<std::string> log_;
  std::atomic<int> changes_ = 0;
  std::unique_ptr<RouterKeys> keys_;
};

}  // namespace pathseal::rpki
