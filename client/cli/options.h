// The kinds of option that pathseal's commands declare, and the checks on their values.
#pragma once

#include <CLI/CLI.hpp>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/command_line.h"
#include "bgpsec/asn.h"
#include "client/cli/commands.h"
#include "client/cli/io/key_forms.h"

namespace pathseal::cli {

// Rewrites AS64496 and asdot as a plain number.
inline CLI::Validator AsNumber() {
  const auto rewrite = [](std::string& text) {
    const absl::StatusOr<uint32_t> asn = bgpsec::ParseAsn(text);
    if (!asn.ok()) return std::string(asn.status().message());
    text = absl::StrCat(*asn);
    return std::string(*asn == 0 ? "AS 0 is reserved" : "");
  };
  return {rewrite, ""};
}

// One command, and the ways in which its options are declared.
class Command {
 public:
  explicit Command(CLI::App& app) : app_(app) {}

  template <class T>
  CLI::Option* Value(const char* names, const char* placeholder, T& value, const char* help) {
    return app_.add_option(names, value, help)->type_name(placeholder)->check(RefuseEmpty);
  }

  CLI::Option* Flag(const char* names, bool& value, const char* help) {
    return app_.add_flag(names, value, help);
  }

  CLI::Option* Choice(const char* names, std::string& value,
                      const std::vector<std::string>& choices, const char* help) {
    return Value(names, "NAME", value, help)
        ->transform(CLI::IsMember(choices, CLI::ignore_case).description(""));
  }

  template <class T>
  CLI::Option* Asn(const char* names, T& value, const char* help) {
    return Value(names, "AS", value, help)->transform(AsNumber());
  }

  CLI::Option* Number(const char* names, uint32_t& value, uint32_t low, uint32_t high,
                      const char* help) {
    return Value(names, "N", value, help)->transform(Between(low, high))->capture_default_str();
  }

  CLI::Option* Output(std::string& path,
                      const char* help = "Where to write; by default standard output") {
    return Value("-o,--output", "FILE", path, help);
  }

  CLI::Option* KeyName(const char* names, std::string& name, const char* help) {
    return Value(names, names[0] == '-' ? "NAME" : "", name, help)
        ->check(
            [](const std::string& text) { return std::string(io::CheckIsName(text).message()); });
  }

  void Pin(std::string& ski, CLI::Option* key) {
    Value("--ski", "HEX", ski, "Use this version of it; by default the active one")->needs(key);
  }

  CLI::Option* Nonce(std::string& nonce) {
    return Value("--nonce", "SOURCE", nonce,
                 "pooled, hedged or deterministic; by default as `pathseal info` says");
  }

  CLI::Option* RouteFiles(io::RouteFiles& files) {
    CLI::Option* with = app_.add_flag_callback(
        "--add-path", [&files] { files.add_path = true; },
        "Prefixes have RFC 7911 path identifiers");
    app_.add_flag_callback(
            "--no-add-path", [&files] { files.add_path = false; },
            "They have none, unless an MRT subtype says so")
        ->excludes(with);
    return Value("FILE", "", files.paths,
                 "MRT, captures, hex UPDATEs or folders; by default standard input");
  }

  void Job(io::JobOptions& job,
           const char* output_help = "Write the rows here, once the job has finished") {
    CLI::Option* output = Output(job.output, output_help);
    Flag("--resume", job.resume, "Go on from where the same command was interrupted")
        ->needs(output);
    Flag("--summary", job.summary, "Print counts on standard output, in place of rows");
    Flag("--failures", job.failures, "Keep only the rows that have failed");
  }

  CLI::Option* PublicKey(const char* names, PublicKeyFile& file) {
    CLI::Option* path =
        Value(names, "FILE", file.path, "A public key, certificate, JWK or JWK set");
    Value("--curve", "NAME", file.curve, "The curve of a bare point");
    Value("--kid", "ID", file.kid, "The key of a JWK set")->needs(path);
    return path;
  }

  // How a key that is imported is to be read.
  void KeyFile(KeyOptions& options, CLI::Option* file) {
    Value("--curve", "NAME", options.curve, "The curve of a bare point")->needs(file);
    Value("--kid", "ID", options.kid, "The key of a JWK set")->needs(file);
    Value("--passphrase-file", "FILE", options.passphrase_file,
          "For encrypted PKCS #8; by default it is asked for")
        ->needs(file);
  }

  void Session(bgpsec::Session& session) {
    Asn("--local-as", session.local_as, "The receiver, for hex and for RIB dumps");
    Asn("--peer-as", session.peer_as, "The sender, for hex; unchecked if absent");
    Flag("--skip-peer-check", session.skip_peer_check, "The newest hop need not be the peer's");
    Flag("--allow-pcount-zero", session.allow_pcount_zero, "The peer is a route server");
    Flag("--peer-in-confederation", session.peer_in_confederation, "The peer is a fellow member");
    Asn("--confederation-id", session.confederation_id, "The confederation's public AS");
    Number("--allow-own-as", session.allow_own_as, 0, 65535,
           "How often the local AS may be in a path");
  }

  // What `sign` and `verify` share. Returns --batch.
  CLI::Option* Message(MessageOptions& options) {
    CLI::Option* file = Value("FILE", "", options.file, "The message; by default standard input");
    CLI::Option* digest =
        Value("--digest", "HEX", options.digest, "A ready digest, in place of FILE")
            ->excludes(file);
    Value("--hash", "NAME", options.hash, "sha256, sha384, sha512...; by default the curve's");
    Value("--encoding", "NAME", options.encoding, "der (default), or p1363 for r||s");
    // Here alone an empty value is meant: it is OpenSSL's default.
    const auto set_id = [&options](const std::string& id) { options.sm2_id = id; };
    app_.add_option_function<std::string>("--sm2-id", set_id,
                                          "On SM2, the signer; 1234567812345678 by default")
        ->type_name("TEXT")
        ->excludes(digest);
    CLI::Option* batch = Value("--batch", "FILE...", options.batch,
                               "Many messages: CSV, JSON Lines, or folders of them")
                             ->excludes(file, digest);
    Value("--column", "OURS=THEIRS", options.columns,
          "Read a column under another name; may repeat")
        ->needs(batch)
        ->allow_extra_args(false);
    Value("--carry", "NAME", options.carried, "Copy these columns to the output")
        ->needs(batch)
        ->delimiter(',')
        ->allow_extra_args(false);
    return batch;
  }

  CLI::Option* Named(const char* name) { return app_.get_option(name); }

 private:
  CLI::App& app_;
};

}  // namespace pathseal::cli
