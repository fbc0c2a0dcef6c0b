// `verify --detached`: every file of some folders, by the signature that lies beside it.
#include <chrono>
#include <filesystem>
#include <set>

#include "base/status.h"
#include "client/cli/connect.h"
#include "client/cli/io/blob.h"
#include "client/cli/jobs/verify_job.h"
#include "client/cli/message.h"

namespace pathseal::cli {
namespace {

// A file and its signature. Either path is empty if that one is missing.
struct SignedFile {
  std::string message, signature;
};

// A file that is named alone has its signature beside it too.
std::vector<SignedFile> PairUp(const std::vector<std::string>& paths, const std::string& suffix) {
  std::vector<SignedFile> pairs;
  std::set<std::string> seen;
  const auto if_present = [](const std::string& path) {
    std::error_code ignored;
    return std::filesystem::exists(path, ignored) ? path : "";
  };
  for (const std::string& path : paths) {
    const bool is_signature = path.ends_with(suffix);
    const std::string message = is_signature ? path.substr(0, path.size() - suffix.size()) : path;
    if (!seen.insert(message).second) continue;
    pairs.push_back(is_signature ? SignedFile{if_present(message), path}
                                 : SignedFile{path, if_present(path + suffix)});
  }
  return pairs;
}

// The job's own draft would be among the files to check.
absl::Status CheckLiesOutside(const std::string& output, const std::vector<std::string>& folders) {
  std::error_code ignored;
  if (output == "-") return absl::OkStatus();
  for (auto place =
           std::filesystem::weakly_canonical(std::filesystem::absolute(output, ignored), ignored);
       place.has_relative_path();) {
    place = place.parent_path();
    for (const std::string& folder : folders) {
      if (equivalent(place, folder, ignored))
        return BadInput("--output must lie outside ", folder,
                        ", where each file needs a signature");
    }
  }
  return absl::OkStatus();
}

}  // namespace

Outcome VerifyDetached(const Common& common, const VerifyOptions& options) {
  RETURN_IF_ERROR(CheckLiesOutside(options.job.output, options.detached));
  ASSIGN_OR_RETURN(v1::VerifyOptions defaults, ToWire(options));
  ASSIGN_OR_RETURN(const auto client, Connect(common));
  ASSIGN_OR_RETURN(const BoundKey bound, BoundKey::Of(client, options));
  if (!bound.is_given()) return BadInput("give --key NAME or --public-key FILE");
  if (bound.points.empty() &&
      (defaults.hash() == v1::HASH_UNSPECIFIED || defaults.hash() == v1::HASH_SM3))
    return BadInput(
        "give --public-key, or a --hash other than SM3, since the key cannot be looked up");
  if (defaults.hash() == v1::HASH_UNSPECIFIED) defaults.set_hash(DefaultHashOf(bound.points[0]));

  ASSIGN_OR_RETURN(const std::vector<std::string> paths,
                   io::ListInputs(options.detached, /*with_hidden=*/true));
  const std::vector<SignedFile> pairs = PairUp(paths, options.suffix);
  RowJob::Plan plan{.before = {"file"}, .settings = defaults.SerializeAsString() + bound.settings};
  for (const SignedFile& pair : pairs) {
    for (const std::string& path : {pair.message, pair.signature}) {
      if (!path.empty()) plan.inputs.push_back(path);
    }
  }
  VerifyJob job(client, options, defaults);
  RETURN_IF_ERROR(job.Open(common, options.job, plan));

  const auto make = [&](const SignedFile& pair, Row& row, v1::VerifyItem& item) -> absl::Status {
    RETURN_IF_ERROR(job.SetKey(row, item, "", [&] { return JobKey(bound); }));
    if (pair.message.empty()) return BadInput("the file that this signs is missing");
    if (pair.signature.empty())
      return BadInput("it has no signature, which would end in ", options.suffix);
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(pair.message, ignored) ||
        !std::filesystem::is_regular_file(pair.signature, ignored))
      return BadInput("it or its signature is not a regular file");
    ASSIGN_OR_RETURN(const auto saved, io::ReadSmallFile(pair.signature));
    ASSIGN_OR_RETURN(*item.mutable_signature(), At("its signature", io::DecodeSignature(saved)));
    if (item.signature().size() > 4096) return BadInput("its signature is far too long");
    Message message = Message::InFile(pair.message);
    ASSIGN_OR_RETURN(*item.mutable_digest(),
                     DigestToVerify(client, bound.points, defaults, item.signature(), message));
    job.SetFile(pair.message);
    return absl::OkStatus();
  };
  // Files may be large, so their rows do not wait for a full batch.
  auto due = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  for (size_t i = 0; i < pairs.size(); ++i) {
    const SignedFile& pair = pairs[i];
    const std::string_view name = pair.message.empty() ? pair.signature : pair.message;
    job.SetFraction(i, pairs.size(), 0);
    RETURN_IF_ERROR(job.Add({&name, 1}, [&](Row& row) {
      row.before = {name};
      return job.AddItem([&](v1::VerifyItem& item) { return make(pair, row, item); });
    }));
    if (std::chrono::steady_clock::now() < due) continue;
    RETURN_IF_ERROR(job.Flush());
    due = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  }
  return job.Finish();
}

}  // namespace pathseal::cli
