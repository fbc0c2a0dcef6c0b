#include "server/listeners/handshakes.h"

#include <openssl/ssl.h>

#include <array>
#include <memory>
#include <mutex>
#include <utility>

#include "absl/hash/hash.h"
#include "absl/log/check.h"
#include "absl/strings/str_cat.h"

namespace pathseal::server {
namespace {

// They follow the message's header and a version. Empty if it is too short.
std::string_view RandomOf(ByteView hello) {
  return hello.size() < 6 + 32 ? "" : AsString(hello.subspan(6, 32));
}

struct Handshake {
  std::string address = "an unknown address";
  std::string cause = "it was not finished";
  bool is_finished = false;
};

struct Watcher {
  // A slot that is used again before OpenSSL has read the first hello costs only its address.
  struct Expected {
    std::string random, address;
  };
  Expected& SlotOf(std::string_view random) {
    return expected[absl::HashOf(random) % expected.size()];
  }

  std::mutex mutex;
  std::function<void(std::string_view, std::string_view)> report;
  std::array<Expected, 4096> expected;
};

// Never freed, since gRPC's threads outlive main.
Watcher& TheWatcher() {
  static Watcher& watcher = *new Watcher;
  return watcher;
}

// Where a connection keeps its Handshake, which is judged when the connection is freed.
int HandshakeSlot() {
  static const int slot = SSL_get_ex_new_index(
      0, nullptr, nullptr, nullptr, [](void*, void* data, CRYPTO_EX_DATA*, int, long, void*) {
        const std::unique_ptr<Handshake> handshake(static_cast<Handshake*>(data));
        if (handshake && !handshake->is_finished)
          ReportFailedHandshake(handshake->address, handshake->cause);
      });
  return slot;
}

std::string CauseOfAlert(const SSL* connection, bool is_ours, int alert) {
  const long verdict = SSL_get_verify_result(connection);
  if (is_ours && verdict != X509_V_OK)
    return absl::StrCat("its certificate: ", X509_verify_cert_error_string(verdict));
  return absl::StrCat(is_ours ? "we" : "it", " sent the alert ", SSL_alert_desc_string_long(alert));
}

// OpenSSL shows this each header and message of a connection, until the handshake is finished.
void OnMessage(int is_ours, int, int type, const void* data, size_t size, SSL* connection, void*) {
  auto* handshake = static_cast<Handshake*>(SSL_get_ex_data(connection, HandshakeSlot()));
  if (handshake == nullptr) {
    handshake = new Handshake;
    CHECK_EQ(SSL_set_ex_data(connection, HandshakeSlot(), handshake), 1);
  }
  const ByteView message(static_cast<const uint8_t*>(data), size);
  if (type == SSL3_RT_ALERT && size == 2)
    handshake->cause = CauseOfAlert(connection, is_ours != 0, message[1]);
  if (type != SSL3_RT_HANDSHAKE || is_ours != 0 || message.empty()) return;
  if (message[0] == SSL3_MT_FINISHED) {
    handshake->is_finished = true;
    SSL_set_msg_callback(connection, nullptr);
  } else if (message[0] == SSL3_MT_CLIENT_HELLO) {
    const std::string_view random = RandomOf(message);
    const std::lock_guard lock(TheWatcher().mutex);
    const Watcher::Expected& expected = TheWatcher().SlotOf(random);
    if (!random.empty() && expected.random == random) handshake->address = expected.address;
  }
}

}  // namespace

void ReportFailedHandshakes(std::function<void(std::string_view, std::string_view)> report) {
  // OpenSSL shows each new context to whoever registers data for them.
  static const int slot = SSL_CTX_get_ex_new_index(
      0, nullptr,
      [](void* context, void*, CRYPTO_EX_DATA*, int, long, void*) {
        SSL_CTX_set_msg_callback(static_cast<SSL_CTX*>(context), OnMessage);
      },
      nullptr, nullptr);
  CHECK(slot >= 0 && HandshakeSlot() >= 0);
  const std::lock_guard lock(TheWatcher().mutex);
  TheWatcher().report = std::move(report);
}

void ReportFailedHandshake(std::string_view address, std::string_view cause) {
  const std::lock_guard lock(TheWatcher().mutex);
  if (TheWatcher().report) TheWatcher().report(address, cause);
}

void ExpectHandshake(ByteView hello, const std::string& address) {
  const std::string_view random = RandomOf(hello);
  const std::lock_guard lock(TheWatcher().mutex);
  TheWatcher().SlotOf(random) = {std::string(random), address};
}

}  // namespace pathseal::server
