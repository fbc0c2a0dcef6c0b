// pathseal: the command line's grammar. The commands themselves are in cli/.
#include <openssl/crypto.h>

#include <functional>
#include <memory>
#include <string>

#include "absl/log/initialize.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "base/version.h"
#include "bgpsec/asn.h"
#include "client/cli/commands.h"
#include "client/cli/io/interrupt.h"
#include "client/cli/io/key_forms.h"
#include "client/cli/io/terminal.h"

// Unoptimised, this file compiles a third faster. Functions that the linker may share with other
// files must stay optimised, so what the headers below need is included above.
#pragma clang optimize off
#include <CLI/CLI.hpp>

#include "base/command_line.h"
#include "client/cli/help.h"
#include "client/cli/options.h"

namespace pathseal::cli {
namespace {

class Program {
 public:
  Program() {
    app_.description("The client of pathseald: ECDSA, SM2, ECDH and BGPsec.");
    app_.footer(
        "Exit status: 0 for done or valid, 1 for not valid, 2 for an error.\n"
        "`pathseal COMMAND --help` has options and examples.");
    app_.formatter_fn(Help);
    app_.set_version_flag("--version", absl::StrCat("pathseal ", kVersion, "\n"),
                          "Print the version");
    app_.require_subcommand(0, 1);
    AddCommonOptions(app_);
    AddTourCommands();
    AddKeyCommands(Group("key", "Manage the keys that the server stores"));
    AddCryptoCommands();
    AddPathCommands(Group("path", "Sign, validate and examine BGPsec paths"));
  }

  Outcome Run(int argc, char** argv) {
    if (const auto offers = Complete(app_, argc, argv)) {
      io::Print(*offers);
      return Exit::kOk;
    }
    try {
      ParseWords(app_, argc, argv);
    } catch (const CLI::CallForHelp&) {
      io::Print(app_.help());
      return Exit::kOk;
    } catch (const CLI::CallForVersion& version) {
      io::Print(version.what());
      return Exit::kOk;
    } catch (const CLI::ParseError& error) {
      std::string command = "pathseal";
      const CLI::App* app = &app_;
      while (!app->get_subcommands().empty()) {
        app = app->get_subcommands().front();
        command += " " + app->get_name();
      }
      return BadInput(absl::StripPrefix(error.what(), app->get_name() + ": "), "; see `", command,
                      " --help`");
    }
    if (chosen_) return chosen_();
    io::PrintAside(app_.help());
    return Exit::kError;
  }

 private:
  // They may stand before or after the command's name.
  void AddCommonOptions(CLI::App& app) {
    Command command(app);
    app.set_help_flag("-h,--help", "Print this help")->group(kCommonGroup);
    command
        .Value("--server", "ADDRESS", common_.server,
               "unix:PATH or HOST:PORT[,HOST:PORT...]; also $PATHSEAL_SERVER")
        ->group(kCommonGroup);
    command
        .Value("--state-dir", "DIR", common_.state_dir, "Use the server that has this --state-dir")
        ->group(kCommonGroup);
    command.Value("--server-ca", "FILE", common_.server_ca, "Use TLS, and trust these authorities")
        ->group(kCommonGroup);
    command
        .Value("--server-name", "NAME", common_.server_name, "Expect this name in its certificate")
        ->group(kCommonGroup);
    command.Value("--tls-cert", "FILE", common_.tls_cert, "This client's certificate")
        ->group(kCommonGroup);
    command.Value("--tls-key", "FILE", common_.tls_key, "Its private key")->group(kCommonGroup);
    app.add_flag_callback(
           "--json", [this] { common_.format = io::Format::kJson; },
           "Print JSON, one object on each line")
        ->group(kCommonGroup);
  }

  CLI::App& Group(const char* name, const char* help) {
    CLI::App& group = *app_.add_subcommand(name, help)->require_subcommand(0, 1);
    group.footer(absl::StrCat("`pathseal ", name, " COMMAND --help` has options and examples."));
    AddCommonOptions(group);
    return group;
  }

  enum Prints { kOneResult, kRows };

