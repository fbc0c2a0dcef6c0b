#include "rpki/files/slurm.h"

#include <algorithm>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/digits.h"
#include "base/json_object.h"
#include "base/status.h"
#include "bgpsec/asn.h"
#include "rpki/files/json_entry.h"

namespace pathseal::rpki {
namespace {

using Element = simdjson::dom::element;

// Calls `visit` on each entry of the list `name` in `section`. An absent list is empty.
absl::Status ForEachEntry(simdjson::dom::object section, std::string_view name, Names allowed,
                          absl::FunctionRef<absl::Status(simdjson::dom::object)> visit) {
  if (section[name].error()) return absl::OkStatus();
  simdjson::dom::array entries;
  if (section[name].get(entries)) {
    return absl::InvalidArgumentError(absl::StrCat(name, " is not an array"));
  }
  size_t number = 0;
  for (const Element element : entries) {
    const std::string where = absl::StrCat("entry ", ++number, " of ", name);
    ASSIGN_OR_RETURN(const simdjson::dom::object object, CheckedObject(element, where, allowed));
    if (const absl::Status status = visit(object); !status.ok()) {
      return absl::InvalidArgumentError(absl::StrCat(where, ": ", status.message()));
    }
  }
  return absl::OkStatus();
}

// A member that is null or empty must not pass for an absent one: that would widen a filter.
absl::StatusOr<TextEntry> FilledEntryOf(simdjson::dom::object object) {
  for (const auto [name, value] : object) {
    if (FieldNamed(name) != nullptr && absl::StripAsciiWhitespace(TextOf(value)).empty()) {
      return BadInput(name, " is empty or null");
    }
  }
  return EntryOf(object);
}

absl::Status AddFilter(simdjson::dom::object object, Slurm& slurm) {
  ASSIGN_OR_RETURN(const TextEntry entry, FilledEntryOf(object));
  if (entry.asn.empty() && entry.ski.empty()) return BadInput("a filter needs asn, SKI or both");
  Slurm::Filter filter;
  if (!entry.asn.empty()) {
    ASSIGN_OR_RETURN(filter.first, bgpsec::ParseAsn(entry.asn));
    slurm.asns.insert(*filter.first);
  }
  if (!entry.ski.empty()) {
    ASSIGN_OR_RETURN(const std::string ski, At("the SKI", DecodeHexOrBase64(entry.ski)));
    if (ski.size() != sizeof(crypto::Ski)) {
      return BadInput("the SKI has ", ski.size(), " bytes, not ", sizeof(crypto::Ski));
    }
    std::ranges::copy(ski, filter.second.emplace().begin());
  }
  slurm.filters.insert(filter);
  return absl::OkStatus();
}

// A file applies whole or not at all (RFC 8416, section 4.1), so nothing is skipped.
absl::Status AddAssertion(simdjson::dom::object object, std::vector<RouterKey>& keys) {
  ASSIGN_OR_RETURN(const TextEntry entry, FilledEntryOf(object));
  ASSIGN_OR_RETURN(const ListedKey listed, KeyOf(entry));
  keys.push_back(listed.key);
  return absl::OkStatus();
}

absl::Status Ignore(simdjson::dom::object) { return absl::OkStatus(); }

// The ASPA lists come with version 2.
absl::Status ReadFilters(Element value, Slurm& slurm) {
  ASSIGN_OR_RETURN(const simdjson::dom::object section,
                   CheckedObject(value, "validationOutputFilters",
                                 {"prefixFilters", "bgpsecFilters", "aspaFilters"}));
  absl::Status status =
      ForEachEntry(section, "prefixFilters", {"prefix", "asn", "comment"}, Ignore);
  status.Update(ForEachEntry(section, "bgpsecFilters", {"asn", "SKI", "comment"},
                             [&](auto entry) { return AddFilter(entry, slurm); }));
  return status;
}

absl::Status ReadAssertions(Element value, Slurm& slurm) {
  ASSIGN_OR_RETURN(const simdjson::dom::object section,
                   CheckedObject(value, "locallyAddedAssertions",
                                 {"prefixAssertions", "bgpsecAssertions", "aspaAssertions"}));
  absl::Status status = ForEachEntry(section, "prefixAssertions",
                                     {"prefix", "asn", "maxPrefixLength", "comment"}, Ignore);
  std::vector<RouterKey> keys;
  status.Update(ForEachEntry(section, "bgpsecAssertions",
                             {"asn", "SKI", "routerPublicKey", "comment"},
                             [&](auto entry) { return AddAssertion(entry, keys); }));
  for (const RouterKey& key : keys) slurm.asns.insert(key.asn);
  slurm.assertions = KeySet(std::move(keys));
  return status;
}

}  // namespace

absl::StatusOr<Slurm> ParseSlurm(std::string text) {
  simdjson::dom::parser parser;
  ASSIGN_OR_RETURN(const simdjson::dom::object root, ParseDocument(parser, text));
  absl::Status status = CheckMembers(
      root, "the file", {"slurmVersion", "validationOutputFilters", "locallyAddedAssertions"});

  Element value;
  if (root["slurmVersion"].get(value) || (TextOf(value) != "1" && TextOf(value) != "2")) {
    status.Update(absl::InvalidArgumentError("slurmVersion must be 1 or 2"));
  }
  Slurm slurm;
  if (!root["validationOutputFilters"].get(value)) status.Update(ReadFilters(value, slurm));
  if (!root["locallyAddedAssertions"].get(value)) status.Update(ReadAssertions(value, slurm));
  RETURN_IF_ERROR(status);
  return slurm;
}

}  // namespace pathseal::rpki
