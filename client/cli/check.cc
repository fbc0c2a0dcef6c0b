// `check`: router certificates and requests, against their profile.
#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "base/status.h"
#include "client/cli/commands.h"
#include "client/cli/io/blob.h"
#include "client/cli/io/input.h"
#include "crypto/encoding/private_key_signs.h"
#include "crypto/encoding/public_key.h"
#include "rpki/profile/profile.h"

namespace pathseal::cli {
namespace {

bool MayHoldCertificates(std::string_view path) {
  constexpr std::string_view kEndings[] = {".cer", ".cert", ".crt", ".pem",
                                           ".der", ".csr",  ".req", ".p10"};
  return std::ranges::any_of(
      kEndings, [&](std::string_view ending) { return absl::EndsWithIgnoreCase(path, ending); });
}

class Checker {
 public:
  explicit Checker(io::Format format)
      : rows_(format, {"file", "kind", "ski", "result", "rule", "detail"}) {}

  // A folder may be a whole repository, so what is plainly something else is only counted there.
  void Check(const std::string& path, bool is_named) {
    if (!is_named && !MayHoldCertificates(path)) return Skip();
    const absl::StatusOr<SecretBytes> saved = io::ReadSmallFile(path);
    const auto found = saved.ok() ? rpki::Inspect(*saved, now_) : saved.status();
    if (!is_named && absl::IsUnimplemented(found.status()) &&
        (crypto::HoldsPrivateKey(*saved) || crypto::ParsePublicKey(*saved).ok()))
      return Skip();
    if (!found.ok()) {
      ++errors_;
      return rows_.Write({io::NameOfInput(path),
                          {},
                          {},
                          {"error", io::Style::kBad},
                          {},
                          found.status().message()});
    }
    for (const rpki::Inspection& each : *found)
      is_named || !each.is_authority ? Report(io::NameOfInput(path), each) : Skip();
  }

  Outcome Finish() {
    rows_.Flush();
    if (checked_ + errors_ == 0)
      return BadInput("there is no router certificate or request to check, among ",
                      io::Counted(skipped_, "other file"));
    io::Warn(absl::StrCat(
        "checked ", io::Grouped(checked_), ", of which ", io::Grouped(broken_), " break a rule",
        errors_ > 0 ? "; " + io::Counted(errors_, "file") + " could not be read" : "",
        skipped_ > 0 ? "; skipped " + io::Grouped(skipped_) +
                           " in folders that are CAs' certificates, keys or other files"
                     : "",
        ". No chain is checked: not an issuer's signature, its resources or its CRL"));
    return errors_ > 0 ? Exit::kError : broken_ > 0 ? Exit::kNotValid : Exit::kOk;
  }

 private:
  void Skip() { ++skipped_; }

  void Report(const std::string& file, const rpki::Inspection& inspection) {
    const char* kind = inspection.is_request ? "request" : "certificate";
    const std::string ski = io::ToHex(inspection.ski);
    const bool is_broken = std::ranges::any_of(inspection.findings, &rpki::Finding::is_broken);
    ++checked_;
    broken_ += is_broken;
    if (!is_broken) rows_.Write({file, kind, ski, {"ok", io::Style::kGood}, {}, {}});
    for (const rpki::Finding& finding : inspection.findings) {
      rows_.Write({file, kind, ski,
                   finding.is_broken ? io::Cell("broken", io::Style::kBad) : "advice", finding.rule,
                   finding.detail});
    }
  }

  const absl::Time now_ = absl::Now();
  io::RowWriter rows_;
  uint64_t checked_ = 0, broken_ = 0, errors_ = 0, skipped_ = 0;
};

}  // namespace

Outcome Check(const Common& common, const CheckOptions& options) {
  ASSIGN_OR_RETURN(const std::vector<std::string> paths, io::ListInputs(options.files));
  const absl::flat_hash_set<std::string_view> named(options.files.begin(), options.files.end());
  Checker checker(common.format);
  for (const std::string& path : paths) checker.Check(path, named.contains(path));
  return checker.Finish();
}

}  // namespace pathseal::cli