  template <class Options>
  std::pair<Command, Options&> Add(CLI::App& parent, const char* name,
                                   Outcome (*run)(const Common&, const Options&), Prints prints,
                                   const char* help, std::string_view examples) {
    const auto options = std::make_shared<Options>();
    CLI::App& app = *parent.add_subcommand(name, help);
    app.footer(absl::StrCat("Examples:\n  ", absl::StrReplaceAll(examples, {{"\n", "\n  "}})));
    app.callback([=, this] { chosen_ = [=, this] { return run(common_, *options); }; });
    AddCommonOptions(app);
    if (prints == kRows) {
      app.add_flag_callback(
             "--csv", [this] { common_.format = io::Format::kCsv; }, "Print the rows as CSV")
          ->group(kCommonGroup)
          ->excludes("--json");
    }
    return {Command(app), *options};
  }

  void AddTourCommands() {
    {
      auto [command, options] = Add(app_, "demo", Demo, kOneResult,
                                    "Sign and validate BGPsec paths on a temporary server",
                                    "pathseal demo\n"
                                    "pathseal demo --routes 1000000");
      command.Number("--routes", options.routes, 0, UINT32_MAX, "The size of the generated table");
    }
    Add(app_, "info", Info, kOneResult, "Show the server's version, curves and back end",
        "pathseal info\n"
        "pathseal info --server 127.0.0.1:9791 --json");
    {
      auto [command, options] = Add(app_, "health", Health, kOneResult,
                                    "Exit with 0 if the server is serving, for probes",
                                    "pathseal health\n"
                                    "pathseal health --service pathseal.v1.BgpsecService");
      command.Value("--service", "NAME", options.service, "Ask about this service alone");
    }
    {
      auto [command, options] = Add(app_, "bench", Bench, kOneResult,
                                    "Put load on the server, and print rates and latencies",
                                    "pathseal bench --operation verify --keys 1000 --duration 10\n"
                                    "pathseal bench --operation sign --lone\n"
                                    "pathseal bench --rate 20000 --batch-size 1");
      command.Choice("--operation", options.operation, {"sign", "verify", "ecdh"},
                     "verify (default), sign or ecdh");
      command.Value("--curve", "NAME", options.curve, "P-256 by default");
      CLI::Option* size =
          command.Number("--batch-size", options.batch_size, 1, 65536, "Items in a call");
      CLI::Option* callers =
          command.Number("--concurrency", options.concurrency, 1, 256, "Calls in flight");
      command.Number("--keys", options.keys, 1, 1'000'000, "How many keys take turns");
      command.Value("--duration", "SECONDS", options.seconds, "5 by default")
          ->check(CLI::Range(0.01, 86400.0).description(""));
      CLI::Option* rate =
          command
              .Value("--rate", "N", options.rate,
                     "Start so many calls a second, and time each from when it is due")
              ->transform(Between(1, 10'000'000))
              ->excludes(callers);
      command.Flag("--lone", options.lone, "Time one item at a time, beside a health check")
          ->excludes(size, callers, rate);
    }
  }

