#include "rpki/files/vault.h"

#include <algorithm>
#include <string>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/escape.h"
#include "base/files.h"
#include "base/status.h"
#include "rpki/files/certificate.h"
#include "rpki/files/entry.h"
#include "rpki/files/vault_list.h"
#include "rpki/files/whole_file.h"

namespace pathseal::rpki {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kVaultList = "ski-list.txt";

// A bad certificate costs only its own key, or it would keep the list from changing.
void AddVaultKey(const fs::path& path, const Listing& listing, KeyList& list) {
  const absl::StatusOr<std::string> file = ReadWhole(path);
  const absl::Status status =
      file.ok() ? ParseCertificates(AsBytes(*file), list, listing) : file.status();
  if (status.ok()) return;
  list.Skip(NameOfKey(listing.asn, listing.ski),
            absl::IsNotFound(status) ? absl::StrCat(PrintablePath(path), " is missing")
                                     : absl::StrCat(PrintablePath(path), ": ", status.message()));
}

}  // namespace

bool IsPrivateToVault(const fs::path& path) {
  const std::string name = path.filename();
  std::error_code error;
  return (name == "priv-ski-list.txt" ||
          (name.size() == 2 && std::ranges::all_of(name, absl::ascii_isxdigit))) &&
         fs::exists(path.parent_path() / kVaultList, error);
}

std::vector<fs::path> PartsOf(const fs::path& file) {
  std::vector<fs::path> parts = {file};
  if (file.filename() != kVaultList) return parts;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(absolute(file, error).parent_path(), error), end;
       !error && entry != end; entry.increment(error)) {
    if (entry->path().extension() == ".cert") parts.push_back(entry->path());
  }
  std::ranges::sort(parts);
  return parts;
}

absl::Status ParseVaultList(const fs::path& path, std::string_view text, KeyList& list) {
  const auto add = [&](uint32_t asn, ByteView ski) {
    AddVaultKey(PathInVault(path, ski, ".cert"), {asn, ski}, list);
    return list.CheckRoom(0);
  };
  return ForEachVaultLine(text, add, [&](std::string_view line) {
    list.Skip(absl::StrCat("the line ", Quote(line)), "it is not AS-SKI: hex");
  });
}

}  // namespace pathseal::rpki
