// `demo`: BGPsec from end to end on a temporary server. Every answer is checked.
#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "base/digits.h"
#include "base/status.h"
#include "client/cli/demo/machine.h"
#include "client/cli/demo/rfc8608.h"
#include "client/cli/demo/table.h"
#include "client/cli/demo/temporary_server.h"
#include "client/cli/io/interrupt.h"
#include "client/cli/local_signer.h"
#include "client/cli/names.h"
#include "client/cli/paths.h"
#include "client/cli/router_key_file.h"
#include "crypto/curves/registry.h"
#include "crypto/encoding/key_file.h"

namespace pathseal::cli {
namespace {

using demo::Table;
using io::Counted;
using io::Style;
using io::Styled;

// The route of steps 2 and 3 passes through these, from its origin on.
constexpr uint32_t kChain[] = {64500, 64501, 64502, 64503};
constexpr uint32_t kChainReceiver = 64510;
constexpr size_t kTamperEvery = 1000;

std::string KeyName(uint32_t asn) { return absl::StrCat("as", asn); }

void SetRoute(const bgpsec::Prefix& prefix, std::string_view path, v1::Route& wire) {
  ToWire({.afi = prefix.afi(),
          .nlri = prefix.nlri(),
          .bgpsec_path = AsBytes(path),
          .originate = path.empty()},
         wire);
}

// A route must be valid if `failing_as` is 0, and otherwise have a bad signature there.
absl::Status Expect(const v1::PathResult& result, uint32_t failing_as) {
  const bool right = failing_as == 0 ? result.state() == v1::PATH_STATE_VALID
                                     : result.state() == v1::PATH_STATE_NOT_VALID &&
                                           result.fault() == v1::PATH_FAULT_BAD_SIGNATURE &&
                                           result.failing_as() == failing_as;
  if (right) return absl::OkStatus();
  return absl::DataLossError(absl::StrCat(
      "the server gave a wrong verdict: ", NameOf(result.state()), " ", result.detail()));
}

// One pass over the table.
struct Pass {
  uint64_t signatures = 0;
  double seconds = 0, cpu_seconds = 0;

  uint64_t PerSecond(uint64_t count) const {
    return std::llround(static_cast<double>(count) / seconds);
  }
  double per_cpu_second() const { return static_cast<double>(signatures) / cpu_seconds; }
};

class Tour {
 public:
  Tour(bool json, const demo::TemporaryServer& server, const Table& table)
      : json_(json),
        server_(server),
        client_(server.address()),
        table_(table),
        paths_(table.routes.size()) {}

  absl::Status Run(const std::vector<v1::ImportKeyRequest>& keys) {
    ASSIGN_OR_RETURN(const auto info, client_.GetServerInfo());
    for (const v1::CurveInfo& curve : info.curves()) {
      if (curve.name() == crypto::P256().name) backend_ = curve.backend();
    }
    Say(Styled(Style::kBold, "Pathseal " + info.version()), " signs and validates BGPsec paths.");
    Say("Started pathseald in ", server_.folder().string(), ".");
    Say("CPU: ", demo::CpuName(), ". Back end: ", backend_, ".");
    RETURN_IF_ERROR(ImportKeys(keys));
    RETURN_IF_ERROR(ValidateExamples());
    RETURN_IF_ERROR(SignAndTamper());

    Heading(absl::StrCat("4. Sign and validate a generated table of ",
                         Counted(paths_.size(), "route")));
    ASSIGN_OR_RETURN(const Pass signing, Measure(&Tour::SignTable));
    Say("   Made ", Counted(signing.signatures, "signature"), " with ",
        Counted(keys.size() - std::size(kChain), "key"),
        absl::StrFormat(
            " in %.2f s, %.1f for each route.", signing.seconds,
            static_cast<double>(signing.signatures) / static_cast<double>(paths_.size())));
    ASSIGN_OR_RETURN(const Pass validating, Measure(&Tour::ValidateTable));
    Say(absl::StrFormat("   Validated them in %.2f s: %s and, as tampered with, %s.",
                        validating.seconds,
                        Styled(Style::kGood, io::Grouped(paths_.size() - tampered_) + " valid"),
                        Styled(Style::kBad, io::Grouped(tampered_) + " not")));
    ASSIGN_OR_RETURN(const demo::OpenSslRates openssl, demo::MeasureOpenSsl());
    Report(signing, validating, openssl);
    return io::CheckInterrupt();
  }

