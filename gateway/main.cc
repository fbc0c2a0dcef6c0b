// pathseal-gateway: reads its file, and then checks it, prints what goes with it, or runs.
#include <openssl/crypto.h>

#include <csignal>
#include <iostream>
#include <map>
#include <string>

#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "base/command_line.h"
#include "base/status.h"
#include "base/version.h"
#include "gateway/config/config.h"
#include "gateway/config/print.h"
#include "gateway/run.h"
#include "gateway/server_calls.h"

namespace pathseal::gateway {
namespace {

constexpr char kExamples[] = R"(Examples:
  Check a file, and lead the router's connections to the gateway:
    pathseal-gateway --config gateway.toml --check
    pathseal-gateway --config gateway.toml --print rules | sudo sh -e
  Write the lines that BIRD needs, and run:
    pathseal-gateway --config gateway.toml --print bird > pathseal.conf
    pathseal-gateway --config gateway.toml

SIGHUP reads the file again, and leaves the sessions up that have not changed.)";

const std::map<std::string, std::string (*)(const Config&)> kPrinters = {
    {"rules", PrintRules}, {"bird", PrintBird}, {"frr", PrintFrr}};

struct Flags {
  std::string file, print;
  bool check = false;
};

absl::Status Act(const Flags& flags) {
  ASSIGN_OR_RETURN(const Config config, Config::Load(flags.file));
  if (flags.check) return ServerCalls::Create(config.server, nullptr).status();
  if (flags.print.empty()) return Run(flags.file, config);
  std::cout << kPrinters.at(flags.print)(config) << std::flush;
  return std::cout ? absl::OkStatus() : absl::UnavailableError("cannot write the output");
}

int Main(int argc, char** argv) {
  CLI::App app("Speaks BGPsec to the neighbours of a router that has none.", "pathseal-gateway");
  ConfigureDaemonHelp(app, kExamples, kVersion);
  Flags flags;
  app.add_option("--config", flags.file, "The file of settings, in TOML")
      ->type_name("FILE")
      ->required()
      ->check(RefuseEmpty);
  CLI::Option* check = app.add_flag("--check", flags.check, "Only check that file");
  app.add_option("--print", flags.print, "Write the routing rules, or a router's lines")
      ->type_name("")
      ->check(CLI::IsMember(kPrinters))
      ->excludes(check);
  if (const std::optional<int> exit_status = ParseOrExit(app, argc, argv)) return *exit_status;

  // As in the server: no configuration may load code, and gRPC's threads outlive main.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kInfo);
  const absl::Status status = Act(flags);
  if (status.ok()) return 0;
  std::cerr << "pathseal-gateway: " << status.message() << "\n";
  return 1;
}

}  // namespace
}  // namespace pathseal::gateway

int main(int argc, char** argv) { return pathseal::gateway::Main(argc, argv); }
