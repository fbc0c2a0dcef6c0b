#include "keystore/mounted_folder.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <system_error>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/files.h"
#include "base/status.h"
#include "base/watch.h"
#include "base/wiping.h"
#include "keystore/format.h"

namespace pathseal::keystore {
namespace {

struct Label {
  std::string_view name;
  Purpose purpose = Purpose::kUnspecified;
  uint32_t asn = 0;
  State state = State::kActive;
};

std::string_view Stem(std::string_view file) {
  for (const std::string_view extension : {".key", ".pem", ".der", ".pub", ".crt", ".cer"}) {
    if (absl::EndsWithIgnoreCase(file, extension)) return file.substr(0, file.rfind('.'));
  }
  return file;
}

// An AS that is out of range becomes 0, which CheckKey refuses.
Label NameAndUse(std::string_view stem) {
  const size_t dot = stem.rfind('.');
  if (dot == std::string_view::npos) return {stem};
  std::string_view use = stem.substr(dot + 1);
  if (use == "ecdh") return {stem.substr(0, dot), Purpose::kEcdh};
  if (!absl::ConsumePrefix(&use, "as") || use.empty() ||
      !std::ranges::all_of(use, absl::ascii_isdigit)) {
    return {stem};
  }
  uint32_t asn = 0;
  return {stem.substr(0, dot), Purpose::kBgpsec, absl::SimpleAtoi(use, &asn) ? asn : 0};
}

Label LabelOf(std::string_view file) {
  const std::string_view stem = Stem(file);
  const size_t dot = stem.rfind('.');
  const std::string_view last = dot == std::string_view::npos ? "" : stem.substr(dot + 1);
  const std::string_view word = last.substr(0, last.find('-'));
  if (word != "STAGED" && word != "PREVIOUS") return NameAndUse(stem);
  Label label = NameAndUse(stem.substr(0, dot));
  label.state = word == "STAGED" ? State::kStaged : State::kPrevious;
  return label;
}

bool IsFurtherVersion(const std::string& file) { return LabelOf(file).state != State::kActive; }

// A copy such as "a.ecdh.pem.old" or "a.ecdh.old.pem" must not become a key that signs anything.
bool LooksLikeCopy(std::string_view file) {
  const bool has_extension = Stem(file) != file;
  std::string_view name = LabelOf(file).name;
  for (size_t dot = 0; (dot = name.rfind('.')) != std::string_view::npos;) {
    name = name.substr(0, dot);
    if (Stem(name) != name ? !has_extension : LabelOf(name).name != name) return true;
  }
  return false;
}

// Gives a name's key the version of another file. During a rotation two files may hold one version,
// and then the first counts.
absl::Status Join(Contents& contents, const StoredKey& further, State state) {
  const auto found = contents.keys().find(further.name);
  if (found == contents.keys().end()) return BadInput("no file holds the active version");
  const KeyHandle before = found->second;
  if (further.purpose == Purpose::kVerify && before->purpose != Purpose::kVerify)
    return BadInput("it lacks the private half, which the active version has");
  if (further.purpose != before->purpose || further.asn != before->asn)
    return BadInput("its use is not that of the active version");
  if (before->Find(further.active().ski()) != nullptr) return absl::OkStatus();
  const auto after = std::make_shared<StoredKey>(*before);
  const Version version{
      .pair = further.active().pair, .state = state, .created = further.active().created};
  after->versions.insert(
      std::ranges::upper_bound(after->versions, version.created, {}, &Version::created), version);
  RETURN_IF_ERROR(CheckKey(*after));
  contents.Remove(*before);
  contents.Add(after);
  return absl::OkStatus();
}

absl::Status CannotLoad(const std::filesystem::path& path, const absl::Status& cause) {
  return absl::DataLossError(
      absl::StrCat("cannot load the key file ", QuotePath(path), ": ", cause.message()));
}

}  // namespace

absl::StatusOr<KeyHandle> MountedFolder::Load(const std::string& file) const {
  const absl::StatusOr<SecretBytes> data = ReadSecretFile(path_ / file, kLargestKeyFile);
  if (!data.ok()) return absl::DataLossError(data.status().message());
  const Label label = LabelOf(file);
  const int64_t written = WrittenAt(path_ / file);
  absl::StatusOr<StoredKey> key;
  if (HasStoreFormat(*data)) {
    key = Deserialize(*data, store_key_.get(), backend_, written);
    if (key.ok() && key->name != Stem(file)) {
      key = absl::DataLossError(absl::StrCat("it was renamed from ", key->name, ".key"));
    }
  } else if (store_key_ != nullptr) {
    key = absl::UnauthenticatedError("it is not encrypted");
  } else if (LooksLikeCopy(file)) {
    key = absl::InvalidArgumentError(
        "its name goes on after the use or extension, as a backup's does; name it "
        "NAME[.USE][.STATE][.EXTENSION], or start it with a dot to hide it");
  } else if (absl::StatusOr<PairHandle> pair = ImportPair(*data, backend_); pair.ok()) {
    key = StoredKey::Of(label.name, label.purpose, label.asn, *std::move(pair), written);
  } else {
    key = pair.status();
  }
  const absl::Status status = key.ok() ? CheckKey(*key) : key.status();
  if (!status.ok()) return CannotLoad(path_ / file, status);
  return std::make_shared<StoredKey>(*std::move(key));
}

absl::StatusOr<std::vector<std::filesystem::path>> MountedFolder::Files(
    const std::filesystem::path& folder) {
  ASSIGN_OR_RETURN(const std::vector<std::string> names, ListFolder(folder, Subfolders::kLeftOut));
  std::vector<std::filesystem::path> files;
  for (const std::string& name : names) {
    // Kubernetes keeps a Secret's versions in hidden folders.
    if (!name.starts_with('.')) files.push_back(folder / name);
  }
  return files;
}

absl::StatusOr<Contents> MountedFolder::Read(const Reading& reading) {
  ASSIGN_OR_RETURN(std::vector<std::filesystem::path> files, Files(path_));
  // So a staged file that is renamed to the active one meanwhile is read under one name at least.
  std::ranges::stable_partition(files, IsFurtherVersion, &std::filesystem::path::filename);
  Contents contents;
  std::map<std::string, GoodFile> good;
  for (const std::filesystem::path& path : files) {
    if (reading.stop.stop_requested()) return absl::CancelledError();
    const std::string file = path.filename();
    GoodFile known = last_good_[file];
    const size_t stamp = StampOf({path});  // First, so that no change meanwhile is missed.
    if (known.key == nullptr || known.stamp != stamp || reading.force) {
      const absl::StatusOr<KeyHandle> loaded =
          crypto::WipingStack(kKeyStackBytes, [&] { return Load(file); });
      known.stamp = loaded.ok() ? stamp : 0;
      if (!loaded.ok()) {
        contents.damaged.emplace(known.key ? known.key->name : LabelOf(file).name, loaded.status());
        if (std::error_code error; !exists(path, error) && !error) known.key = nullptr;
      } else {
        known.key = *loaded;
      }
    }
    if (known.key != nullptr) good.emplace(file, std::move(known));
  }
  // A second file for a name must not displace the key that is in use under it.
  for (const bool in_use : {true, false}) {
    for (auto& [file, known] : good) {
      KeyHandle& key = known.key;
      if (IsFurtherVersion(file)) continue;
      if ((last_good_[file].key != nullptr) != in_use || contents.Add(key)) continue;
      contents.damaged.emplace(
          key->name, absl::DataLossError(absl::StrCat("the key file ", QuotePath(path_ / file),
                                                      " is a second one for ", key->name)));
      key = nullptr;
    }
  }
  for (const auto& [file, known] : good) {
    if (!IsFurtherVersion(file)) continue;
    if (const absl::Status status = Join(contents, *known.key, LabelOf(file).state); !status.ok())
      contents.damaged.emplace(known.key->name, CannotLoad(path_ / file, status));
  }
  last_good_ = std::move(good);
  return contents;
}

}  // namespace pathseal::keystore
