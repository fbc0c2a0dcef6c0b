// The command line of pathseald.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "crypto/base/backend.h"

namespace pathseal::server {

// Empty text stands for a flag that was not given.
struct Flags {
  std::string state_dir, keys_dir;
  std::string listen;
  bool allow_plaintext = false;
  size_t max_connection_age = 0;  // In seconds. Zero for no limit.
  std::string tls_cert, tls_key, client_ca, policy;
  std::string client_socket, client_group;
  std::string audit_log;
  std::string store_key, store_key_credential, previous_store_key;
  bool check = false;
  bool convert_keys = false, decrypt_keys = false;
  bool hedged_nonces = false, pooled_nonces = false, verify_signatures = false;
  std::string metrics_listen;
  bool allow_weak_curves = false;
  std::vector<std::string> router_keys, slurm, rtr;
  bool ignore_expiry = false;
  size_t staging_period = 86'400;  // In seconds.
  std::optional<crypto::Backend> backend;
  size_t threads = 0;  // Zero if not given.
  size_t table_memory_mib = 512;
  size_t hop_cache_mib = 256;
};

// After printing help, completions, the version or a usage error, returns the exit status instead.
std::variant<Flags, int> ParseFlags(int argc, char** argv);

}  // namespace pathseal::server
