#include "rpki/files/load.h"

#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "base/files.h"
#include "base/status.h"
#include "base/unicode.h"
#include "rpki/files/certificate.h"
#include "rpki/files/csv.h"
#include "rpki/files/feed_pruner.h"
#include "rpki/files/json_feed.h"
#include "rpki/files/vault.h"
#include "rpki/files/whole_file.h"

namespace pathseal::rpki {
namespace {

namespace fs = std::filesystem;

// The JSON parser takes up to 14 times the memory of its text.
constexpr size_t kMostFeedBytesHeld = size_t{16} << 20;
constexpr size_t kMostSlurmBytes = size_t{32} << 20;

// A CSV's title may start with a bracket too.
bool StartsArrayOfObjects(std::string_view text) {
  if (!absl::ConsumePrefix(&text, "[")) return false;
  text = absl::StripLeadingAsciiWhitespace(text);
  return text.starts_with('{') || text.starts_with(']');
}

// Empty, after one piece, if the file does not start as such JSON.
std::optional<absl::Status> ReadIfJson(const fs::path& path, KeyList& list) {
  Utf8Converter converter;
  FeedPruner feed;
  std::string text;
  absl::Status status;
  bool is_json = false;
  const auto take_text = [&] {
    const std::string_view start = absl::StripLeadingAsciiWhitespace(text);
    if (!is_json && StartsArrayOfObjects(start)) feed.BeginBareArray();
    is_json = is_json || feed.is_bare_array() || start.starts_with('{');
    if (is_json) feed.Append(text);
    text.clear();
    if (feed.kept().size() > kMostFeedBytesHeld) status.Update(TooLarge());
    if (status.ok()) status = TakeWholeEntries(feed, list);
    return is_json && status.ok();
  };
  status.Update(ReadPieces(path, [&](std::string_view piece) {
    status.Update(converter.Append(piece, text));
    return take_text();
  }));
  status.Update(converter.Finish(text));
  take_text();
  if (!is_json) return std::nullopt;
  if (feed.is_bare_array()) feed.EndBareArray();
  return status.ok() ? ParseJsonFeed(feed, list) : status;
}

// Unimplemented if the file is of no known kind.
absl::Status ReadKeyFile(const fs::path& path, KeyList& list) {
  if (std::optional<absl::Status> status = ReadIfJson(path, list)) return *status;
  ASSIGN_OR_RETURN(std::string bytes, ReadWhole(path));
  absl::Status status = ParseCertificates(AsBytes(bytes), list);
  if (!absl::IsUnimplemented(status)) return status;

  if (const absl::StatusOr<std::string> text = ToUtf8(std::move(bytes)); text.ok()) {
    status = ParseCsvFeed(*text, list);
    if (absl::IsUnimplemented(status)) status = ParseVaultList(path, *text, list);
  }
  if (!absl::IsUnimplemented(status)) return status;
  return absl::UnimplementedError(
      "it is not a validator's JSON, CSV with the columns ASN, SKI and SPKI, a certificate or a "
      "key vault's list");
}

}  // namespace

absl::StatusOr<KeyList> LoadKeys(const fs::path& file, size_t room) {
  KeyList list{.room = room};
  RETURN_IF_ERROR(At(PrintablePath(file), ReadKeyFile(file, list)));
  return list;
}

absl::StatusOr<Slurm> LoadSlurm(const fs::path& path) {
  absl::StatusOr<std::string> text = ReadWhole(path);
  if (text.ok()) text = ToUtf8(*std::move(text));
  if (text.ok() && text->size() > kMostSlurmBytes) text = BadInput("a SLURM file may have 32 MiB");
  absl::StatusOr<Slurm> slurm = text.ok() ? ParseSlurm(*std::move(text)) : text.status();
  if (!slurm.ok()) return BadInput(PrintablePath(path), ": ", slurm.status().message());
  return slurm;
}

}  // namespace pathseal::rpki
