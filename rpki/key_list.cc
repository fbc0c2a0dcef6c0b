#include "rpki/key_list.h"

#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace pathseal::rpki {

void KeyList::Add(uint32_t asn, ByteView ski, ByteView spki, absl::Time expires,
                  absl::Time starts) {
  const absl::StatusOr<RouterKey> key = RouterKey::Create(asn, ski, spki);
  if (!key.ok()) return Skip(NameOfKey(asn, ski), key.status().message());
  keys.push_back({.key = *key, .expires = expires, .starts = starts});
}

absl::Status TooManyKeys() {
  return absl::ResourceExhaustedError(
      "it has too many router keys; the limit is 1,200,000 in all files and caches together");
}

absl::Status KeyList::CheckRoom(size_t more) const {
  return keys.size() + more <= room ? absl::OkStatus() : TooManyKeys();
}

void KeyList::Skip(std::string_view entry, std::string_view cause) {
  ++skipped;
  Warn(absl::StrCat("skipped ", entry, ": ", cause));
}

void KeyList::Warn(std::string warning) {
  if (warnings.size() < kMaxWarnings) warnings.push_back(std::move(warning));
}

std::string NameOfKey(uint32_t asn, ByteView ski) {
  constexpr size_t kLongestShown = 32;
  return absl::StrCat("the key of AS", asn, " with SKI ",
                      absl::BytesToHexString(AsString(ski).substr(0, kLongestShown)));
}

}  // namespace pathseal::rpki
