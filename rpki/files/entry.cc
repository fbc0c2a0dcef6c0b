#include "rpki/files/entry.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "bgpsec/asn.h"
#include "crypto/encoding/der.h"
#include "crypto/encoding/text.h"

namespace pathseal::rpki {
namespace {

// A SubjectPublicKeyInfo starts with M in base64, and with 30 or 0x30 in hex.
std::optional<std::string> DecodeKey(std::string_view text) {
  return absl::ascii_isdigit(text[0]) ? crypto::DecodeHex(text) : crypto::DecodeBase64(text);
}

}  // namespace

std::optional<absl::Time> ParseTime(std::string_view text) {
  if (double seconds; absl::SimpleAtod(text, &seconds) && seconds >= 0) {
    return absl::UnixEpoch() + absl::Seconds(seconds);
  }
  if (absl::Time time; absl::ParseTime(absl::RFC3339_full, text, &time, nullptr)) return time;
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

std::optional<std::string> DecodeSki(std::string_view text) {
  // In base64 an SKI has 27 or 28 characters, which as hex would be too few.
  std::optional<std::string> ski = crypto::DecodeHex(text);
  return ski && ski->size() == sizeof(crypto::Ski) ? ski : crypto::DecodeBase64(text);
}

bool IsWhole(const TextEntry& entry) {
  return !entry.asn.empty() && !entry.key.empty() &&
         DecodeSki(entry.ski).value_or("").size() == sizeof(crypto::Ski) &&
         crypto::der::SoleSequence(AsBytes(DecodeKey(entry.key).value_or("")));
}

void AddEntry(const TextEntry& entry, KeyList& list) {
  const auto skip = [&](std::string_view cause) {
    list.Skip(absl::StrCat("the entry with AS ", crypto::Quote(entry.asn), " and SKI ",
                           crypto::Quote(entry.ski)),
              cause);
  };
  if (entry.asn.empty() || entry.ski.empty() || entry.key.empty()) {
    return skip("it needs an AS number, an SKI and a public key");
  }
  const absl::StatusOr<uint32_t> asn = bgpsec::ParseAsn(entry.asn);
  if (!asn.ok()) return skip(asn.status().message());
  const std::optional<std::string> ski = DecodeSki(entry.ski);
  if (!ski || ski->size() != sizeof(crypto::Ski)) {
    return skip("the SKI is not 20 bytes in hex or base64");
  }
  const std::optional<std::string> key = DecodeKey(entry.key);
  if (!key) return skip("the public key is neither base64 nor hex");
  const std::optional<absl::Time> expires =
      entry.expires.empty() ? absl::InfiniteFuture() : ParseTime(entry.expires);
  if (!expires) return skip("expires is neither seconds since 1970 nor an RFC 3339 time");
  list.Add(*asn, AsBytes(*ski), AsBytes(*key), *expires);
}

}  // namespace pathseal::rpki
