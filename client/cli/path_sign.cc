// `path sign`: UPDATEs in, UPDATEs with one more hop out.
#include <arpa/inet.h>

#include <bitset>

#include "base/byte_reader.h"
#include "base/escape.h"
#include "base/status.h"
#include "bgpsec/attribute_rules.h"
#include "bgpsec/update.h"
#include "client/cli/connect.h"
#include "client/cli/io/blob.h"
#include "client/cli/names.h"
#include "client/cli/paths.h"

namespace pathseal::cli {
namespace {

absl::StatusOr<std::string> ParseAddress(const std::string& text) {
  char bytes[16];
  if (inet_pton(AF_INET, text.c_str(), bytes) == 1) return std::string(bytes, 4);
  if (inet_pton(AF_INET6, text.c_str(), bytes) == 1) return std::string(bytes, 16);
  return BadInput("--next-hop must be an IP address, not ", Quote(text));
}

// `received` with a new BGPsec_PATH, and with `next_hop` unless that is empty.
absl::StatusOr<std::string> Forward(std::string_view received, const bgpsec::Prefix& prefix,
                                    std::string_view next_hop, std::string_view path,
                                    bool in_confederation) {
  if (received.empty()) return bgpsec::BuildSignedUpdate(prefix, AsBytes(next_hop), AsBytes(path));
  ASSIGN_OR_RETURN(const bgpsec::Update update, bgpsec::ParseUpdate(AsBytes(received)));
  std::string attributes;
  std::bitset<256> seen;
  for (ByteReader reader(update.attributes.all); !reader.empty();) {
    bgpsec::Attribute attribute = bgpsec::ReadAttribute(reader);
    if (attribute.type == bgpsec::kBgpsecPath) attribute.value = AsBytes(path);
    if (!seen[attribute.type] && IsPassedOn(attribute, in_confederation)) {
      bgpsec::AppendAttribute(attributes, attribute);
    }
    seen[attribute.type] = true;
  }
  return bgpsec::BuildUpdate(
      prefix, next_hop.empty() ? update.mp_reach.next_hop : AsBytes(next_hop), AsBytes(attributes));
}

class PathSigning {
 public:
  PathSigning(const client::Client& client, io::Format format, v1::SignPathsRequest request,
              std::string next_hop)
      : format_(format),
        next_hop_(std::move(next_hop)),
        request_(std::move(request)),
        stream_(client.StreamSignPaths()) {}

  absl::Status Add(std::string place, const std::optional<bgpsec::Prefix>& prefix,
                   const bgpsec::Route& route) {
    bytes_ += ToWire(route, *request_.add_routes());
    routes_.push_back({std::move(place), prefix, std::string(AsString(route.update))});
    const size_t targets = request_.targets_size();
    const bool is_full =
        (routes_.size() + 1) * targets > kBatchItems || bytes_ * targets > kBatchBytes;
    return is_full ? Send() : absl::OkStatus();
  }

  // Returns how many signings have failed. More may be added afterwards.
  absl::StatusOr<uint64_t> Finish() {
    if (!routes_.empty()) RETURN_IF_ERROR(Send());
    RETURN_IF_ERROR(stream_->Flush());
    return failed_;
  }

 private:
  struct Route {
    std::string place;
    std::optional<bgpsec::Prefix> prefix;
    std::string update;
  };

  absl::Status Send() {
    auto done = [this, routes = std::exchange(routes_, {})](
                    const absl::StatusOr<v1::SignPathsResponse>& response) {
      RETURN_IF_ERROR(response.status());
      RETURN_IF_ERROR(
          CheckCount(response->bgpsec_paths_size(), routes.size() * request_.targets_size()));
      for (int i = 0; const Route& route : routes) {
        for (const v1::Target& target : request_.targets()) {
          const std::string& path = response->bgpsec_paths(i);
          const absl::Status status = path.empty() ? BadInput(ErrorOf(response->errors(), i))
                                                   : Print(route, target.asn(), path);
          if (!status.ok()) io::Warn(At(route.place, status).message());
          failed_ += !status.ok();
          ++i;
        }
      }
      return io::FlushOutput();
    };
    RETURN_IF_ERROR(stream_->Send(request_, std::move(done)));
    *request_.mutable_routes() = google::protobuf::RepeatedPtrField<v1::Route>();
    bytes_ = 0;
    return absl::OkStatus();
  }

  absl::Status Print(const Route& route, uint32_t target_as, const std::string& path) const {
    if (!route.prefix) return BadInput("the UPDATE does not have exactly one prefix");
    if (route.prefix->afi() == bgpsec::kAfiIpv6 && next_hop_.size() == 4) {
      return BadInput("an IPv6 route needs an IPv6 --next-hop");
    }
    ASSIGN_OR_RETURN(const std::string update, Forward(route.update, *route.prefix, next_hop_, path,
                                                       request_.targets(0).in_confederation()));
    if (format_ == io::Format::kJson) {
      io::PrintRecord(format_, {{"prefix", route.prefix->ToText()},
                                {"target_as", target_as},
                                {"update", io::ToHex(update)},
                                {"bgpsec_path", io::ToHex(path)}});
    } else {
      io::Print(io::ToHex(update) + "\n");
    }
    return absl::OkStatus();
  }

  const io::Format format_;
  const std::string next_hop_;
  v1::SignPathsRequest request_;
  std::vector<Route> routes_;  // One for each of request_.
  size_t bytes_ = 0;
  uint64_t failed_ = 0;
  std::unique_ptr<client::SignPathsStream> stream_;
};

}  // namespace

Outcome PathSign(const Common& common, const PathSignOptions& options) {
  ASSIGN_OR_RETURN(const auto nonce, Parse<v1::NonceSource>("nonce", options.nonce));
  v1::SignPathsRequest request;
  request.set_key_name(options.key);
  request.set_nonce_source(nonce);
  for (const uint32_t asn : options.targets) {
    v1::Target& target = *request.add_targets();
    target.set_asn(asn);
    target.set_pcount(options.pcount);
    target.set_in_confederation(options.in_confederation);
  }
  std::string next_hop;
  if (!options.next_hop.empty()) {
    ASSIGN_OR_RETURN(next_hop, ParseAddress(options.next_hop));
  }
  ASSIGN_OR_RETURN(const auto client, Connect(common));
  ASSIGN_OR_RETURN(const v1::Key key, GetKey(client, options.key));
  ASSIGN_OR_RETURN(*request.mutable_ski(), PinnedSki(key, options.ski));
  PathSigning signing(client, common.format, std::move(request), std::move(next_hop));

  for (const std::string& text : options.originate) {
    ASSIGN_OR_RETURN(const auto prefix, At("--originate", bgpsec::Prefix::FromText(text)));
    RETURN_IF_ERROR(
        signing.Add(text, prefix, {.afi = prefix.afi(), .nlri = prefix.nlri(), .originate = true}));
  }
  uint64_t damage = 0;
  if (options.originate.empty()) {
    const auto add = [&](const io::FoundRoute& found) {
      return signing.Add(found.Place(), found.Prefix(), found.route);
    };
    ASSIGN_OR_RETURN(damage, io::ForEachRoute(options.input, {"Signing", add, [&] {
                                                                return signing.Finish().status();
                                                              }}));
  }
  ASSIGN_OR_RETURN(const uint64_t failed, signing.Finish());
  return damage + failed == 0 ? Exit::kOk : Exit::kError;
}

}  // namespace pathseal::cli
