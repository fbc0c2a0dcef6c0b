// `path explain`: a verdict for every hop, where validation stops at the first that fails.
#include <map>

#include "absl/strings/str_format.h"
#include "base/status.h"
#include "client/cli/connect.h"
#include "client/cli/io/blob.h"
#include "client/cli/names.h"
#include "client/cli/paths.h"

namespace pathseal::cli {
namespace {

// Public keys by AS and SKI.
using TrustedKeys = std::multimap<std::pair<uint32_t, std::string>, std::string>;

struct JudgedHop {
  bgpsec::Segment segment;
  uint32_t target_as;
  std::string ski, digest;
  bool key_found = false, valid = false;

  std::string verdict() const {
    if (valid) return NameOf(v1::PATH_STATE_VALID);
    return NameOf(key_found ? v1::PATH_FAULT_BAD_SIGNATURE : v1::PATH_FAULT_KEY_NOT_FOUND);
  }
};

// Newest first. Empty for a route that is unsigned or does not parse.
absl::StatusOr<std::vector<JudgedHop>> JudgeHops(const client::Client& client,
                                                 const TrustedKeys& keys,
                                                 const bgpsec::Route& route,
                                                 const bgpsec::Session& session) {
  std::vector<JudgedHop> hops;
  const bgpsec::ParsedRoute parsed = bgpsec::ParseRoute(route);
  if (!parsed.prefix || !parsed.path.is_signed()) return hops;
  std::vector<uint8_t> scratch(bgpsec::HopReader::ScratchSize(parsed.path));
  bgpsec::HopReader reader(parsed.path, *parsed.prefix, bgpsec::ReceiverOf(parsed.path, session),
                           scratch);
  v1::BatchVerifyRequest request;
  std::vector<size_t> hop_of_item;
  while (!reader.done()) {
    const bgpsec::Hop hop = reader.Next();
    JudgedHop& judged =
        hops.emplace_back(hop.segment, hop.target_as(), std::string(AsString(hop.ski)),
                          std::string(AsString(hop.ComputeDigest().view())));
    for (auto [key, end] = keys.equal_range({hop.segment.asn, judged.ski}); key != end; ++key) {
      judged.key_found = true;
      v1::VerifyItem& item = *request.add_items();
      item.set_key_index(request.keys_size());
      item.set_digest(judged.digest);
      item.set_signature(AsString(hop.signature));
      request.add_keys()->mutable_public_key()->set_data(key->second);
      hop_of_item.push_back(hops.size() - 1);
    }
  }
  ASSIGN_OR_RETURN(const auto response, client.BatchVerify(request));
  RETURN_IF_ERROR(CheckCount(response.verdicts_size(), hop_of_item.size()));
  for (int i = 0; const size_t hop : hop_of_item) {
    hops[hop].valid |= response.verdicts(i++) == v1::VERDICT_VALID;
  }
  return hops;
}

io::Cell ToJson(const std::vector<JudgedHop>& hops) {
  std::vector<io::Cell> objects;
  objects.reserve(hops.size());
  for (const JudgedHop& hop : hops) {
    objects.push_back(io::Cell::Object({{"asn", hop.segment.asn},
                                        {"target_as", hop.target_as},
                                        {"pcount", hop.segment.pcount},
                                        {"in_confederation", hop.segment.in_confederation()},
                                        {"ski", io::ToHex(hop.ski)},
                                        {"key_found", hop.key_found},
                                        {"digest", io::ToHex(hop.digest)},
                                        {"verdict", hop.verdict()}}));
  }
  return io::Cell::Array(objects);
}

// Hops are numbered from the origin, as in RFC 8205.
void PrintHops(const std::vector<JudgedHop>& hops) {
  for (size_t number = hops.size(); const JudgedHop& hop : hops) {
    io::Print(absl::StrFormat(
        "\nhop %d: AS%u to AS%u, pCount %d%s: %s\n  SKI     %s (key %s)\n  digest  %s\n", number--,
        hop.segment.asn, hop.target_as, hop.segment.pcount,
        hop.segment.in_confederation() ? ", in the confederation" : "",
        io::Styled(hop.valid ? io::Style::kGood : io::Style::kBad, hop.verdict()),
        io::ToHex(hop.ski), hop.key_found ? "found" : "not found", io::ToHex(hop.digest)));
  }
}

}  // namespace

Outcome PathExplain(const Common& common, const PathCheckOptions& options) {
  std::optional<bgpsec::Prefix> wanted;
  if (!options.prefix.empty()) {
    ASSIGN_OR_RETURN(wanted, At("--prefix", bgpsec::Prefix::FromText(options.prefix)));
  }
  ASSIGN_OR_RETURN(const auto client, Connect(common));
  TrustedKeys keys;
  RETURN_IF_ERROR(client.ForEachRouterKey([&](const v1::RouterKey& key) {
    keys.insert({{key.asn(), key.ski()}, key.public_key()});
    return absl::OkStatus();
  }));

  uint64_t shown = 0;
  bool all_valid = true;
  const auto explain = [&](const io::FoundRoute& found) -> absl::Status {
    if (wanted && found.Prefix() != wanted) return absl::OkStatus();
    ASSIGN_OR_RETURN(const bgpsec::Session session, SessionOf(found, options.session));
    v1::ValidatePathsRequest request;
    ToWire(session, *request.mutable_session());
    ToWire(found.route, *request.add_routes());
    ASSIGN_OR_RETURN(const auto response, client.ValidatePaths(request));
    RETURN_IF_ERROR(CheckCount(response.results_size(), 1));
    const v1::PathResult& result = response.results(0);
    all_valid &= result.state() == v1::PATH_STATE_VALID;
    ASSIGN_OR_RETURN(const auto hops, JudgeHops(client, keys, found.route, session));

    std::vector<io::Cell::Field> fields = {
        {"prefix", PrefixCell(found)},         {"source", found.Place()},
        {"peer_as", AsnCell(session.peer_as)}, {"as_path", AsPathCell(found)},
        {"state", StateCell(result.state())},  {"detail", result.detail()}};
    if (common.json()) fields.emplace_back("hops", ToJson(hops));
    if (shown++ > 0 && !common.json()) io::Print("\n\n");
    io::PrintRecord(common.format, fields);
    if (!common.json()) PrintHops(hops);
    return io::FlushOutput();
  };
  ASSIGN_OR_RETURN(
      const uint64_t damage,
      io::ForEachRoute(options.input, {"Searching", explain, nullptr, options.session.local_as,
                                       options.session.peer_as}));
  if (damage > 0) return Exit::kError;
  if (shown == 0) {
    return absl::NotFoundError(
        absl::StrCat("the input has no route", wanted ? " for " : "", options.prefix));
  }
  return all_valid ? Exit::kOk : Exit::kNotValid;
}

}  // namespace pathseal::cli
