// One router key as text: a row of CSV or an object of JSON, from whichever validator.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "rpki/key_list.h"

namespace pathseal::rpki {

// Members are empty where they are absent.
struct TextEntry {
  std::string asn, ski, key, expires;
};

using EntryField = std::string TextEntry::*;

// The member that a column or JSON member of this name holds; null for none.
EntryField FieldNamed(std::string_view name);

// Lower-case letters and digits alone, so that "Router Keys" and "router-keys" compare equal.
std::string FoldName(std::string_view name);

// Takes seconds since 1970, or RFC 3339.
std::optional<absl::Time> ParseTime(std::string_view text);

// Whether the SKI and the key are there to their ends, usable or not.
bool IsWhole(const TextEntry& entry);

absl::StatusOr<ListedKey> KeyOf(const TextEntry& entry);

// Adds the entry to `list`, or skips it with the cause.
void AddEntry(const TextEntry& entry, KeyList& list);

}  // namespace pathseal::rpki
