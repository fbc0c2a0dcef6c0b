#include "server/config/flags.h"

#include "CLI/CLI.hpp"
#include "absl/strings/str_cat.h"
#include "base/command_line.h"
#include "base/version.h"

namespace pathseal::server {
namespace {

constexpr char kExamples[] = R"(Examples:
  Serve one user on the default socket:
    pathseald
  Validate BGPsec paths with the keys of an RPKI validator, and publish metrics:
    pathseald --rtr 127.0.0.1:3323 --metrics-listen 127.0.0.1:9790
  Take router keys from a file, and let other users of this machine verify:
    pathseald --router-keys /var/lib/rpki-client/json --listen 127.0.0.1:9791
  Let a router that runs as another user sign:
    pathseald --client-socket /run/pathseal/client.sock --client-group bgp

SIGHUP reads --keys-dir, router keys, certificates and the policy again, and reopens the audit log.
SIGTERM and SIGINT stop the server once it has answered the requests in hand.)";

}  // namespace

std::variant<Flags, int> ParseFlags(int argc, char** argv) {
  CLI::App app("Signs, verifies and agrees keys on elliptic curves, and BGPsec paths, over gRPC.",
               "pathseald");
  ConfigureDaemonHelp(app, kExamples, kVersion);

  const auto add = [&](const char* name, const char* type, auto& value, const char* help) {
    return app.add_option(name, value, help)
        ->option_text(type)
        ->check(RefuseEmpty)
        ->allow_extra_args(false);
  };
  Flags flags;
  std::string backend = "auto";
  std::vector<std::string> backends = {backend};
  for (const crypto::Backend each : crypto::kBackends) backends.emplace_back(BackendName(each));

  add("--state-dir", "DIR", flags.state_dir,
      "Folder of the keys and the socket. Default: $XDG_STATE_HOME/pathseal, or "
      "~/.local/state/pathseal");
  auto* keys_dir = add("--keys-dir", "DIR", flags.keys_dir,
                       "Take the keys from this read-only folder, and follow its changes");
  auto* listen = add("--listen", "HOST:PORT", flags.listen,
                     "Also serve on TCP, where anyone may verify, and keys need a grant");
  app.add_flag("--allow-plaintext", flags.allow_plaintext,
               "Let --listen name an address that is not loopback, without TLS");
  add("--max-connection-age", "SECONDS", flags.max_connection_age,
      "Have TCP clients connect anew this often, so that they find new replicas; 0 for never")
      ->transform(Between(0, 1'000'000))
      ->needs(listen);
  auto* tls_cert =
      add("--tls-cert", "FILE", flags.tls_cert, "The certificate for --listen, with its chain")
          ->needs(listen);
  tls_cert->needs(add("--tls-key", "FILE", flags.tls_key, "Its private key")->needs(tls_cert));
  auto* client_ca =
      add("--client-ca", "FILE", flags.client_ca, "The authorities of client certificates")
          ->needs(tls_cert);
  add("--policy", "FILE", flags.policy, "Which clients may do what with which keys")
      ->needs(client_ca);
  auto* client_socket = add("--client-socket", "PATH", flags.client_socket,
                            "A second socket, for a group that may use keys but not manage them");
  add("--client-group", "NAME", flags.client_group,
      "That group. Default: the one that the socket gets")
      ->needs(client_socket);
  add("--audit-log", "FILE", flags.audit_log,
      "Record key management, key use and denials; - for standard output");
  auto* store_key =
      add("--store-key", "FILE", flags.store_key, "Encrypt the key store with this secret");
  auto* credential = add("--store-key-credential", "NAME", flags.store_key_credential,
                         "Encrypt the key store with this systemd credential")
                         ->excludes(store_key);
  auto* convert = app.add_flag("--convert-keys", flags.convert_keys,
                               "Rewrite the key store under the store key, and exit")
                      ->excludes(keys_dir);
  app.add_flag("--check", flags.check,
               "Load the flags, the policy, the certificates and the keys, report, and exit")
      ->excludes(convert);
  auto* previous = add("--previous-store-key", "FILE", flags.previous_store_key,
                       "The secret that the store is under so far")
                       ->needs(convert);
  app.add_flag("--decrypt-keys", flags.decrypt_keys, "Have --convert-keys write plain files")
      ->needs(previous)
      ->excludes(store_key, credential);
  app.add_flag("--pooled-nonces", flags.pooled_nonces,
               "Keep a pool of nonces in any case: this machine is never cloned or restored")
      ->excludes(app.add_flag("--hedged-nonces", flags.hedged_nonces,
                              "Keep no pool of nonces, even where a restore would be noticed"));
  app.add_flag("--verify-signatures", flags.verify_signatures,
               "Verify each signature before it leaves");
  add("--metrics-listen", "HOST:PORT", flags.metrics_listen,
      "Serve Prometheus metrics at /metrics");
  app.add_flag("--allow-weak-curves", flags.allow_weak_curves,
               "Allow private keys with less than 112 bits of security");
  add("--router-keys", "PATH", flags.router_keys,
      "Router keys: a validator's output, a certificate, or a folder of them. May repeat");
  add("--slurm", "PATH", flags.slurm, "Local filters and assertions (RFC 8416). May repeat");
  add("--rtr", "HOST:PORT", flags.rtr, "An RPKI cache to take router keys from. May repeat");
  app.add_flag("--ignore-expiry", flags.ignore_expiry,
               "Trust files of router keys whatever their dates. For labs and archives");
  add("--staging-period", "SECONDS", flags.staging_period,
      "How long the RPKI must have held a router key's version before it is activated. Default: "
      "86400")
      ->transform(Between(0, 100'000'000));
  add("--backend", "NAME", backend,
      "Highest code path: auto, vector, avx2, scalar or portable. Default: auto, the best that "
      "this CPU has")
      ->check(CLI::IsMember(backends));
  add("--threads", "N", flags.threads,
      "Workers for large batches. Default: the CPUs at hand, within the cgroup's quota")
      ->transform(Between(1, 1024));
  add("--table-memory", "MIB", flags.table_memory_mib,
      "Memory for tables that speed up keys in frequent use; 0 for none. Default: 512")
      ->transform(Between(0, 1 << 20));
  add("--hop-cache", "MIB", flags.hop_cache_mib,
      "Memory for hops of BGPsec paths that have verified; 0 for none. Default: 256")
      ->transform(Between(0, 1 << 20));

  if (const std::optional<int> exit_status = ParseOrExit(app, argc, argv)) return *exit_status;
  flags.backend = crypto::BackendByName(backend);
  return flags;
}

}  // namespace pathseal::server
