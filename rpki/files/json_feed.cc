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

absl::Status AddFeedKeys(std::string_view name, Element value, KeyList& list) {
  if (value.is_null()) return absl::OkStatus();
  simdjson::dom::array entries;
  if (value.get(entries)) {
    return absl::InvalidArgumentError(absl::StrCat(Quote(name), " is not an array"));
  }
  RETURN_IF_ERROR(list.CheckRoom(entries.size()));
  if (list.keys.empty()) list.keys.reserve(entries.size());
  for (const Element element : entries) {
    if (simdjson::dom::object object; element.get(object)) {
      list.Skip(absl::StrCat("the entry ", Quote(TextOf(element))), "it is not an object");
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
      return BadInput("metadata.", name, " is ", Quote(TextOf(value)),
                      ", neither seconds since 1970 nor an RFC 3339 time");
    }
    list.generated = std::min(*time, list.generated.value_or(*time));
  }
  return absl::OkStatus();
}

}  // namespace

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
    if (!NamesKeyArray(name)) continue;
    RETURN_IF_ERROR(AddFeedKeys(name, value, list));
  }
  if (list.is_feed) {
    Element metadata;
    return root["metadata"].get(metadata) ? absl::OkStatus() : ReadMetadata(metadata, list);
  }
  return absl::UnimplementedError(
      "the JSON is no validator's output: it lacks bgpsec_keys, routerKeys, router-keys and roas");
}

}  // namespace pathseal::rpki
