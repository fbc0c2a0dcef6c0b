// `info` and `health`: what the server is, and how it does.
#include "absl/strings/str_join.h"
#include "base/escape.h"
#include "base/status.h"
#include "client/cli/api.h"
#include "client/cli/connect.h"
#include "client/cli/names.h"
#include "crypto/curves/curve.h"

namespace pathseal::cli {
namespace {

bool IsWeak(const v1::CurveInfo& curve) { return curve.security_bits() < crypto::kLeastStrongBits; }

}  // namespace

Outcome Info(const Common& common, const InfoOptions&) {
  ASSIGN_OR_RETURN(const auto client, Connect(common));
  ASSIGN_OR_RETURN(const auto info, client.GetServerInfo());
  // An empty batch gets the status that every batch would.
  v1::ValidatePathsRequest probe;
  probe.mutable_session()->set_local_as(64496);
  probe.mutable_session()->set_skip_peer_check(true);
  const absl::Status validation = client.ValidatePaths(probe).status();
  std::vector<io::Cell::Field> fields = {
      {"server", *ServerAddress(common)},
      {"version", info.version()},
      {"max_batch_items", info.max_batch_items()},
      {"nonces", NameOf(info.nonce_source())},
      {"nonces_because", info.nonce_reason()},
      {"path_validation", validation.ok() ? "ready" : validation.message()}};
  if (common.json()) {
    std::vector<io::Cell> curves;
    for (const v1::CurveInfo& curve : info.curves()) {
      const std::vector<io::Cell> aliases(curve.aliases().begin(), curve.aliases().end());
      curves.push_back(io::Cell::Object({{"name", curve.name()},
                                         {"security_bits", curve.security_bits()},
                                         {"weak", IsWeak(curve)},
                                         {"backend", curve.backend()},
                                         {"nonces", NameOf(curve.nonce_source())},
                                         {"aliases", io::Cell::Array(aliases)}}));
    }
    fields.emplace_back("curves", io::Cell::Array(curves));
  }
  io::PrintRecord(common.format, fields);
  if (common.json()) return Exit::kOk;
  io::Print("\n");
  io::RowWriter rows(common.format,
                     {"curve", "security_bits", "strength", "backend", "nonces", "aliases"});
  for (const v1::CurveInfo& curve : info.curves()) {
    rows.Write({curve.name(), curve.security_bits(),
                IsWeak(curve) ? io::Cell("weak", io::Style::kBad) : io::Cell("ok"), curve.backend(),
                NameOf(curve.nonce_source()), absl::StrJoin(curve.aliases(), ", ")});
  }
  return Exit::kOk;
}

Outcome Health(const Common& common, const HealthOptions& options) {
  const absl::StatusOr<client::Client> client = Connect(common, /*patience=*/{});
  absl::Status status = client.ok() ? client->CheckHealth(options.service) : client.status();
  if (client.ok() && absl::IsNotFound(status)) {
    return BadInput("the server has no service ", Quote(options.service));
  }
  if (!status.ok() && !absl::IsUnavailable(status)) return status;
  if (!client.ok()) io::Warn(status.message());
  io::PrintRecord(common.format, {{"serving", status.ok()}});
  return status.ok() ? Exit::kOk : Exit::kNotValid;
}

}  // namespace pathseal::cli
