#include "client/blocking/transport.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <thread>
#include <utility>

#include "base/status.h"
#include "base/wiping.h"
#include "crypto/encoding/x509.h"
#include "keystore/tls/tls_files.h"

namespace pathseal::blocking {
namespace {

absl::Status SocketError(int error) {
  return absl::UnavailableError(absl::ErrnoToStatus(error, "no server answers").message());
}

std::string TakeTlsError() {
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  return reason != nullptr ? reason : "the connection has ended";
}

// False if `take`, which is one of OpenSSL's functions, refuses one.
bool TakesEach(std::string_view certificates, auto take) {
  const auto visit = [&](X509& each) {
    return take(&each) == 1 ? absl::OkStatus() : absl::CancelledError();
  };
  return crypto::ForEachCertificate(AsBytes(certificates), visit).ok();
}

}  // namespace

absl::StatusOr<TlsContext> LoadTls(const client::TlsSettings& files) {
  ASSIGN_OR_RETURN(const auto pem,
                   keystore::TlsFiles::Load({files.certificate, files.key, files.server_ca}));
  TlsContext context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  SSL_CTX* const raw = context.get();
  constexpr std::string_view kHttp2 = "\2h2";
  bool ok = raw != nullptr && SSL_CTX_set_min_proto_version(raw, TLS1_2_VERSION) == 1 &&
            SSL_CTX_set_alpn_protos(raw, AsBytes(kHttp2).data(), kHttp2.size()) == 0 &&
            TakesEach(pem.authorities, [&](X509* each) {
              return X509_STORE_add_cert(SSL_CTX_get_cert_store(raw), each);
            });
  if (ok && !pem.key.empty()) {
    const crypto::Owned<BIO, BIO_free> text(BIO_new_mem_buf(pem.key.data(), pem.key.size()));
    const crypto::Owned<EVP_PKEY, EVP_PKEY_free> key(
        PEM_read_bio_PrivateKey(text.get(), nullptr, nullptr, nullptr));
    const auto add = [&](X509* each) -> long {
      return SSL_CTX_get0_certificate(raw) == nullptr ? SSL_CTX_use_certificate(raw, each)
                                                      : SSL_CTX_add1_chain_cert(raw, each);
    };
    ok = TakesEach(pem.certificate, add) && SSL_CTX_use_PrivateKey(raw, key.get()) == 1;
  }
  const std::string cause = TakeTlsError();
  if (!ok) return BadInput("the TLS files cannot be used: ", cause);
  SSL_CTX_set_verify(raw, SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_options(raw, SSL_OP_CLEANSE_PLAINTEXT);
  // As gRPC does, it trusts an authority that is not a root.
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(raw), X509_V_FLAG_PARTIAL_CHAIN);
  return context;
}

Transport::Transport(Descriptor socket) : socket_(std::move(socket)), tls_(nullptr, SSL_free) {}

absl::StatusOr<Transport> Transport::Connect(const TcpAddress& address, Deadline deadline) {
  const int family = address.get()->sa_family;
  Transport transport(Descriptor(socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)));
  const int fd = transport.socket_.get(), on = 1;
  if (fd < 0) return SocketError(errno);
  transport.is_local_ = family == AF_UNIX;
  if (!transport.is_local_) setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  if (connect(fd, address.get(), address.size) == 0) return transport;
  if (errno != EINPROGRESS) return SocketError(errno);
  RETURN_IF_ERROR(transport.Await(POLLOUT, deadline));
  int error = 0;
  if (socklen_t size = sizeof error; getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &size) != 0)
    error = errno;
  if (error != 0) return SocketError(error);
  return transport;
}

absl::Status Transport::Await(short event, Deadline deadline) const {
  for (Deadline now = Clock::now(); now < deadline; now = Clock::now()) {
    pollfd wanted = {socket_.get(), event};
    const int ready =
        poll(&wanted, 1, std::chrono::ceil<std::chrono::milliseconds>(deadline - now).count());
    if (ready > 0) return absl::OkStatus();
    if (ready < 0 && errno != EINTR) return SocketError(errno);
  }
  return absl::DeadlineExceededError("the server did not answer in time");
}

absl::Status Transport::Send(ByteView bytes, Deadline deadline) {
  while (!bytes.empty()) {
    const ssize_t count = send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count >= 0) {
      bytes = bytes.subspan(count);
    } else {
      RETURN_IF_ERROR(errno == EAGAIN ? Await(POLLOUT, deadline) : SocketError(errno));
    }
  }
  return absl::OkStatus();
}

