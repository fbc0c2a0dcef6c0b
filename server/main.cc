// pathseald: reads its flags, readies the process, and then serves or converts its keys.
#include <iostream>
#include <utility>
#include <variant>

#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "base/status.h"
#include "engine/heap.h"
#include "server/config/cpus.h"
#include "server/config/flags.h"
#include "server/config/settings.h"
#include "server/convert.h"
#include "server/listeners/rpc_server.h"
#include "server/process.h"
#include "server/serve.h"

namespace pathseal::server {
namespace {

absl::Status Run(const Flags& flags, const sigset_t& signals) {
  ASSIGN_OR_RETURN(Settings settings, Prepare(flags));
  if (!settings.engine.encryption.convert) return Serve(std::move(settings), signals);
  return ConvertKeys(settings.engine, settings.access.audit_log);
}

int Main(int argc, char** argv) {
  ProtectSecrets();
  const std::variant<Flags, int> flags = ParseFlags(argc, argv);
  if (const int* exit_status = std::get_if<int>(&flags)) return *exit_status;

  engine::TuneTheHeap(UsableCpus());
  AllowAllDescriptors();
  const sigset_t signals = BlockSignals();
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kInfo);
  InitializeGrpc();

  const absl::Status status = Run(std::get<Flags>(flags), signals);
  if (status.ok()) return 0;
  std::cerr << "pathseald: " << status.message() << "\n";
  return 1;
}

}  // namespace
}  // namespace pathseal::server

int main(int argc, char** argv) { return pathseal::server::Main(argc, argv); }
