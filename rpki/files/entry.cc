#include "rpki/files/entry.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/digits.h"
#include "base/escape.h"
#include "base/status.h"
#include "bgpsec/asn.h"
#include "crypto/encoding/der.h"

namespace pathseal::rpki {

std::optional<absl::Time> ParseTime(std::string_view text) {
  if (double seconds; absl::SimpleAtod(text, &seconds) && seconds >= 0) {
    return absl::UnixEpoch() + absl::Seconds(seconds);
  }
  for (const char* format : {"%Y-%m-%d%ET%H:%M:%E*S%Ez", "%Y-%m-%d %H:%M:%E*S%Ez"}) {  // RFC 3339.
    if (absl::Time time; absl::ParseTime(format, text, &time, nullptr)) return time;
  }
  return std::nullopt;
}

std::string FoldName(std::string_view name) {
  std::string folded;
  for (const char c : name) {
    if (absl::ascii_isalnum(c)) folded += absl::ascii_tolower(c);
  }
  return folded;
}

EntryField FieldNamed(std::string_view name) {
  static constexpr auto kNames = std::to_array<std::pair<std::string_view, EntryField>>({
      {"asn", &TextEntry::asn},
      {"ski", &TextEntry::ski},
      {"pubkey", &TextEntry::key},
      {"expires", &TextEntry::expires},
      {"spki", &TextEntry::key},
      {"routerpublickey", &TextEntry::key},
      {"subjectkeyidentifier", &TextEntry::ski},
      {"subjectpublickeyinfo", &TextEntry::key},
  });
  const auto found = std::ranges::find(kNames, FoldName(name), [](auto& n) { return n.first; });
  return found == kNames.end() ? nullptr : found->second;
}

bool IsWhole(const TextEntry& entry) {
  return !entry.asn.empty() && !entry.key.empty() &&
         DecodeHexOrBase64(entry.ski).value_or("").size() == sizeof(crypto::Ski) &&
         crypto::der::SoleSequence(AsBytes(DecodeHexOrBase64(entry.key).value_or("")));
}

absl::StatusOr<ListedKey> KeyOf(const TextEntry& entry) {
  if (entry.asn.empty() || entry.ski.empty() || entry.key.empty()) {
    return BadInput("it needs an AS number, an SKI and a public key");
  }
  ASSIGN_OR_RETURN(const uint32_t asn, bgpsec::ParseAsn(entry.asn));
  const std::string ski = DecodeHexOrBase64(entry.ski).value_or("");
  if (ski.size() != sizeof(crypto::Ski))
    return BadInput("the SKI is not 20 bytes in hex or base64");
  const absl::StatusOr<std::string> spki = DecodeHexOrBase64(entry.key);
  if (!spki.ok()) return BadInput("the public key is neither base64 nor hex");
  const std::optional<absl::Time> expires =
      entry.expires.empty() ? absl::InfiniteFuture() : ParseTime(entry.expires);
  if (!expires) return BadInput("expires is neither seconds since 1970 nor an RFC 3339 time");
  ASSIGN_OR_RETURN(const RouterKey key, RouterKey::Create(asn, AsBytes(ski), AsBytes(*spki)));
  return ListedKey{key, *expires};
}

void AddEntry(const TextEntry& entry, KeyList& list) {
  const absl::StatusOr<ListedKey> listed = KeyOf(entry);
  if (listed.ok()) return list.keys.push_back(*listed);
  // Where it can, it names the key as RTR and certificates do.
  const absl::StatusOr<uint32_t> asn = bgpsec::ParseAsn(entry.asn);
  const std::string ski = DecodeHexOrBase64(entry.ski).value_or("");
  list.Skip(
      asn.ok() && ski.size() == sizeof(crypto::Ski)
          ? NameOfKey(*asn, AsBytes(ski))
          : absl::StrCat("the entry with AS ", Quote(entry.asn), " and SKI ", Quote(entry.ski)),
      listed.status().message());
}

}  // namespace pathseal::rpki
