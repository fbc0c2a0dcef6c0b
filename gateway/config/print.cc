#include "gateway/config/print.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "gateway/bgp/marks.h"

namespace pathseal::gateway {
namespace {

// $0 is the AS, and $1 and $2 the kinds of mark.
constexpr char kBirdHead[] = R"(define PATHSEAL_VALID = ($0, $1, 1);
define PATHSEAL_NOT_VALID = ($0, $1, 2);
define PATHSEAL_UNCHECKED = ($0, $1, 3);

# Every eBGP session that bypasses the gateway must start `from pathseal_bypass`, name its local
# address, and call pathseal_strip_marks() first in its import filter and last in its export filter.
function pathseal_strip_marks() {
  bgp_large_community.delete([($0, $1, *), ($0, $2, *)]);
}
template bgp pathseal_bypass {
  local as $0;
  strict bind;
  enforce first as on;
}
)";

constexpr char kFrrHead[] = R"(bgp large-community-list standard pathseal-valid permit $0:$1:1
bgp large-community-list standard pathseal-not-valid permit $0:$1:2
bgp large-community-list standard pathseal-unchecked permit $0:$1:3
bgp large-community-list expanded pathseal-marks permit ^$0:($1|$2):
!
! Every eBGP session that bypasses the gateway needs `neighbor ADDRESS enforce-first-as`, and this
! route map in and out, or `call pathseal-bypass` in each entry of its own that permits.
route-map pathseal-bypass permit 10
 set large-comm-list pathseal-marks delete
exit
!
router bgp $0
 bgp graceful-restart
)";

// BIRD takes 64 letters, digits and underscores. The mark keeps changed names apart.
std::string SymbolOf(const std::string& name) {
  std::string symbol = name.substr(0, 40);
  std::ranges::replace_if(symbol, [](char c) { return !absl::ascii_isalnum(c); }, '_');
  const bool is_taken = std::set<std::string>{"bypass", "strip_marks"}.contains(symbol);
  if (symbol != name || is_taken) absl::StrAppend(&symbol, "_", MarkOfSession(name));
  return "pathseal_" + symbol;
}

}  // namespace

std::string PrintRules(const Config& config) {
  std::string script = "# Run as root, with sh -e.\n";
  for (const SessionConfig& session : config.sessions) {
    if (!session.is_transparent()) continue;
    const std::string ip = session.inside.afi() == bgpsec::kAfiIpv4 ? "ip -4" : "ip -6";
    const std::string host = session.inside.host();
    absl::StrAppend(&script, "\n# ", session.name, "\n");
    // The router's own connections, and its answers to the gateway's.
    for (const std::string& port : {absl::StrCat("dport ", session.inside.port),
                                    absl::StrCat("sport ", session.router.port)}) {
      absl::SubstituteAndAppend(&script, "$0 rule delete $1 2>/dev/null || true\n$0 rule add $1\n",
                                ip,
                                absl::StrCat("to ", host, " ipproto tcp ", port, " lookup 179"));
    }
    // A router binds its connection to the link, so the route must name that.
    absl::SubstituteAndAppend(
        &script,
        "link=$$($0 -o address show to $1 | awk '{ print $$2; exit }')\n"
        "$0 route replace local $2 dev \"$${link:-no link has $1}\" table 179\n",
        ip, session.router.host(), host);
  }
  return script;
}

std::string PrintBird(const Config& config) {
  const uint32_t local_as = config.signing.local_as;
  std::string text = absl::Substitute(kBirdHead, local_as, kVerdictMark, kSessionMark);
  for (const SessionConfig& session : config.sessions) {
    absl::SubstituteAndAppend(&text,
                              "\n# $0: start its protocol `from $1`.\ntemplate bgp $1 {\n"
                              "  local $2 port $3 as $4;\n  neighbor $5 port $6 as $7;\n"
                              "  strict bind;\n  graceful restart on;\n",
                              session.name, SymbolOf(session.name), session.router.host(),
                              session.router.port, local_as, session.inside.host(),
                              session.inside.port, session.peer_as);
    if (!session.is_transparent() || session.hops > 1) text += "  multihop;\n";
    if (!session.is_transparent() && session.next_hop == ByFamily<std::string>()) {
      absl::SubstituteAndAppend(&text, "  ipv$0 { next hop address $1; };\n",
                                session.outside.afi() == bgpsec::kAfiIpv4 ? 4 : 6,
                                session.outside.host());
    }
    text += "}\n";
  }
  return text;
}

std::string PrintFrr(const Config& config) {
  std::string text;
  std::set<uint16_t> ports;
  for (const SessionConfig& session : config.sessions) {
    if (!ports.insert(session.router.port).second) continue;
    absl::StrAppend(&text,
                    ports.size() == 1
                        ? "! Start bgpd with -p "
                        : "! bgpd has one port for all sessions, so it cannot also have ",
                    session.router.port, ".\n");
  }
  const auto clashes = [&](const SessionConfig& session) {
    return ports.contains(session.inside.port);
  };
  if (std::ranges::any_of(config.sessions, clashes)) {
    text +=
        "! On the gateway's host, bgpd takes its port on every address: give `inside` another.\n";
  }
  absl::SubstituteAndAppend(&text, kFrrHead, config.signing.local_as, kVerdictMark, kSessionMark);
  for (const SessionConfig& session : config.sessions) {
    const std::string start = absl::StrCat(" neighbor ", session.inside.host(), " ");
    absl::SubstituteAndAppend(&text, " ! $0\n$1remote-as $2\n$1port $3\n$1update-source $4\n",
                              session.name, start, session.peer_as, session.inside.port,
                              session.router.host());
    if (!session.is_transparent() || session.hops > 1)
      absl::StrAppend(&text, start, "ebgp-multihop\n");
    if (session.route_server) absl::StrAppend(&text, " no", start, "enforce-first-as\n");
  }
  for (const SessionConfig& session : config.sessions) {
    if (session.outside.afi() != bgpsec::kAfiIpv6) continue;
    absl::StrAppend(&text, " address-family ipv6 unicast\n  neighbor ", session.inside.host(),
                    " activate\n exit-address-family\n");
  }
  return text + "exit\n";
}

}  // namespace pathseal::gateway