// Waking an idle core takes about as long as a signature. So while calls follow each other without
// a pause, the caller stays awake for a moment, and lets any other thread go first. A thread that
// then keeps the core costs it a whole turn, so after that it sleeps as usual for a while.
void Transport::StayAwake() {
  using namespace std::chrono_literals;
  constexpr auto kMoment = 150us, kLostTurn = 1000us;
  const Deadline start = Clock::now();
  if (start > last_heard_ + kMoment || start < sleeps_until_) return;
  pollfd wanted = {socket_.get(), POLLIN};
  while (poll(&wanted, 1, 0) == 0 && Clock::now() < start + kMoment) std::this_thread::yield();
  if (Clock::now() > start + kLostTurn) sleeps_until_ = start + 200ms;
}

// Taking bytes off a Unix socket wakes their sender, to tell it of the room. So an answer is only
// looked at, and taken off just after the next request has left: one waking then serves both.
absl::StatusOr<size_t> Transport::Receive(std::span<uint8_t> room, Deadline deadline) {
  while (seen_ > 0) {
    const ssize_t count = recv(socket_.get(), room.data(), std::min(seen_, room.size()), 0);
    if (count <= 0) return SocketError(count < 0 ? errno : ECONNRESET);
    Wipe(room.data(), count);  // It may be a shared secret.
    seen_ -= count;
  }
  if (is_local_) StayAwake();
  while (true) {
    RETURN_IF_ERROR(Await(POLLIN, deadline));
    last_heard_ = Clock::now();
    const ssize_t count = recv(socket_.get(), room.data(), room.size(), is_local_ ? MSG_PEEK : 0);
    if (count > 0 && is_local_) seen_ = count;
    if (count > 0) return count;
    if (count == 0) return absl::UnavailableError("the server has closed the connection");
    if (errno != EAGAIN) return SocketError(errno);
  }
}

absl::StatusOr<size_t> Transport::Drive(auto step, Deadline deadline) {
  std::array<uint8_t, 4096> records;
  while (true) {
    ERR_clear_error();  // An older one would be taken for this step's.
    const int result = step(), error = SSL_get_error(tls_.get(), result);
    if (result <= 0 && error != SSL_ERROR_WANT_READ)
      return absl::UnavailableError("TLS has failed: " + TakeTlsError());
    for (int count = 0;
         (count = BIO_read(SSL_get_wbio(tls_.get()), records.data(), records.size())) > 0;)
      RETURN_IF_ERROR(Send(std::span(records).first(count), deadline));
    if (result > 0) return result;
    ASSIGN_OR_RETURN(const size_t count, Receive(records, deadline));
    BIO_write(SSL_get_rbio(tls_.get()), records.data(), count);
  }
}

absl::Status Transport::StartTls(SSL_CTX& context, const std::string& name, Deadline deadline) {
  tls_.reset(SSL_new(&context));
  if (tls_ == nullptr || SSL_set1_host(tls_.get(), name.c_str()) != 1)
    return BadInput("TLS cannot start: ", TakeTlsError());
  // Without a host it holds an address, which RFC 6066 does not let us send.
  if (X509_VERIFY_PARAM_get0_host(SSL_get0_param(tls_.get()), 0) != nullptr)
    SSL_set_tlsext_host_name(tls_.get(), name.c_str());
  SSL_set_bio(tls_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  absl::Status status = Drive([&] { return SSL_connect(tls_.get()); }, deadline).status();
  const long verdict = SSL_get_verify_result(tls_.get());
  if (verdict == X509_V_OK) return status;
  return absl::UnauthenticatedError(absl::StrCat("its certificate is refused for ", name, ": ",
                                                 X509_verify_cert_error_string(verdict)));
}

absl::Status Transport::Write(ByteView bytes, Deadline deadline) {
  if (tls_ == nullptr || bytes.empty()) return Send(bytes, deadline);
  return Drive([&] { return SSL_write(tls_.get(), bytes.data(), bytes.size()); }, deadline)
      .status();
}

absl::StatusOr<size_t> Transport::Read(std::span<uint8_t> room, Deadline deadline) {
  if (tls_ == nullptr) return Receive(room, deadline);
  return Drive([&] { return SSL_read(tls_.get(), room.data(), room.size()); }, deadline);
}

}  // namespace pathseal::blocking