 private:
  void Say(const auto&... parts) const {
    if (!json_) io::Print(absl::StrCat(parts..., "\n"));
    io::FlushOutput().IgnoreError();  // main.cc reports it.
  }

  void Heading(std::string_view text) const { Say("\n", Styled(Style::kBold, text)); }

  absl::Status ImportKeys(const std::vector<v1::ImportKeyRequest>& keys) const {
    io::Progress progress("Importing made-up keys", "key");
    for (size_t done = 0; const v1::ImportKeyRequest& key : keys) {
      RETURN_IF_ERROR(io::CheckInterrupt());
      RETURN_IF_ERROR(client_.ImportKey(key).status());
      progress.Update(done, static_cast<double>(done) / static_cast<double>(keys.size()));
      ++done;
    }
    return absl::OkStatus();
  }

  // Validates one route, and prints it with its verdict.
  absl::Status Show(const bgpsec::Route& route, const bgpsec::Session& session,
                    uint32_t failing_as) const {
    v1::ValidatePathsRequest request;
    ToWire(session, *request.mutable_session());
    ToWire(route, *request.add_routes());
    ASSIGN_OR_RETURN(const auto response, client_.ValidatePaths(request));
    RETURN_IF_ERROR(CheckCount(response.results_size(), 1));
    const v1::PathResult& result = response.results(0);
    RETURN_IF_ERROR(Expect(result, failing_as));

    const bgpsec::ParsedRoute parsed = bgpsec::ParseRoute(route);
    const std::string verdict =
        failing_as == 0
            ? Styled(Style::kGood, "valid")
            : Styled(Style::kBad, absl::StrCat("not valid: fails at AS", result.failing_as()));
    Say(absl::StrFormat("   %-17s path %-24s %s", parsed.prefix->ToText(),
                        bgpsec::AsPathToText(bgpsec::ReconstructAsPath(parsed.path)), verdict));
    return absl::OkStatus();
  }

