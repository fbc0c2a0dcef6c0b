#include "rpki/files/json.h"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "bgpsec/asn.h"
#include "crypto/encoding/text.h"
#include "rpki/files/entry.h"
#include "rpki/files/json_object.h"

namespace pathseal::rpki {
namespace {

using Element = simdjson::dom::element;

bool NamesKeyArray(std::string_view name) {
  const std::string folded = FoldName(name);
  return folded == "bgpseckeys" || folded == "routerkeys";
}

std::string TextOf(Element value) {
  if (std::string_view text; !value.get(text)) return std::string(text);
  if (uint64_t number; !value.get(number)) return absl::StrCat(number);
  return value.is_null() ? "" : simdjson::minify(value);
}

TextEntry EntryOf(simdjson::dom::object object) {
  TextEntry entry;
  for (const auto [name, value] : object) {
    const EntryField field = FieldNamed(name);
    if (field == nullptr) continue;
    entry.*field = TextOf(value);
    // As a JSON number, asdot's 1.10 cannot be told from 1.1.
    if (field == &TextEntry::asn && value.type() == simdjson::dom::element_type::DOUBLE) {
      entry.asn += " (a fraction)";
    }
  }
  return entry;
}

absl::Status AddFeedKeys(std::string_view name, Element value, KeyList& list) {
  if (value.is_null()) return absl::OkStatus();
  simdjson::dom::array entries;
  if (value.get(entries)) {
    return absl::InvalidArgumentError(absl::StrCat(crypto::Quote(name), " is not an array"));
  }
  if (list.keys.empty()) list.keys.reserve(entries.size());
  for (const Element element : entries) {
    if (simdjson::dom::object object; element.get(object)) {
      list.Skip(absl::StrCat("the entry ", crypto::Quote(TextOf(element))), "it is not an object");
    } else {
      AddEntry(EntryOf(object), list);
    }
  }
  return absl::OkStatus();
}

// rpki-client states a buildtime, and Routinator the other two. The earliest counts.
absl::Status ReadMetadata(Element metadata, KeyList& list) {
  for (const std::string_view name : {"buildtime", "generated", "generatedTime"}) {
    Element value;
    if (metadata[name].get(value) || TextOf(value).empty()) continue;
    const std::optional<absl::Time> time = ParseTime(TextOf(value));
    if (!time) {
      return BadInput("metadata.", name, " is ", crypto::Quote(TextOf(value)),
                      ", neither seconds since 1970 nor an RFC 3339 time");
    }
    list.generated = std::min(*time, list.generated.value_or(*time));
  }
  return absl::OkStatus();
}

// Calls `visit` on each entry of the list `name` in `section`. An absent list is empty.
absl::Status ForEachEntry(simdjson::dom::object section, std::string_view name, Names allowed,
                          absl::FunctionRef<absl::Status(const TextEntry&)> visit) {
  if (section[name].error()) return absl::OkStatus();
  simdjson::dom::array entries;
  if (section[name].get(entries)) {
    return absl::InvalidArgumentError(absl::StrCat(name, " is not an array"));
  }
  size_t number = 0;
  for (const Element element : entries) {
    const std::string where = absl::StrCat("entry ", ++number, " of ", name);
    const absl::StatusOr<simdjson::dom::object> object = CheckedObject(element, where, allowed);
    if (!object.ok()) return object.status();
    if (const absl::Status status = visit(EntryOf(*object)); !status.ok()) {
      return absl::InvalidArgumentError(absl::StrCat(where, ": ", status.message()));
    }
  }
  return absl::OkStatus();
}

absl::Status AddFilter(const TextEntry& entry, Slurm& slurm) {
  if (entry.asn.empty() && entry.ski.empty()) {
    return absl::InvalidArgumentError("a filter needs asn, SKI or both");
  }
  Slurm::Filter filter;
  if (!entry.asn.empty()) {
    const absl::StatusOr<uint32_t> asn = bgpsec::ParseAsn(entry.asn);
    if (!asn.ok()) return asn.status();
    filter.first = *asn;
    slurm.asns.insert(*asn);
  }
  if (!entry.ski.empty()) {
    const std::optional<std::string> ski = DecodeSki(entry.ski);
    if (!ski) return absl::InvalidArgumentError("the SKI is neither base64 nor hex");
    if (ski->size() != sizeof(crypto::Ski)) {  // The RFC's own example has such filters.
      slurm.assertions.Skip(absl::StrCat("the filter with SKI ", crypto::Quote(entry.ski)),
                            "an SKI has 20 bytes, so it matches no key");
      return absl::OkStatus();
    }
    std::ranges::copy(*ski, filter.second.emplace().begin());
  }
  slurm.filters.insert(filter);
  return absl::OkStatus();
}

absl::Status AddAssertion(const TextEntry& entry, Slurm& slurm) {
  if (entry.asn.empty() || entry.ski.empty() || entry.key.empty()) {
    return absl::InvalidArgumentError("an assertion needs asn, SKI and routerPublicKey");
  }
  const absl::StatusOr<uint32_t> asn = bgpsec::ParseAsn(entry.asn);
  if (!asn.ok()) return asn.status();
  slurm.asns.insert(*asn);
  AddEntry(entry, slurm.assertions);
  return absl::OkStatus();
}

absl::Status Ignore(const TextEntry&) { return absl::OkStatus(); }

// The ASPA lists come with version 2.
absl::Status ReadFilters(Element value, Slurm& slurm) {
  const absl::StatusOr<simdjson::dom::object> section = CheckedObject(
      value, "validationOutputFilters", {"prefixFilters", "bgpsecFilters", "aspaFilters"});
  if (!section.ok()) return section.status();
  absl::Status status =
      ForEachEntry(*section, "prefixFilters", {"prefix", "asn", "comment"}, Ignore);
  status.Update(ForEachEntry(*section, "bgpsecFilters", {"asn", "SKI", "comment"},
                             [&](const TextEntry& entry) { return AddFilter(entry, slurm); }));
  return status;
}

absl::Status ReadAssertions(Element value, Slurm& slurm) {
  const absl::StatusOr<simdjson::dom::object> section = CheckedObject(
      value, "locallyAddedAssertions", {"prefixAssertions", "bgpsecAssertions", "aspaAssertions"});
  if (!section.ok()) return section.status();
  absl::Status status = ForEachEntry(*section, "prefixAssertions",
                                     {"prefix", "asn", "maxPrefixLength", "comment"}, Ignore);
  status.Update(ForEachEntry(*section, "bgpsecAssertions",
                             {"asn", "SKI", "routerPublicKey", "comment"},
                             [&](const TextEntry& entry) { return AddAssertion(entry, slurm); }));
  return status;
}

}  // namespace

void FeedPruner::Append(std::string_view piece) {
  static constexpr auto kMatters = [] {
    std::array<bool, 256> matters{};
    for (const char c : std::string_view("\"\\[]{}")) matters[c] = true;
    return matters;
  }();
  constexpr size_t kLongestName = 64;

  size_t kept_from = 0;
  for (size_t i = 0; i < piece.size(); ++i) {
    const char c = piece[i];
    if (escaped_) {
      escaped_ = false;
    } else if (!kMatters[static_cast<uint8_t>(c)]) {
      if (depth_ != 1) {  // Nearly every byte of a feed passes here.
        while (i + 1 < piece.size() && !kMatters[static_cast<uint8_t>(piece[i + 1])]) ++i;
      } else if (in_string_ && name_.size() < kLongestName) {
        name_ += c;
      }
    } else if (c == '"') {
      in_string_ = !in_string_;
      if (in_string_ && depth_ == 1) name_.clear();
    } else if (in_string_ || c == '\\') {
      escaped_ = c == '\\';
    } else if (c == '[' || c == '{') {
      if (++depth_ == 2 && c == '[' && !NamesKeyArray(name_)) {
        kept_ += piece.substr(kept_from, i + 1 - kept_from);
        dropping_ = true;
      }
    } else if (--depth_ == 1 && dropping_) {
      kept_from = i;
      dropping_ = false;
    }
  }
  if (!dropping_) kept_ += piece.substr(kept_from);
}

absl::Status ParseJsonFeed(FeedPruner& feed, KeyList& list) {
  if (!feed.whole()) {
    return absl::InvalidArgumentError(
        "the JSON is cut short or malformed: its brackets or quotes do not balance");
  }
  simdjson::dom::parser parser;
  const absl::StatusOr<simdjson::dom::object> root = ParseDocument(parser, feed.kept());
  if (!root.ok()) return root.status();

  for (const auto [name, value] : *root) {
    if (name == "slurmVersion") {
      return BadInput("this is a SLURM file; give it with --slurm");
    }
    if (name == "metadata") RETURN_IF_ERROR(ReadMetadata(value, list));
    list.is_feed |= NamesKeyArray(name) || name == "roas" || name == "metadata";
    if (!NamesKeyArray(name)) continue;
    if (absl::Status status = AddFeedKeys(name, value, list); !status.ok()) return status;
  }
  if (list.is_feed) return absl::OkStatus();
  return absl::UnimplementedError(
      "the JSON is no validator's output: it lacks bgpsec_keys, routerKeys, router-keys and roas");
}

absl::StatusOr<Slurm> ParseSlurm(std::string text) {
  simdjson::dom::parser parser;
  const absl::StatusOr<simdjson::dom::object> root = ParseDocument(parser, text);
  if (!root.ok()) return root.status();
  absl::Status status = CheckMembers(
      *root, "the file", {"slurmVersion", "validationOutputFilters", "locallyAddedAssertions"});

  Element value;
  if ((*root)["slurmVersion"].get(value) || (TextOf(value) != "1" && TextOf(value) != "2")) {
    status.Update(absl::InvalidArgumentError("slurmVersion must be 1 or 2"));
  }
  Slurm slurm;
  if (!(*root)["validationOutputFilters"].get(value)) status.Update(ReadFilters(value, slurm));
  if (!(*root)["locallyAddedAssertions"].get(value)) status.Update(ReadAssertions(value, slurm));
  if (!status.ok()) return status;
  return slurm;
}

}  // namespace pathseal::rpki
