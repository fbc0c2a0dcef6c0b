#include "client/channels.h"

#include <algorithm>
#include <fstream>
#include <sstream>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"
#include "base/address.h"
#include "base/limits.h"
#include "base/status.h"
#include "client/environment.h"

namespace pathseal::client {
namespace {

constexpr char kReplicaConfig[] = R"({
  "loadBalancingConfig": [{"round_robin": {}}],
  "healthCheckConfig": {"serviceName": "$0"}
})";

grpc::ChannelArguments CommonArguments(bool is_socket) {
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
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  if (is_socket) return arguments;
  // gRPC would keep a name's addresses for 30 seconds, which is longer than retries last.
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 1000);
  // A host that loses power closes no connection. Pings notice it within 20 seconds.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 10'000);
  arguments.SetInt("grpc.http2.ping_timeout_ms", 10'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  return arguments;
}

grpc::ChannelArguments ForReplicas(grpc::ChannelArguments arguments,
                                   std::string_view health_service) {
  arguments.SetServiceConfigJSON(absl::Substitute(kReplicaConfig, health_service));
  return arguments;
}

// gRPC takes a list only of numbers, and of one family. A name that does not resolve is a replica
// that is down. If none is left, gRPC gets the first member to report on.
absl::StatusOr<std::string> Resolve(const std::vector<std::string>& members) {
  std::vector<std::string> numbers;
  for (const std::string& member : members) {
    ASSIGN_OR_RETURN(const HostPort replica, At("the replica " + member, HostPort::Parse(member)));
    for (const TcpAddress& each : replica.Resolve().value_or(std::vector<TcpAddress>())) {
      const std::string text = each.ToString();
      numbers.push_back(
          text.starts_with('[') ? text : "[::ffff:" + absl::StrReplaceAll(text, {{":", "]:"}}));
    }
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

absl::StatusOr<Channels> Dial(const std::string& address, const std::optional<TlsOptions>& tls) {
  const bool is_plaintext_tcp = !tls && !IsSocket(address);
  std::string target = address, server_name = tls ? tls->server_name : "";
  std::vector<std::string> members = absl::StrSplit(address, ',', absl::SkipWhitespace());
  if (absl::StrContains(address, ',') && !members.empty() && !IsSocket(address) &&
      !IsNumericList(address)) {
    for (std::string& member : members) absl::StripAsciiWhitespace(&member);
    ASSIGN_OR_RETURN(target, Resolve(members));
    if (server_name.empty()) server_name = HostPort::Parse(members.front())->host;
  }
  grpc::ChannelArguments arguments = CommonArguments(IsSocket(address));
  if (tls && !server_name.empty()) arguments.SetSslTargetNameOverride(server_name);
  const auto open = [&](const grpc::ChannelArguments& with) {
    return grpc::CreateCustomChannel(target, Credentials(tls), with);
  };
  if (IsNumericList(target) || target.starts_with("dns:")) {
    return Channels{{},
                    is_plaintext_tcp,
                    true,
                    open(ForReplicas(arguments, "")),
                    open(ForReplicas(arguments, "pathseal.v1.BgpsecService"))};
  }
  const std::shared_ptr<grpc::Channel> channel = open(arguments);
  return Channels{{}, is_plaintext_tcp, false, channel, channel};
}

}  // namespace

Channels OpenChannels(const absl::StatusOr<std::string>& address,
                      const std::optional<TlsOptions>& tls) {
  const absl::StatusOr<Channels> channels = [&]() -> absl::StatusOr<Channels> {
    RETURN_IF_ERROR(address.status());
    ASSIGN_OR_RETURN(const auto chosen, tls ? tls : TlsFromEnvironment(*address));
    return Dial(*address, chosen);
  }();
  if (channels.ok()) return *channels;
  Channels none = *Dial("unix:/dev/null", std::nullopt);
  none.status = channels.status();
  return none;
}

}  // namespace pathseal::client
