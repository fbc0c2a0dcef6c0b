#include "server/access/policy.h"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/escape.h"
#include "base/json_object.h"
#include "base/status.h"
#include "base/unicode.h"
#include "keystore/stored_key.h"

namespace pathseal::server {
namespace {

constexpr auto kRightNames = std::to_array<std::string_view>(
    {"", "read", "sign", "path_sign", "ecdh", "create", "import", "delete", "csr", "rotate",
     "activate", "retire", "disable", "enable", "certify", "failures"});

template <class... Parts>
absl::Status BadPolicy(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

absl::Status ReadTexts(simdjson::dom::object grant, std::string_view where, std::string_view name,
                       std::vector<std::string>& out) {
  simdjson::dom::array list;
  if (grant[name].get(list) || list.size() == 0) return BadPolicy(where, " needs a list of ", name);
  for (const simdjson::dom::element element : list) {
    std::string_view text;
    if (element.get(text) || text.empty())
      return BadPolicy(where, " has an entry in ", name, " that is empty or not text");
    out.emplace_back(text);
  }
  return absl::OkStatus();
}

absl::StatusOr<Grant> ReadGrant(simdjson::dom::element element, std::string_view where) {
  ASSIGN_OR_RETURN(const auto object,
                   CheckedObject(element, where, {"identities", "operations", "keys", "comment"}));
  Grant grant;
  std::vector<std::string> operations;
  absl::Status status = ReadTexts(object, where, "identities", grant.identities);
  status.Update(ReadTexts(object, where, "operations", operations));
  const bool is_about_keys = operations != std::vector<std::string>{"failures"};
  if (is_about_keys || !object["keys"].error())
    status.Update(ReadTexts(object, where, "keys", grant.keys));
  RETURN_IF_ERROR(status);

  for (const std::string& identity : grant.identities) {
    if (std::ranges::any_of(identity, [](uint8_t c) { return c <= ' ' || c > '~' || c == '*'; })) {
      return BadPolicy(where, " has the identity ", Quote(identity),
                       "; give a whole DNS or URI name in ASCII, without spaces or *");
    }
  }
  for (const std::string& operation : operations) {
    const auto found = std::ranges::find(kRightNames, operation);
    if (found == kRightNames.end()) {
      return BadPolicy(where, " has the unknown operation ", Quote(operation), "; choose from ",
                       absl::StrJoin(std::span(kRightNames).subspan(1), ", "));
    }
    grant.rights.push_back(static_cast<Right>(found - kRightNames.begin()));
  }
  for (const std::string& pattern : grant.keys) {
    if (!keystore::CheckKeyName(absl::StrReplaceAll(pattern, {{"*", "a"}})).ok()) {
      return BadPolicy(where, " has the pattern ", Quote(pattern), ", which no key name can match");
    }
  }
  return grant;
}

// DNS ignores letter case; a URI, which has a colon, does not.
bool SameIdentity(std::string_view a, std::string_view b) {
  return absl::StrContains(a, ':') ? a == b : absl::EqualsIgnoreCase(a, b);
}

}  // namespace

std::string_view RightName(Right right) { return kRightNames[static_cast<size_t>(right)]; }

bool MatchesPattern(std::string_view pattern, std::string_view name) {
  const size_t first = pattern.find('*'), last = pattern.rfind('*');
  if (first == std::string_view::npos) return pattern == name;
  if (!absl::ConsumePrefix(&name, pattern.substr(0, first)) ||
      !absl::ConsumeSuffix(&name, pattern.substr(last + 1)))
    return false;
  for (const std::string_view part : absl::StrSplit(pattern.substr(first, last - first), '*')) {
    const size_t at = name.find(part);
    if (at == std::string_view::npos) return false;
    name.remove_prefix(at + part.size());
  }
  return true;
}

absl::StatusOr<Policy> Policy::Parse(std::string saved) {
  ASSIGN_OR_RETURN(std::string text, ToUtf8(std::move(saved)));
  simdjson::dom::parser parser;
  ASSIGN_OR_RETURN(const auto root, ParseDocument(parser, text));
  RETURN_IF_ERROR(CheckMembers(root, "the policy", {"grants", "comment"}));
  simdjson::dom::array grants;
  if (root["grants"].get(grants)) return BadPolicy("the policy needs a list of grants");
  Policy policy;
  for (const simdjson::dom::element element : grants) {
    ASSIGN_OR_RETURN(Grant grant,
                     ReadGrant(element, absl::StrCat("grant ", policy.grants_.size() + 1)));
    policy.grants_.push_back(std::move(grant));
  }
  return policy;
}

bool Policy::Allows(std::span<const std::string> identities, Right right,
                    std::optional<std::string_view> key) const {
  const auto matches = [&](const std::string& pattern) { return MatchesPattern(pattern, *key); };
  return std::ranges::any_of(grants_, [&](const Grant& grant) {
    const auto gives_it = [&](Right granted) {
      return granted == right || (right == Right::kRead && granted != Right::kFailures);
    };
    return std::ranges::any_of(grant.rights, gives_it) &&
           std::ranges::find_first_of(grant.identities, identities, SameIdentity) !=
               grant.identities.end() &&
           (!key || std::ranges::any_of(grant.keys, matches));
  });
}

}  // namespace pathseal::server
