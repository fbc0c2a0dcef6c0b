#include "server/process.h"

#include <openssl/crypto.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/log/log.h"
#include "absl/log/log_sink.h"
#include "absl/log/log_sink_registry.h"
#include "absl/strings/match.h"
#include "base/descriptor.h"
#include "server/access/refusals.h"

namespace pathseal::server {

void ProtectSecrets() {
  umask(077);  // The socket's mode is what gives its owner alone every right.
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  prctl(PR_SET_DUMPABLE, 0);  // A piped core handler ignores the limit. This also bars ptrace.
  // The configuration would be sought where libcrypto was built, and it can load code. And gRPC's
  // threads outlive main, so OpenSSL must not be taken apart at exit.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, nullptr);
}

void AllowAllDescriptors() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

sigset_t BlockSignals() {
  for (const int failed_write : {SIGPIPE, SIGXFSZ}) signal(failed_write, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  for (const int each : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, each);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

void StartLog() {
  struct Sink final : absl::LogSink {
    void Send(const absl::LogEntry& entry) override {
      if (entry.log_severity() == absl::LogSeverity::kFatal) return;  // Abseil writes those.
      if (!absl::StrContains(entry.source_filename(), "src/core/")) {
        std::fputs(entry.text_message_with_prefix_and_newline_c_str(), stderr);
      } else if (!entry.source_basename().starts_with("ssl_transport_security")) {
        // Abseil sends what a sink logs straight to standard error.
        from_grpc.Write("gRPC's", entry.source_basename(), entry.text_message());
      }
    }
    RefusalLog from_grpc;
  };
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  absl::AddLogSink(new Sink);
}

void NotifySupervisor(std::string_view state) {
  const char* path = std::getenv("NOTIFY_SOCKET");
  if (path == nullptr) return;
  sockaddr_un address{.sun_family = AF_UNIX};
  const size_t size = std::string_view(path).copy(address.sun_path, sizeof address.sun_path);
  if (path[0] == '@') address.sun_path[0] = '\0';
  const Descriptor own(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  PLOG_IF(ERROR, sendto(own.get(), state.data(), state.size(), 0,
                        reinterpret_cast<const sockaddr*>(&address),
                        offsetof(sockaddr_un, sun_path) + size) < 0)
      << "Cannot tell systemd " << state;
}

}  // namespace pathseal::server