  void AddKeyCommands(CLI::App& key) {
    const auto add = [&](const char* name, auto run, const char* help, std::string_view examples) {
      auto added = Add(key, name, run, kOneResult, help, examples);
      added.first.KeyName("NAME", added.second.name, "The key's name")->required();
      return added;
    };
    {
      auto [command, options] =
          add("create", KeyCreate, "Make a private key, which never leaves the server",
              "pathseal key create release\n"
              "pathseal key create edge1 --as 64496\n"
              "pathseal key create exchange --purpose ecdh");
      command.Value("--curve", "NAME", options.curve,
                    "P-256 by default; `pathseal info` lists them");
      command.Value("--purpose", "NAME", options.purpose, "sign (default), ecdh or bgpsec");
      command.Asn("--as", options.asn, "Make a BGPsec key for this AS");
    }
    {
      auto [command, options] =
          add("import", KeyImport, "Store a private key, a public key or a certificate's key",
              "pathseal key import release private.pem\n"
              "pathseal key import edge1 router.der --as 64496");
      command.Value("FILE", "", options.file, "PEM, DER or a JWK; - for standard input")
          ->required();
      command.Value("--purpose", "NAME", options.purpose, "sign (default), ecdh, bgpsec or verify");
      command.Asn("--as", options.asn, "Store it as a BGPsec key for this AS");
      command.KeyFile(options, command.Named("FILE"));
    }
    Add(key, "list", KeyList, kRows, "List the stored keys",
        "pathseal key list\npathseal key list --json");
    add("show", KeyShow, "Show a key's curve, purpose, public half and versions",
        "pathseal key show release");
    {
      auto [command, options] =
          add("export", KeyExport, "Write a key's public half, or its certificates",
              "pathseal key export release -o release.pem\n"
              "pathseal key export release --form jwks -o jwks.json\n"
              "pathseal key export edge1 --form validator -o router-keys.json");
      command.Choice("--form", options.form, {"pem", "der", "chain", "jwks", "slurm", "validator"},
                     "pem (default), der, chain, jwks, slurm or validator");
      command.Value("--ski", "HEX", options.ski, "This version alone");
      command.Output(options.output);
    }
    {
      auto [command, options] =
          add("csr", KeyCsr, "Write the request for a certificate",
              "pathseal key csr web --subject CN=a.example --alt-name a.example -o web.csr\n"
              "pathseal key csr edge1 --router-id 192.0.2.1 --form der -o edge1.csr");
      CLI::Option* router = command.Value("--router-id", "ID", options.router_id,
                                          "For a BGPsec key: the router's BGP identifier");
      command
          .Value("--subject", "NAME", options.subject,
                 "For a signing key, such as CN=a.example,O=Example")
          ->excludes(router);
      command
          .Value("--alt-name", "NAME", options.alternative_names,
                 "A host, an address, URI:... or email:...; may repeat")
          ->excludes(router)
          ->allow_extra_args(false);
      command.Value("--ski", "HEX", options.ski,
                    "The version; by default a staged one, or the active one");
      command.Choice("--form", options.form, {"pem", "der"}, "pem (default) or der");
      command.Output(options.output);
    }
    {
      auto [command, options] =
          add("certify", KeyCertify, "Keep a certificate chain with the version that it is for",
              "pathseal key certify web fullchain.pem");
      command.Value("FILE", "", options.file, "PEM or DER; - for standard input")->required();
    }
    {
      auto [command, options] = add("rotate", KeyRotate, "Add a version, made here or imported",
                                    "pathseal key rotate release\n"
                                    "pathseal key rotate release next.pem --stage");
      command.KeyFile(options, command.Value("FILE", "", options.file,
                                             "A key to import; by default one is made"));
      command.Flag("--stage", options.stage, "Do not activate it yet; always so for a BGPsec key");
    }
    {
      auto [command, options] =
          add("activate", KeyActivate, "Make the staged version active, or an older one",
              "pathseal key activate edge1");
      command.Value("--ski", "HEX", options.ski, "The version; by default the staged one");
      command.Flag("--force", options.force, "In an emergency: do not wait for the RPKI");
    }
    {
      auto [command, options] =
          add("retire", KeyRetire, "Destroy a version, which then no longer verifies",
              "pathseal key retire release --ski ab4d910f55cae71a215ef3cafe3acc45b5eec154");
      command.Value("--ski", "HEX", options.ski, "The version")->required();
    }
    add("disable", KeyDisable, "Have a key only verify, from now on",
        "pathseal key disable release");
    add("enable", KeyEnable, "Let a disabled key work again", "pathseal key enable release");
    {
      auto [command, options] =
          add("delete", KeyDelete, "Delete a key for ever, with all its versions",
              "pathseal key delete release\n"
              "pathseal key delete release --ski ab4d910f55cae71a215ef3cafe3acc45b5eec154");
      command
          .Value("--ski", "HEX", options.skis,
                 "Each version's SKI, in place of a question on the terminal")
          ->delimiter(',')
          ->allow_extra_args(false);
    }
    auto [command, options] =
        Add(app_, "check", Check, kRows, "Hold router certificates and requests against RFC 8209",
            "pathseal check edge1.csr\n"
            "pathseal check repository/ --csv");
    command.Value("FILE", "", options.files, "DER or PEM, or folders of them")->required();
  }

