#include "rpki/files/slurm.h"

#include <algorithm>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "base/digits.h"
#include "base/escape.h"
#include "base/json_object.h"
#include "base/status.h"
#include "bgpsec/asn.h"
#include "rpki/files/json_entry.h"

namespace pathseal::rpki {
namespace {

using Element = simdjson::dom::element;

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
    ASSIGN_OR_RETURN(const simdjson::dom::object object, CheckedObject(element, where, allowed));
    if (const absl::Status status = visit(EntryOf(object)); !status.ok()) {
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
    ASSIGN_OR_RETURN(const uint32_t asn, bgpsec::ParseAsn(entry.asn));
    filter.first = asn;
    slurm.asns.insert(asn);
  }
  if (!entry.ski.empty()) {
    const absl::StatusOr<std::string> ski = DecodeHexOrBase64(entry.ski);
    if (!ski.ok()) return absl::InvalidArgumentError("the SKI is neither base64 nor hex");
    if (ski->size() != sizeof(crypto::Ski)) {  // The RFC's own example has such filters.
      slurm.assertions.Skip(absl::StrCat("the filter with SKI ", Quote(entry.ski)),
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
  ASSIGN_OR_RETURN(const uint32_t asn, bgpsec::ParseAsn(entry.asn));
  slurm.asns.insert(asn);
  AddEntry(entry, slurm.assertions);
  return absl::OkStatus();
}

absl::Status Ignore(const TextEntry&) { return absl::OkStatus(); }

// The ASPA lists come with version 2.
absl::Status ReadFilters(Element value, Slurm& slurm) {
  ASSIGN_OR_RETURN(const simdjson::dom::object section,
                   CheckedObject(value, "validationOutputFilters",
                                 {"prefixFilters", "bgpsecFilters", "aspaFilters"}));
  absl::Status status =
      ForEachEntry(section, "prefixFilters", {"prefix", "asn", "comment"}, Ignore);
  status.Update(ForEachEntry(section, "bgpsecFilters", {"asn", "SKI", "comment"},
                             [&](const TextEntry& entry) { return AddFilter(entry, slurm); }));
  return status;
}

absl::Status ReadAssertions(Element value, Slurm& slurm) {
  ASSIGN_OR_RETURN(const simdjson::dom::object section,
                   CheckedObject(value, "locallyAddedAssertions",
                                 {"prefixAssertions", "bgpsecAssertions", "aspaAssertions"}));
  absl::Status status = ForEachEntry(section, "prefixAssertions",
                                     {"prefix", "asn", "maxPrefixLength", "comment"}, Ignore);
  status.Update(ForEachEntry(section, "bgpsecAssertions",
                             {"asn", "SKI", "routerPublicKey", "comment"},
                             [&](const TextEntry& entry) { return AddAssertion(entry, slurm); }));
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
