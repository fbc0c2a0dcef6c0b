#include "rpki/files/vault.h"

#include <algorithm>
#include <string>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/digits.h"
#include "base/escape.h"
#include "base/files.h"
#include "base/status.h"
#include "bgpsec/asn.h"
#include "rpki/files/certificate.h"
#include "rpki/files/entry.h"
#include "rpki/files/whole_file.h"

namespace pathseal::rpki {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kVaultList = "ski-list.txt";
constexpr std::string_view kVaultSeparator = "-SKI:";

// A bad certificate costs only its own key, or it would keep the list from changing.
void AddVaultKey(const fs::path& vault, const Listing& listing, KeyList& list) {
  const std::string hex = absl::AsciiStrToUpper(absl::BytesToHexString(AsString(listing.ski)));
  const fs::path path = vault / hex.substr(0, 2) / hex.substr(2, 4) / (hex.substr(6) + ".cert");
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
  bool is_list = false;
  for (const std::string_view whole_line : absl::StrSplit(text, absl::ByAnyChar("\r\n"))) {
    const std::string_view line =
        absl::StripAsciiWhitespace(whole_line.substr(0, whole_line.find('#')));
    if (line.empty()) continue;
    const std::string upper = absl::AsciiStrToUpper(line);
    const std::pair<std::string_view, std::string_view> parts =
        absl::StrSplit(upper, absl::MaxSplits(kVaultSeparator, 1));
    const absl::StatusOr<uint32_t> asn = bgpsec::ParseAsn(parts.first);
    is_list = is_list || (asn.ok() && absl::StrContains(upper, kVaultSeparator));
    if (!is_list) continue;  // A title.

    const std::string ski = DecodeHex(parts.second).value_or("");
    if (asn.ok() && ski.size() == sizeof(crypto::Ski)) {
      AddVaultKey(path.parent_path(), {*asn, AsBytes(ski)}, list);
      RETURN_IF_ERROR(list.CheckRoom(0));
    } else if (whole_line.end() == text.end()) {
      return absl::InvalidArgumentError("the list is cut short: its last line is not whole");
    } else {
      list.Skip(absl::StrCat("the line ", Quote(line)), "it is not AS-SKI: hex");
    }
  }
  return is_list ? absl::OkStatus() : absl::UnimplementedError("it is not a key vault's list");
}

}  // namespace pathseal::rpki