  void AddCryptoCommands() {
    const std::vector<std::string> forms = {"binary", "hex", "base64", "base64url"};
    {
      auto [command, options] =
          Add(app_, "sign", Sign, kRows, "Sign a file, or a batch of messages",
              "pathseal sign --key release app.tar.gz -o app.sig\n"
              "echo -n hello | pathseal sign --key release --encoding p1363 --form base64url\n"
              "pathseal sign --key release --batch messages.csv --csv");
      command.Pin(options.ski, command.KeyName("-k,--key", options.key, "The stored key"));
      command.Message(options);
      command.Nonce(options.nonce);
      command.Flag("--low-s", options.low_s, "Keep s in the lower half of its range");
      command.Choice("--form", options.form, forms,
                     "binary (default in a file), hex, base64 or base64url");
      command.Job(options.job, "Where to write; by default standard output");
    }
    {
      auto [command, options] =
          Add(app_, "verify", Verify, kRows, "Verify a file's signature, or a batch of signatures",
              "pathseal verify --key release --signature app.sig app.tar.gz\n"
              "pathseal verify --public-key vendor.pem --signature app.sig < app.tar.gz\n"
              "pathseal verify --batch rows/ --failures --output failed.csv --resume\n"
              "pathseal verify --jwt tokens.txt --public-key jwks.json --summary\n"
              "pathseal verify --detached releases/ --public-key vendor.pem");
      CLI::Option* name = command.KeyName("-k,--key", options.key, "A stored key");
      command.PublicKey("-p,--public-key", options.public_key)->excludes(name);
      CLI::Option* signature = command.Value("-s,--signature", "FILE", options.signature,
                                             "In binary, hex, base64 or PEM");
      CLI::Option* batch = command.Message(options)->excludes(signature);
      CLI::Option* tokens = command
                                .Value("--jwt", "FILE...", options.tokens,
                                       "Compact JWS tokens, one a line; claims are not checked")
                                ->excludes(batch, signature, command.Named("--hash"),
                                           command.Named("--encoding"), command.Named("--sm2-id"));
      CLI::Option* detached = command
                                  .Value("--detached", "DIR...", options.detached,
                                         "Every file there, by the signature beside it")
                                  ->excludes(batch, signature, tokens);
      for (CLI::Option* job : {tokens, detached})
        job->excludes(command.Named("FILE"), command.Named("--digest"));
      command
          .Value("--suffix", "TEXT", options.suffix,
                 "What those signatures' names end in; .sig by default")
          ->needs(detached);
      command.Job(options.job);
      command.Flag("--require-low-s", options.require_low_s,
                   "Reject an s in the upper half of its range");
    }
    {
      auto [command, options] =
          Add(app_, "ecdh", Ecdh, kOneResult, "Agree on a secret with a peer's public key",
              "pathseal ecdh --key exchange --peer peer.pem -o secret.bin\n"
              "pathseal ecdh --ephemeral mine.pem --peer peer.pem --form hex");
      CLI::Option* name =
          command.KeyName("-k,--key", options.key, "A stored key whose purpose is ecdh");
      command.Pin(options.ski, name);
      command
          .Value("--ephemeral", "FILE", options.ephemeral_output,
                 "Use a fresh key once; write its public half here")
          ->excludes(name);
      command.PublicKey("--peer", options.peer)->required();
      command.Flag("--cofactor", options.cofactor, "Use the cofactor variant of SP 800-56A");
      command.Choice("--form", options.form, forms,
                     "binary (default in a file), hex, base64 or base64url");
      command.Output(options.output, "Gets mode 0600; by default standard output");
    }
  }

