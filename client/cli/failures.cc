// `failures`: the server's sample of failed routes, in a form that the `path` commands read.
#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "base/escape.h"
#include "base/status.h"
#include "bgpsec/update.h"
#include "client/cli/connect.h"
#include "client/cli/io/blob.h"
#include "client/cli/io/session_line.h"
#include "client/cli/names.h"
#include "client/cli/paths.h"

namespace pathseal::cli {
namespace {

// A route that came in parts gets an UPDATE of its own, unless those are too broken for one.
absl::StatusOr<std::string> UpdateOf(const v1::Route& route) {
  if (!route.update().empty()) return route.update();
  ASSIGN_OR_RETURN(
      const bgpsec::Prefix prefix,
      bgpsec::Prefix::FromNlri(route.afi(), route.safi() == 0 ? bgpsec::kSafiUnicast : route.safi(),
                               AsBytes(route.nlri())));
  return bgpsec::BuildSignedUpdate(prefix, {}, AsBytes(route.bgpsec_path()));
}

io::SessionLine SessionLineOf(const v1::Route& route) {
  const v1::Session& session = route.session();
  return {{session.local_as(), session.peer_as(), session.allow_pcount_zero(),
           session.peer_in_confederation(), session.confederation_id(), session.skip_peer_check(),
           session.allow_own_as()},
          route.add_path()};
}

void PrintFailure(const Common& common, const v1::Failure& failure) {
  const std::string time = TimeText(failure.unix_time());
  const v1::PathResult& result = failure.result();
  const io::SessionLine line = SessionLineOf(failure.route());
  const std::string update = UpdateOf(failure.route()).value_or("");
  const io::Cell prefix =
      PrefixCell({.route = {.update = AsBytes(update), .add_path = line.add_path}});
  if (common.json()) {
    return io::PrintRecord(
        common.format, {{"time", time},
                        {"caller", failure.caller()},
                        {"prefix", prefix},
                        {"local_as", line.session.local_as},
                        {"peer_as", AsnCell(line.session.peer_as)},
                        {"state", NameOf(result.state())},
                        {"fault", result.failing_as() == 0 ? io::Cell() : NameOf(result.fault())},
                        {"failing_as", AsnCell(result.failing_as())},
                        {"detail", result.detail()},
                        {"update", io::ToHex(update)}});
  }
  io::Print(absl::StrFormat("# %s %s: %s is %s: %s\n%s\n%s\n\n", time, Printable(failure.caller()),
                            prefix.text().empty() ? "a route" : prefix.text(),
                            NameOf(result.state()), Printable(result.detail()), line.ToString(),
                            update.empty() ? "# No UPDATE can hold it." : io::ToHex(update)));
}

}  // namespace

Outcome Failures(const Common& common, const FailuresOptions& options) {
  ASSIGN_OR_RETURN(const auto client, Connect(common));
  ASSIGN_OR_RETURN(const auto sample, client.ListFailures());
  bool any = false;
  for (const v1::Failure& failure : sample.failures()) {
    if (options.asn && *options.asn != failure.result().failing_as()) continue;
    PrintFailure(common, failure);
    any = true;
  }
  if (!any) {
    io::Warn(absl::StrCat("the server has no failed route",
                          options.asn ? absl::StrCat(" of AS", *options.asn) : ""));
  }
  return Exit::kOk;
}

}  // namespace pathseal::cli