  absl::Status ValidateExamples() const {
    namespace rfc = demo::rfc8608;
    Heading("1. Validate the two example UPDATEs of RFC 8608");
    for (const std::string_view hex : rfc::kUpdates) {
      const std::string update = *DecodeHex(hex);
      RETURN_IF_ERROR(Show({.update = AsBytes(update)},
                           {.local_as = rfc::kLocalAs, .peer_as = rfc::kPeerAs}, 0));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::string> SignHop(const bgpsec::Prefix& prefix, std::string_view path,
                                      uint32_t signer, uint32_t target) const {
    v1::SignPathsRequest request;
    request.set_key_name(KeyName(signer));
    request.add_targets()->set_asn(target);
    SetRoute(prefix, path, *request.add_routes());
    ASSIGN_OR_RETURN(const auto response, client_.SignPaths(request));
    if (!response.errors().empty()) return client::ToStatus(response.errors(0));
    RETURN_IF_ERROR(CheckCount(response.bgpsec_paths_size(), 1));
    return response.bgpsec_paths(0);
  }

  absl::Status SignAndTamper() const {
    const auto show = [&](const bgpsec::Prefix& prefix, std::string_view path,
                          uint32_t failing_as) {
      return Show({.afi = prefix.afi(), .nlri = prefix.nlri(), .bgpsec_path = AsBytes(path)},
                  {.local_as = kChainReceiver, .peer_as = kChain[3]}, failing_as);
    };
    Heading("2. Sign a path across four ASes");
    ASSIGN_OR_RETURN(const auto prefix, bgpsec::Prefix::FromText("203.0.113.0/24"));
    std::string paths[5];  // After each hop; the first is empty.
    for (size_t i = 0; i < 4; ++i) {
      const uint32_t target = i < 3 ? kChain[i + 1] : kChainReceiver;
      ASSIGN_OR_RETURN(paths[i + 1], SignHop(prefix, paths[i], kChain[i], target));
      Say("   AS", kChain[i], i == 0 ? " originates it" : " passes it on ", " to AS", target,
          Styled(Style::kDim, absl::StrCat("  (BGPsec_PATH of ", paths[i + 1].size(), " bytes)")));
    }
    RETURN_IF_ERROR(show(prefix, paths[4], 0));

    Heading("3. Tamper with it");
    Say("   AS", kChain[3], " cuts out AS", kChain[2], " to look closer, and signs. But AS",
        kChain[1], " signed\n   the route to AS", kChain[2], ", and to nobody else:");
    ASSIGN_OR_RETURN(const std::string shortened,
                     SignHop(prefix, paths[2], kChain[3], kChainReceiver));
    RETURN_IF_ERROR(show(prefix, shortened, kChain[1]));
    Say("   Someone on the last link puts the real path on another prefix:");
    ASSIGN_OR_RETURN(const auto other, bgpsec::Prefix::FromText("203.0.113.128/25"));
    return show(other, paths[4], kChain[3]);
  }

  absl::StatusOr<Pass> Measure(absl::StatusOr<uint64_t> (Tour::*work)()) {
    Pass pass;
    const double cpu_before = server_.SettledCpuSeconds();
    const double start = demo::ReadSeconds(CLOCK_MONOTONIC);
    ASSIGN_OR_RETURN(pass.signatures, (this->*work)());
    pass.seconds = demo::ReadSeconds(CLOCK_MONOTONIC) - start;
    pass.cpu_seconds = server_.SettledCpuSeconds() - cpu_before;
    if (pass.cpu_seconds <= 0) return absl::InternalError("cannot read the server's CPU time");
    return pass;
  }

  // The routes spread as in BGP: each AS signs all that it has to the next. Returns the signatures.
  absl::StatusOr<uint64_t> SignTable() {
    uint64_t total = 0, done = 0;
    for (const Table::Route& route : table_.routes) total += route.hops;
    io::Progress progress("   Signing   ", "signature");
    const auto stream = client_.StreamSignPaths();
    v1::SignPathsRequest request;
    v1::Target& target = *request.add_targets();
    for (auto level = table_.levels.rbegin(); level != table_.levels.rend(); ++level) {
      for (const Table::As& as : *level) {
        request.set_key_name(KeyName(as.asn));
        target.set_asn(as.next_as);
        for (std::span rest = as.routes; !rest.empty();) {
          const auto batch = rest.first(std::min<size_t>(rest.size(), kBatchItems));
          rest = rest.subspan(batch.size());
          request.clear_routes();
          for (const uint32_t i : batch)
            SetRoute(table_.routes[i].prefix, paths_[i], *request.add_routes());
          const auto keep = [&, batch](absl::StatusOr<v1::SignPathsResponse> response) {
            RETURN_IF_ERROR(response.status());
            if (!response->errors().empty()) return client::ToStatus(response->errors(0));
            RETURN_IF_ERROR(CheckCount(response->bgpsec_paths_size(), batch.size()));
            for (int at = 0; const uint32_t i : batch)
              paths_[i].swap(*response->mutable_bgpsec_paths(at++));
            done += batch.size();
            progress.Update(done, static_cast<double>(done) / static_cast<double>(total));
            return io::CheckInterrupt();
          };
          RETURN_IF_ERROR(stream->Send(request, keep));
        }
      }
      RETURN_IF_ERROR(stream->Flush());  // The next level signs over these signatures.
    }
    return done;
  }

  // Returns the signatures of the valid routes, since a server may stop early in the others.
  absl::StatusOr<uint64_t> ValidateTable() {
    const auto is_tampered = [](size_t i) { return i % kTamperEvery == kTamperEvery - 1; };
    uint64_t signatures = 0;
    io::Progress progress("   Validating", "route");
    const auto stream = client_.StreamValidatePaths();
    v1::ValidatePathsRequest request;
    ToWire({.local_as = Table::kReceiverAs, .peer_as = Table::kPeerAs}, *request.mutable_session());
    for (size_t begin = 0; begin < paths_.size(); begin += kBatchItems) {
      const size_t end = std::min(begin + kBatchItems, paths_.size());
      request.clear_routes();
      for (size_t i = begin; i < end; ++i) {
        if (is_tampered(i))
          paths_[i].back() ^= 1;  // The origin's signature, which every hop covers.
        SetRoute(table_.routes[i].prefix, paths_[i], *request.add_routes());
      }
      const auto check = [&, begin,
                          end](const absl::StatusOr<v1::ValidatePathsResponse>& response) {
        RETURN_IF_ERROR(response.status());
        RETURN_IF_ERROR(CheckCount(response->results_size(), end - begin));
        for (size_t i = begin; i < end; ++i) {
          RETURN_IF_ERROR(
              Expect(response->results(i - begin), is_tampered(i) ? Table::kPeerAs : 0));
          is_tampered(i) ? ++tampered_ : signatures += table_.routes[i].hops;
        }
        progress.Update(end, static_cast<double>(end) / static_cast<double>(paths_.size()));
        return io::CheckInterrupt();
      };
      RETURN_IF_ERROR(stream->Send(request, check));
    }
    RETURN_IF_ERROR(stream->Flush());
    return signatures;
  }

  void Report(const Pass& sign, const Pass& validate, const demo::OpenSslRates& openssl) const {
    const size_t routes = paths_.size();
    if (json_) {
      const auto figures = [&](const Pass& pass, double peer) {
        return io::Cell::Object({{"signatures", pass.signatures},
                                 {"seconds", pass.seconds},
                                 {"server_cpu_seconds", pass.cpu_seconds},
                                 {"openssl_per_cpu_second", std::llround(peer)},
                                 {"ratio", pass.per_cpu_second() / peer}});
      };
      return io::PrintRecord(io::Format::kJson, {{"cpu", demo::CpuName()},
                                                 {"backend", backend_},
                                                 {"openssl", openssl.version},
                                                 {"routes", routes},
                                                 {"rejected", tampered_},
                                                 {"sign", figures(sign, openssl.sign)},
                                                 {"validate", figures(validate, openssl.verify)}});
    }
    const auto row = [](std::string label, double left, double right) {
      return std::vector{std::move(label), io::Grouped(std::llround(left)),
                         io::Grouped(std::llround(right))};
    };
    Say();
    io::PrintFigures(
        {{"", "Sign", "Validate"},
         row("Routes per second", sign.PerSecond(routes), validate.PerSecond(routes)),
         row("Signatures per second", sign.PerSecond(sign.signatures),
             validate.PerSecond(validate.signatures)),
         row("Signatures per CPU second: Pathseal", sign.per_cpu_second(),
             validate.per_cpu_second()),
         row("Signatures per CPU second: OpenSSL " + openssl.version, openssl.sign, openssl.verify),
         {"Pathseal over OpenSSL, core for core",
          absl::StrFormat("%.1fx", sign.per_cpu_second() / openssl.sign),
          absl::StrFormat("%.1fx", validate.per_cpu_second() / openssl.verify)}});
    Say();
    Say(Styled(Style::kDim,
               "   Pathseal's CPU time is the whole server's: gRPC, hashing, nonces and tables."));
    Say(Styled(Style::kDim,
               "   OpenSSL's is the bare library's on ready digests, measured just now."));
  }

  const bool json_;
  const demo::TemporaryServer& server_;
  const client::Client client_;
  const Table& table_;
  std::vector<std::string> paths_;  // Of each route, as far as it is signed.
  std::string backend_;
  uint64_t tampered_ = 0;
};

}  // namespace

Outcome Demo(const Common& common, const DemoOptions& options) {
  if (options.routes == 0 || options.routes > demo::kMostRoutes) {
    return BadInput("--routes must be from 1 to ", io::Grouped(demo::kMostRoutes));
  }
  io::CatchInterrupts();
  const Table table = demo::GenerateTable(options.routes);

  ValidatorJson trusted;
  for (const auto& [asn, hex] : demo::rfc8608::kKeys) {
    const std::string point = *DecodeHex(hex);
    ASSIGN_OR_RETURN(const auto key, crypto::PublicKey::FromSec1(crypto::P256(), AsBytes(point)));
    trusted.Add(asn, key);
  }
  LocalSigner maker(crypto::P256());
  std::vector<v1::ImportKeyRequest> keys;
  const auto make_key = [&](uint32_t asn) {
    const crypto::PrivateKey key = maker.NewKey();
    trusted.Add(asn, key.public_key());
    v1::ImportKeyRequest& request = keys.emplace_back();
    request.set_name(KeyName(asn));
    request.set_data(AsString(crypto::EncodePkcs8(key)));
    request.set_purpose(v1::KEY_PURPOSE_BGPSEC);
    request.set_asn(asn);
  };
  for (const uint32_t asn : kChain) make_key(asn);
  for (const auto& level : table.levels) {
    for (const Table::As& as : level) make_key(as.asn);
  }

  const auto is_ready = [](const std::string& address) {
    return client::Client(address, {.timeout = std::chrono::seconds(5)}).CheckHealth().ok();
  };
  ASSIGN_OR_RETURN(auto server,
                   demo::TemporaryServer::Start(std::move(trusted).Finish(), is_ready));
  RETURN_IF_ERROR(Tour(common.json(), *server, table).Run(keys));
  server.reset();
  if (!common.json()) {
    io::Print(
        "\nEvery answer was checked. The server is stopped and its folder removed.\n"
        "Next: start your own with `pathseald`, and see `pathseal --help`.\n");
  }
  return Exit::kOk;
}

}  // namespace pathseal::cli