  void AddPathCommands(CLI::App& path) {
    {
      auto [command, options] =
          Add(path, "sign", PathSign, kOneResult,
              "Originate routes or add a hop, and print the UPDATEs as hex",
              "pathseal path sign --key edge1 --originate 192.0.2.0/24 --to 64497 > first.hex\n"
              "pathseal path sign --key transit --to 64498,64499 first.hex");
      CLI::Option* name =
          command.KeyName("-k,--key", options.key, "A stored BGPsec key; its AS signs");
      command.Pin(options.ski, name->required());
      command.Asn("--to", options.targets, "The peers that get the routes")
          ->required()
          ->delimiter(',')
          ->allow_extra_args(false);
      CLI::Option* files = command.RouteFiles(options.input);
      command
          .Value("--originate", "PREFIX", options.originate,
                 "Start paths for these prefixes, in place of FILE")
          ->delimiter(',')
          ->excludes(files);
      command.Number("--pcount", options.pcount, 0, 255, "How often the signer counts in the path");
      command.Flag("--in-confederation", options.in_confederation, "The peers are fellow members");
      command.Value("--next-hop", "ADDRESS", options.next_hop,
                    "By default the route's own, or zeros");
      command.Nonce(options.nonce);
    }
    {
      auto [command, options] =
          Add(path, "validate", PathValidate, kRows,
              "Validate every route of MRT dumps, captures or hex UPDATEs",
              "pathseal path validate --local-as 64497 --peer-as 64496 first.hex\n"
              "pathseal path validate --csv updates.*.bz2 > routes.csv\n"
              "pathseal path validate --local-as 6447 --summary rib.gz\n"
              "tcpdump -U -w - tcp port 179 | pathseal path validate --local-as 64497 --failures");
      command.Session(options.session);
      command.RouteFiles(options.input);
      command.Job(options.job);
    }
    {
      auto [command, options] =
          Add(path, "explain", PathExplain, kOneResult,
              "Show paths hop by hop, with each hop's key, digest and verdict",
              "pathseal path explain --local-as 64497 first.hex\n"
              "pathseal path explain --prefix 192.0.2.0/24 updates.mrt");
      command.Value("--prefix", "PREFIX", options.prefix,
                    "Only the routes for exactly this prefix");
      command.Session(options.session);
      command.RouteFiles(options.input);
    }
    {
      auto [command, options] = Add(
          path, "simulate", PathSimulate, kOneResult,
          "Turn an MRT dump into a signed one, with made-up keys",
          "pathseal path simulate --local-as 6447 rib.bz2 -o signed.mrt --keys-output keys.json");
      command.Value("FILE", "", options.input.paths, "MRT dumps; by default standard input");
      command.Asn("--local-as", options.local_as, "The receiver, for RIB dumps");
      command.Output(options.output, "The signed dump; - for standard output")->required();
      command
          .Value("--keys-output", "FILE", options.keys_output,
                 "The public keys, for pathseald --router-keys")
          ->required();
    }
    {
      auto [command, options] = Add(app_, "failures", Failures, kOneResult,
                                    "List a sample of the routes that failed lately",
                                    "pathseal failures\n"
                                    "pathseal failures --as 64496 | pathseal path explain");
      command.Asn("--as", options.asn, "Only those that fail at this AS");
    }
    auto [command, options] =
        Add(app_, "router-keys", RouterKeys, kRows, "List the router keys that validation trusts",
            "pathseal router-keys\n"
            "pathseal router-keys --as 64496 --json");
    command.Asn("--as", options.asn, "Only this AS's");
  }

  CLI::App app_{"", "pathseal"};
  Common common_;
  std::function<Outcome()> chosen_;
};

}  // namespace
}  // namespace pathseal::cli

int main(int argc, char** argv) {
  namespace cli = pathseal::cli;
  namespace io = pathseal::io;
  // The configuration would be sought where libcrypto was built. And gRPC's threads outlive main,
  // so OpenSSL must not be taken apart at exit.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, nullptr);
  absl::InitializeLog();

  const cli::Outcome outcome = cli::Program().Run(argc, argv);
  absl::Status status = outcome.status();
  status.Update(io::FlushOutput());
  io::ResumeInterrupt();
  if (!status.ok()) io::Warn(status.message());
  return static_cast<int>(status.ok() ? *outcome : cli::Exit::kError);
}
