// The commands of `pathseal`: plain functions over their options. main.cc fills those in.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bgpsec/route.h"
#include "client/cli/io/job.h"
#include "client/cli/io/routes.h"
#include "client/cli/io/rows.h"

namespace pathseal::cli {

// kError is for a command that finished, but met bad rows or damage. One that cannot go on returns
// a status, which main.cc prints.
enum class Exit { kOk = 0, kNotValid = 1, kError = 2 };
using Outcome = absl::StatusOr<Exit>;

struct Common {
  std::string server;
  std::string state_dir;
  std::string server_ca, server_name, tls_cert, tls_key;
  io::Format format = io::Format::kTable;

  bool json() const { return format == io::Format::kJson; }
};

// Names of hashes, encodings and the like stay text here, and empty means the server's default.
// A path of "-" is standard input or output.

struct KeyOptions {
  std::string name;
  std::string curve;
  std::string purpose;
  uint32_t asn = 0;
  std::string file;
  std::string kid, passphrase_file;
  std::string ski;
  std::vector<std::string> skis;  // For deleting.
  bool stage = false, force = false;
  std::string router_id, subject;
  std::vector<std::string> alternative_names;
  std::string form = "pem";
  std::string output = "-";
};
Outcome KeyCreate(const Common& common, const KeyOptions& options);
Outcome KeyImport(const Common& common, const KeyOptions& options);
Outcome KeyList(const Common& common, const KeyOptions& options);
Outcome KeyShow(const Common& common, const KeyOptions& options);
Outcome KeyDelete(const Common& common, const KeyOptions& options);
Outcome KeyExport(const Common& common, const KeyOptions& options);
Outcome KeyCsr(const Common& common, const KeyOptions& options);
Outcome KeyRotate(const Common& common, const KeyOptions& options);
Outcome KeyActivate(const Common& common, const KeyOptions& options);
Outcome KeyRetire(const Common& common, const KeyOptions& options);
Outcome KeyDisable(const Common& common, const KeyOptions& options);
Outcome KeyEnable(const Common& common, const KeyOptions& options);
Outcome KeyCertify(const Common& common, const KeyOptions& options);

struct CheckOptions {
  std::vector<std::string> files;
};
Outcome Check(const Common& common, const CheckOptions& options);

// What `sign` and `verify` share.
struct MessageOptions {
  std::string key;
  std::string file = "-";
  std::optional<std::string> digest;
  std::string hash;
  std::string encoding;
  std::optional<std::string> sm2_id;

  std::vector<std::string> batch;
  std::vector<std::string> columns;  // Each as OURS=THEIRS.
  std::vector<std::string> carried;
  io::JobOptions job;  // Its output is also that of one signature.
};

struct SignOptions : MessageOptions {
  std::string ski;
  std::string nonce;
  bool low_s = false;
  std::string form;
};
Outcome Sign(const Common& common, const SignOptions& options);
Outcome SignBatch(const Common& common, const SignOptions& options);

struct PublicKeyFile {
  std::string path;
  std::string curve;  // For a bare point.
  std::string kid;    // For a JWK set.
};

struct VerifyOptions : MessageOptions {
  PublicKeyFile public_key;
  std::string signature;
  bool require_low_s = false;
  std::vector<std::string> tokens, detached;
  std::string suffix = ".sig";
};
Outcome Verify(const Common& common, const VerifyOptions& options);
Outcome VerifyBatch(const Common& common, const VerifyOptions& options);
Outcome VerifyTokens(const Common& common, const VerifyOptions& options);
Outcome VerifyDetached(const Common& common, const VerifyOptions& options);

struct EcdhOptions {
  std::string key, ski;
  PublicKeyFile peer;
  bool cofactor = false;
  std::string ephemeral_output;
  std::string form;
  std::string output = "-";
};
Outcome Ecdh(const Common& common, const EcdhOptions& options);

struct PathSignOptions {
  std::string key, ski;
  io::RouteFiles input;
  std::vector<std::string> originate;
  std::vector<uint32_t> targets;
  uint32_t pcount = 1;
  bool in_confederation = false;
  std::string next_hop;
  std::string nonce;
};
Outcome PathSign(const Common& common, const PathSignOptions& options);

struct PathCheckOptions {
  io::RouteFiles input;
  bgpsec::Session session;  // Its two ASes serve the routes that do not name their own.
  io::JobOptions job;
  std::string prefix;
};
Outcome PathValidate(const Common& common, const PathCheckOptions& options);
Outcome PathExplain(const Common& common, const PathCheckOptions& options);

struct PathSimulateOptions {
  io::RouteFiles input;
  uint32_t local_as = 0;
  std::string output;
  std::string keys_output;
};
Outcome PathSimulate(const Common& common, const PathSimulateOptions& options);

struct RouterKeysOptions {
  std::optional<uint32_t> asn;
};
Outcome RouterKeys(const Common& common, const RouterKeysOptions& options);

struct FailuresOptions {
  std::optional<uint32_t> asn;
};
Outcome Failures(const Common& common, const FailuresOptions& options);

struct InfoOptions {};
Outcome Info(const Common& common, const InfoOptions& options);

struct HealthOptions {
  std::string service;
};
Outcome Health(const Common& common, const HealthOptions& options);

struct BenchOptions {
  std::string operation = "verify";
  std::string curve = "P-256";
  uint32_t batch_size = 1024;
  uint32_t concurrency = 4;
  uint32_t keys = 1;
  double seconds = 5;
  uint32_t rate = 0;  // Calls a second. With 0, each caller calls again at once.
  bool lone = false;
};
Outcome Bench(const Common& common, const BenchOptions& options);

struct DemoOptions {
  uint32_t routes = 100'000;
};
Outcome Demo(const Common& common, const DemoOptions& options);

}  // namespace pathseal::cli
