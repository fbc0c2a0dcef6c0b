#include "rpki/files/load.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <optional>
#include <system_error>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/descriptor.h"
#include "bgpsec/asn.h"
#include "crypto/encoding/text.h"
#include "rpki/files/certificate.h"
#include "rpki/files/csv.h"
#include "rpki/files/entry.h"
#include "rpki/files/json.h"

namespace pathseal::rpki {
namespace {

namespace fs = std::filesystem;

constexpr size_t kPieceSize = 64 << 10;
constexpr size_t kMaxBytesInMemory = size_t{256} << 20;

absl::Status InFile(const fs::path& path, const absl::Status& status) {
  return {status.code(), absl::StrCat(Printable(path), ": ", status.message())};
}

absl::Status TooLarge() { return absl::InvalidArgumentError("it is too large for a file of keys"); }

// Hands the file to `take` piece by piece, until that returns false.
absl::Status ReadPieces(const fs::path& path, absl::FunctionRef<bool(std::string_view)> take) {
  // Without O_NONBLOCK, opening a pipe could hang.
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat info;
  if (file.get() < 0 || fstat(file.get(), &info) != 0) {
    return absl::ErrnoToStatus(errno, "cannot open it");
  }
  if (S_ISDIR(info.st_mode))
    return absl::InvalidArgumentError("it is a folder, or a link in a loop");
  if (!S_ISREG(info.st_mode)) return absl::InvalidArgumentError("it is not a regular file");
  std::string piece(kPieceSize, '\0');
  while (true) {
    const ssize_t size = read(file.get(), piece.data(), piece.size());
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) return absl::ErrnoToStatus(errno, "cannot read it");
    if (size == 0 || !take({piece.data(), static_cast<size_t>(size)})) return absl::OkStatus();
  }
}

absl::StatusOr<std::string> ReadWhole(const fs::path& path) {
  std::string bytes;
  absl::Status status = ReadPieces(path, [&](std::string_view piece) {
    return bytes.append(piece).size() <= kMaxBytesInMemory;
  });
  if (!status.ok()) return status;
  if (bytes.size() > kMaxBytesInMemory) return TooLarge();
  if (bytes.empty()) return absl::InvalidArgumentError("it is empty, or not yet written");
  return bytes;
}

// Empty, after one piece, if the file does not start as a JSON object.
std::optional<absl::Status> ReadIfJson(const fs::path& path, KeyList& list) {
  crypto::Utf8Converter converter;
  FeedPruner feed;
  std::string text;
  absl::Status status;
  bool is_json = false;
  const auto take_text = [&] {
    is_json = is_json || absl::StripLeadingAsciiWhitespace(text).starts_with('{');
    if (is_json) feed.Append(text);
    text.clear();
    if (feed.kept().size() > kMaxBytesInMemory) status.Update(TooLarge());
    return is_json && status.ok();
  };
  status.Update(ReadPieces(path, [&](std::string_view piece) {
    status.Update(converter.Append(piece, text));
    return take_text();
  }));
  status.Update(converter.Finish(text));
  take_text();
  if (!is_json) return std::nullopt;
  return status.ok() ? ParseJsonFeed(feed, list) : status;
}

// NIST's BGP-SRx keeps a list of lines "AS-SKI: hex", and each certificate at XX/XXXX/rest.cert.
constexpr std::string_view kVaultList = "ski-list.txt";
constexpr std::string_view kVaultSeparator = "-SKI:";

bool IsPrivateToVault(const fs::path& path) {
  const std::string name = path.filename();
  std::error_code error;
  return (name == "priv-ski-list.txt" ||
          (name.size() == 2 && std::ranges::all_of(name, absl::ascii_isxdigit))) &&
         fs::exists(path.parent_path() / kVaultList, error);
}

// A bad certificate costs only its own key, or it would keep the list from changing.
void AddVaultKey(const fs::path& vault, const Listing& listing, KeyList& list) {
  const std::string hex = absl::AsciiStrToUpper(absl::BytesToHexString(AsString(listing.ski)));
  const fs::path path = vault / hex.substr(0, 2) / hex.substr(2, 4) / (hex.substr(6) + ".cert");
  const absl::StatusOr<std::string> file = ReadWhole(path);
  const absl::Status status =
      file.ok() ? ParseCertificates(AsBytes(*file), list, listing) : file.status();
  if (status.ok()) return;
  list.Skip(NameOfKey(listing.asn, listing.ski), absl::IsNotFound(status)
                                                     ? absl::StrCat(Printable(path), " is missing")
                                                     : std::string(InFile(path, status).message()));
}

// Unimplemented if `text` is no such list.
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

