#include "rpki/files/json_feed.h"

#include <algorithm>
#include <optional>

#include "absl/strings/str_cat.h"
#include "base/escape.h"
#include "base/json_object.h"
#include "base/status.h"
#include "rpki/files/json_entry.h"

namespace pathseal::rpki {
namespace {

using Element = simdjson::dom::element;

// rpki-prover has one entry for all ASes of a certificate, and an object around its key.
absl::Status AddProverEntry(Element element, KeyList& list) {
  simdjson::dom::object object;
  simdjson::dom::array asns;
  if (element.get(object) || object["asns"].get(asns) || object["ski"].error())
    return absl::UnimplementedError("the JSON is an array, but not of rpki-prover's router keys");
  TextEntry entry = EntryOf(object);
  if (Element key; !object["subjectPublicKeyInfo"]["unSPKI"].get(key)) entry.key = TextOf(key);
  for (const Element asn : asns) {
    entry.asn = TextOf(asn);
    AddEntry(entry, list);
    RETURN_IF_ERROR(list.CheckRoom(0));
  }
  return absl::OkStatus();
}

absl::Status AddFeedKeys(const FeedPruner& feed, simdjson::dom::array entries, size_t count,
                         KeyList& list) {
  for (const Element element : entries) {
    if (count-- == 0) break;
    if (simdjson::dom::object object; feed.is_bare_array()) {
      RETURN_IF_ERROR(AddProverEntry(element, list));
    } else if (element.get(object)) {
      list.Skip(absl::StrCat("the entry ", Quote(TextOf(element))), "it is not an object");
    } else {
      AddEntry(EntryOf(object), list);
    }
  }
  return list.CheckRoom(0);
}

// rpki-client states a buildtime, and Routinator the other two. The earliest counts.
absl::Status ReadMetadata(Element metadata, KeyList& list) {
  for (const std::string_view name : {"buildtime", "generated", "generatedTime"}) {
    Element value;
    if (metadata[name].get(value) || TextOf(value).empty()) continue;
    const std::optional<absl::Time> time = ParseTime(TextOf(value));
    if (!time) {
      return BadInput("metadata.", name, " is ", Quote(TextOf(value)),
                      ", neither seconds since 1970 nor an RFC 3339 time");
    }
    list.generated = std::min(*time, list.generated.value_or(*time));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status TakeWholeEntries(FeedPruner& feed, KeyList& list) {
  const std::string taken = feed.TakeEntries();
  if (taken.empty()) return absl::OkStatus();
  std::string text = absl::StrCat(R"({"keys":)", taken, "}");
  simdjson::dom::parser parser;
  ASSIGN_OR_RETURN(const simdjson::dom::object root, ParseDocument(parser, text));
  simdjson::dom::array entries;
  if (root["keys"].get(entries)) return BadInput("the JSON is malformed");
  return AddFeedKeys(feed, entries, entries.size() - 1, list);
}

absl::Status ParseJsonFeed(FeedPruner& feed, KeyList& list) {
  if (!feed.whole()) {
    return absl::InvalidArgumentError(
        "the JSON is cut short or malformed: its brackets or quotes do not balance");
  }
  simdjson::dom::parser parser;
  ASSIGN_OR_RETURN(const simdjson::dom::object root, ParseDocument(parser, feed.kept()));

  for (const auto [name, value] : root) {
    if (name == "slurmVersion") {
      return BadInput("this is a SLURM file; give it with --slurm");
    }
    list.is_feed |=
        NamesKeyArray(name) || (name == "roas" && (value.is_array() || value.is_null()));
    if (!NamesKeyArray(name) || value.is_null()) continue;
    simdjson::dom::array entries;
    if (value.get(entries)) return BadInput(Quote(name), " is not an array");
    RETURN_IF_ERROR(AddFeedKeys(feed, entries, entries.size(), list));
  }
  if (list.is_feed) {
    Element metadata;
    return root["metadata"].get(metadata) ? absl::OkStatus() : ReadMetadata(metadata, list);
  }
  return absl::UnimplementedError(
      "the JSON is no validator's output: it lacks bgpsec_keys, routerKeys, router-keys and roas");
}

}  // namespace pathseal::rpki
