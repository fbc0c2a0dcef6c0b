#include "client/channels.h"

#include <netdb.h>

#include <fstream>
#include <sstream>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/strings/substitute.h"
#include "base/status.h"
#include "client/environment.h"

namespace pathseal::client {
namespace {

// A call may have run before its answer was lost. Running it again does no harm, unless it changes
// the stored keys: a second signature takes a nonce of its own. A replica that stops cancels the
// calls that it has not read yet.
constexpr char kReplicaConfig[] = R"({
  "loadBalancingConfig": [{"round_robin": {}}],
  "healthCheckConfig": {"serviceName": "$0"},
  "methodConfig": [
    {"name": [{}],
     "retryPolicy": {"maxAttempts": 5, "initialBackoff": "0.1s", "maxBackoff": "2s",
                     "backoffMultiplier": 3,
                     "retryableStatusCodes": ["UNAVAILABLE", "RESOURCE_EXHAUSTED", "CANCELLED"]}},
    {"name": [{"service": "pathseal.v1.KeyService", "method": "CreateKey"},
              {"service": "pathseal.v1.KeyService", "method": "ImportKey"},
              {"service": "pathseal.v1.KeyService", "method": "DeleteKey"}]}
  ]
})";

grpc::ChannelArguments CommonArguments() {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kMaxMessageBytes);
  arguments.SetMaxSendMessageSize(kMaxMessageBytes);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // An http_proxy that was set for other programs must not see keys and secrets.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // Nor may a record in the DNS decide what is retried.
  arguments.SetInt(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1);
  // gRPC would wait from a second up to two minutes for a server that has restarted.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 5000);
  return arguments;
}

grpc::ChannelArguments ForReplicas(grpc::ChannelArguments arguments,
                                   std::string_view health_service) {
  arguments.SetServiceConfigJSON(absl::Substitute(kReplicaConfig, health_service));
  // gRPC does not retry a request that is too large to keep.
  arguments.SetInt(GRPC_ARG_PER_RPC_RETRY_BUFFER_SIZE, kMaxMessageBytes + (64 << 10));
  // gRPC would keep a name's addresses for 30 seconds, which is longer than retries last.
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 1000);
  // A host that loses power closes no connection. Pings notice it within 20 seconds.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 10'000);
  arguments.SetInt("grpc.http2.ping_timeout_ms", 10'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  return arguments;
}

std::string HostOf(std::string_view address) {
  const std::string_view host = address.substr(0, address.rfind(':'));
  return std::string(absl::StripSuffix(absl::StripPrefix(host, "["), "]"));
}

// gRPC takes a list only of numbers, and of one family. A name that does not resolve is a replica
// that is down. If none is left, or one lacks its port, gRPC gets that member to report on.
std::string Resolve(const std::vector<std::string>& members) {
  std::vector<std::string> numbers;
  for (const std::string& member : members) {
    const size_t colon = member.rfind(':');
    if (colon == std::string::npos) return "ipv6:" + member;
    const addrinfo hints = {.ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (getaddrinfo(HostOf(member).c_str(), nullptr, &hints, &found) != 0) continue;
    for (const addrinfo* each = found; each != nullptr; each = each->ai_next) {
      char text[NI_MAXHOST];
      if (getnameinfo(each->ai_addr, each->ai_addrlen, text, sizeof text, nullptr, 0,
                      NI_NUMERICHOST) == 0) {
        numbers.push_back(absl::StrCat(each->ai_family == AF_INET ? "[::ffff:" : "[", text, "]",
                                       member.substr(colon)));
      }
    }
    freeaddrinfo(found);
  }
  return numbers.empty() ? members.front() : "ipv6:" + absl::StrJoin(numbers, ",");
}

std::shared_ptr<grpc::ChannelCredentials> Credentials(const std::optional<TlsOptions>& tls) {
  if (!tls) return grpc::InsecureChannelCredentials();
  // gRPC would abort on a key without its certificate.
  return grpc::SslCredentials({tls->server_ca, tls->certificate.empty() ? "" : tls->key,
                               tls->key.empty() ? "" : tls->certificate});
}

bool IsNumericList(std::string_view target) {
  return target.starts_with("ipv4:") || target.starts_with("ipv6:");
}

absl::StatusOr<std::string> ReadPem(const std::string& path) {
  if (path.empty()) return "";
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  // Given no authorities, gRPC would trust the system's.
  if (absl::StrContains(text.view(), "-----BEGIN")) return std::move(text).str();
  return BadInput("cannot read the TLS file ", path, ", or it is not PEM");
}

absl::StatusOr<std::optional<TlsOptions>> TlsFromEnvironment(std::string_view address) {
  ASSIGN_OR_RETURN(const std::optional<TlsSettings> files, FindTls(address));
  if (!files) return std::nullopt;
  TlsOptions tls{.server_name = files->server_name};
  ASSIGN_OR_RETURN(tls.server_ca, ReadPem(files->server_ca));
  ASSIGN_OR_RETURN(tls.certificate, ReadPem(files->certificate));
  ASSIGN_OR_RETURN(tls.key, ReadPem(files->key));
  return tls;
}

Channels Dial(const std::string& address, const std::optional<TlsOptions>& tls) {
  const bool is_plaintext_tcp = !tls && !IsSocket(address);
  std::string target = address, server_name = tls ? tls->server_name : "";
  std::vector<std::string> members = absl::StrSplit(address, ',', absl::SkipWhitespace());
  if (absl::StrContains(address, ',') && !members.empty() && !IsSocket(address) &&
      !IsNumericList(address)) {
    for (std::string& member : members) absl::StripAsciiWhitespace(&member);
    target = Resolve(members);
    if (server_name.empty()) server_name = HostOf(members.front());
  }
  grpc::ChannelArguments arguments = CommonArguments();
  if (tls && !server_name.empty()) arguments.SetSslTargetNameOverride(server_name);
  const auto open = [&](const grpc::ChannelArguments& with) {
    return grpc::CreateCustomChannel(target, Credentials(tls), with);
  };
  if (IsNumericList(target) || target.starts_with("dns:")) {
    return {{},
            is_plaintext_tcp,
            true,
            open(ForReplicas(arguments, "")),
            open(ForReplicas(arguments, "pathseal.v1.BgpsecService"))};
  }
  // With nowhere else to go, a call fails at once, and no copy of a batch is kept.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  const std::shared_ptr<grpc::Channel> channel = open(arguments);
  return {{}, is_plaintext_tcp, false, channel, channel};
}

}  // namespace

Channels OpenChannels(const absl::StatusOr<std::string>& address,
                      const std::optional<TlsOptions>& tls) {
  absl::StatusOr<std::optional<TlsOptions>> chosen = tls;
  if (!address.ok()) {
    chosen = address.status();
  } else if (!tls) {
    chosen = TlsFromEnvironment(*address);
  }
  if (chosen.ok()) return Dial(*address, *chosen);
  Channels none = Dial("unix:/dev/null", std::nullopt);
  none.status = chosen.status();
  return none;
}

}  // namespace pathseal::client
