#include "client/cli/demo/temporary_server.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "absl/strings/ascii.h"
#include "base/state_folder.h"
#include "base/status.h"
#include "client/cli/demo/machine.h"
#include "client/cli/io/input.h"
#include "client/cli/io/interrupt.h"
#include "client/cli/io/output.h"

namespace pathseal::demo {
namespace {

namespace fs = std::filesystem;

constexpr auto kPause = std::chrono::milliseconds(20);

absl::StatusOr<fs::path> FindServer() {
  std::error_code ignored;
  const fs::path here = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  for (const fs::path& program : {here / "pathseald", here.parent_path() / "server/pathseald"}) {
    if (access(program.c_str(), X_OK) == 0) return program;
  }
  return absl::NotFoundError(absl::StrCat("the demo needs pathseald in ", here.string(),
                                          "; in a checkout, `./run demo` builds both"));
}

absl::StatusOr<fs::path> MakeFolder() {
  // The path of a socket has room for 107 bytes. In memory, storing a thousand keys takes no time.
  constexpr size_t kLongestParent = 64;
  const char* chosen = std::getenv("TMPDIR");
  for (const std::string parent : {chosen == nullptr ? "" : chosen, "/dev/shm", "/tmp"}) {
    std::string name = parent + "/pathseal-demo-XXXXXX";
    const bool fits = parent.starts_with('/') && parent.size() <= kLongestParent;
    if (fits && mkdtemp(name.data()) != nullptr) return name;
  }
  return absl::ErrnoToStatus(errno, "cannot make a temporary folder");
}

}  // namespace

absl::StatusOr<std::unique_ptr<TemporaryServer>> TemporaryServer::Start(
    std::string_view router_keys, absl::FunctionRef<bool(const std::string&)> is_ready) {
  ASSIGN_OR_RETURN(const fs::path program, FindServer());
  ASSIGN_OR_RETURN(const fs::path folder, MakeFolder());
  std::unique_ptr<TemporaryServer> server(new TemporaryServer(folder));
  ASSIGN_OR_RETURN(auto file, io::Output::Create(folder / "keys.json", io::Secrecy::kPublic, {}));
  RETURN_IF_ERROR(file->Commit(router_keys));
  RETURN_IF_ERROR(server->Spawn(program));

  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!is_ready(server->address())) {
    RETURN_IF_ERROR(io::CheckInterrupt());
    if (waitpid(server->process_, nullptr, WNOHANG) != 0) server->process_ = 0;
    if (server->process_ == 0 || std::chrono::steady_clock::now() > deadline) {
      const auto saved = io::ReadSmallFile(folder / "log");
      const std::string_view log = saved.ok() ? AsString(*saved) : "it gave no cause";
      return absl::InternalError(
          absl::StrCat(program.string(), " did not start: ", absl::StripAsciiWhitespace(log)));
    }
    std::this_thread::sleep_for(kPause);
  }
  return server;
}

absl::Status TemporaryServer::Spawn(const fs::path& program) {
  const fs::path keys = folder_ / "keys.json", log = folder_ / "log";
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) return absl::ErrnoToStatus(errno, "cannot start pathseald");
  if (child == 0) {
    // It never outlives us, and Ctrl-C reaches us alone.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setpgid(0, 0);
    const int output = open(log.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (getppid() == parent && dup2(output, STDOUT_FILENO) >= 0 &&
        dup2(output, STDERR_FILENO) >= 0) {
      execl(program.c_str(), program.c_str(), "--state-dir", folder_.c_str(), "--router-keys",
            keys.c_str(), "--pooled-nonces", nullptr);
    }
    _exit(127);
  }
  process_ = child;
  return absl::OkStatus();
}

TemporaryServer::~TemporaryServer() {
  if (process_ != 0) {
    kill(process_, SIGKILL);  // It has nothing to save, and this cannot hang.
    while (waitpid(process_, nullptr, 0) < 0 && errno == EINTR) continue;
  }
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

std::string TemporaryServer::address() const { return SocketAddress(folder_); }

double TemporaryServer::SettledCpuSeconds() const {
  clockid_t clock = 0;
  if (clock_getcpuclockid(process_, &clock) != 0) return 0;
  double used = ReadSeconds(clock);
  for (int pauses = 0, quiet = 0; quiet < 3 && pauses < 200; ++pauses) {
    std::this_thread::sleep_for(kPause);
    const double before = std::exchange(used, ReadSeconds(clock));
    quiet = used - before < 0.0005 ? quiet + 1 : 0;
  }
  return used;
}

}  // namespace pathseal::demo