    const std::string ski = crypto::DecodeHex(parts.second).value_or("");
    if (asn.ok() && ski.size() == sizeof(crypto::Ski)) {
      AddVaultKey(path.parent_path(), {*asn, AsBytes(ski)}, list);
    } else if (whole_line.end() == text.end()) {
      return absl::InvalidArgumentError("the list is cut short: its last line is not whole");
    } else {
      list.Skip(absl::StrCat("the line ", crypto::Quote(line)), "it is not AS-SKI: hex");
    }
  }
  return is_list ? absl::OkStatus() : absl::UnimplementedError("it is not a key vault's list");
}

// Unimplemented if the file is of no known kind.
absl::Status ReadKeyFile(const fs::path& path, KeyList& list) {
  if (std::optional<absl::Status> status = ReadIfJson(path, list)) return *status;
  absl::StatusOr<std::string> bytes = ReadWhole(path);
  if (!bytes.ok()) return bytes.status();
  absl::Status status = ParseCertificates(AsBytes(*bytes), list);
  if (!absl::IsUnimplemented(status)) return status;

  if (const absl::StatusOr<std::string> text = crypto::ToUtf8(*std::move(bytes)); text.ok()) {
    status = ParseCsvFeed(*text, list);
    if (absl::IsUnimplemented(status)) status = ParseVaultList(path, *text, list);
  }
  if (!absl::IsUnimplemented(status)) return status;
  return absl::UnimplementedError(
      "it is not a validator's JSON, CSV with the columns ASN, SKI and SPKI, a certificate or a "
      "key vault's list");
}

// `above` has the folders that lead here. A link to one of those is a loop.
void ListFolder(const fs::path& folder, std::vector<fs::path>& above,
                std::vector<fs::path>& files) {
  std::error_code error, ignored;
  const auto is_this = [&](const fs::path& other) { return equivalent(other, folder, ignored); };
  if (std::ranges::any_of(above, is_this)) return files.push_back(folder);
  above.push_back(folder);
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const fs::path& path = entry->path();
    if (path.filename().native().starts_with('.') || IsPrivateToVault(path)) continue;
    if (entry->is_directory(ignored)) {
      ListFolder(path, above, files);
    } else if (!entry->is_other(ignored)) {  // A broken link stays, to be reported.
      files.push_back(path);
    }
  }
  above.pop_back();
  if (error) files.push_back(folder);
}

}  // namespace

std::string Printable(const fs::path& path) { return absl::Utf8SafeCHexEscape(path.native()); }

std::vector<fs::path> ListFiles(const fs::path& path) {
  if (std::error_code ignored; !fs::is_directory(path, ignored)) return {path};
  std::vector<fs::path> above, files;
  ListFolder(path, above, files);
  std::ranges::sort(files);
  return files;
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

absl::StatusOr<KeyList> LoadKeys(const fs::path& file) {
  KeyList list;
  if (const absl::Status status = ReadKeyFile(file, list); !status.ok())
    return InFile(file, status);
  return list;
}

absl::StatusOr<Slurm> LoadSlurm(const fs::path& path) {
  absl::StatusOr<std::string> text = ReadWhole(path);
  if (text.ok()) text = crypto::ToUtf8(*std::move(text));
  absl::StatusOr<Slurm> slurm = text.ok() ? ParseSlurm(*std::move(text)) : text.status();
  if (!slurm.ok()) return absl::InvalidArgumentError(InFile(path, slurm.status()).message());
  return slurm;
}

}  // namespace pathseal::rpki
