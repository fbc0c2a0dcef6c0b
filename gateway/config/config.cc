#include "gateway/config/config.h"

#include <toml++/toml.h>

#include <algorithm>
#include <map>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/address.h"
#include "base/escape.h"
#include "base/files.h"
#include "base/status.h"
#include "base/unicode.h"
#include "bgpsec/asn.h"
#include "client/environment.h"
#include "gateway/bgp/marks.h"
#include "gateway/config/values.h"

namespace pathseal::gateway {
namespace {

constexpr size_t kLargestFile = 4 << 20, kLongestName = 128;

absl::Status AtLine(const toml::source_region& place, const absl::Status& status) {
  return At(absl::StrCat("line ", place.begin.line), status);
}

// Reads the settings of one table, and keeps the first mistake.
class Settings {
 public:
  using TakeText = absl::FunctionRef<absl::Status(const std::string&)>;

  explicit Settings(const toml::table& table) : table_(table) {}

  const toml::node* Find(std::string_view key) {
    known_.push_back(key);
    return table_.get(key);
  }

  // At the line of `key`, or of the table if it lacks that.
  void Check(std::string_view key, const absl::Status& status) {
    const toml::node* node = table_.get(key);
    status_.Update(AtLine((node != nullptr ? *node : table_).source(), At(key, status)));
  }

  void Require(std::initializer_list<std::string_view> keys) {
    for (const std::string_view key : keys) {
      if (!table_.contains(key)) Check(key, BadInput("it is missing"));
    }
  }

  void Text(std::string_view key, TakeText take) {
    if (const toml::node* node = Find(key)) TakeOne(key, *node, take);
  }

  // An array, or a single one.
  void Texts(std::string_view key, TakeText take) {
    if (!table_[key].is_array()) return Text(key, take);
    for (const toml::node& node : *Find(key)->as_array()) TakeOne(key, node, take);
  }

  template <class Value, class Parse>
  void Parsed(std::string_view key, Value& value, const Parse& parse) {
    Text(key, [&](const std::string& text) {
      ASSIGN_OR_RETURN(value, parse(text));
      return absl::OkStatus();
    });
  }

  template <class Value>
  void Number(std::string_view key, Value& value, int64_t most) {
    const toml::node* node = Find(key);
    if (node == nullptr) return;
    const int64_t number = node->value_exact<int64_t>().value_or(0);
    if (number < 1 || number > most) Check(key, BadInput("it must be a number from 1 to ", most));
    value = number;
  }

  void Asn(std::string_view key, uint32_t& asn) {
    table_[key].is_string() ? Parsed(key, asn, bgpsec::ParseAsn) : Number(key, asn, UINT32_MAX);
    if (asn == 0) Check(key, BadInput("AS 0 is reserved"));
  }

  void Flag(std::string_view key, bool& flag) {
    const toml::node* node = Find(key);
    if (node == nullptr) return;
    if (!node->is_boolean()) Check(key, BadInput("it must be true or false"));
    flag = node->value_or(false);
  }

  // A misspelt key comes first, since it explains why another is missing.
  absl::Status Finish() const {
    for (const auto& [key, node] : table_) {
      if (std::ranges::count(known_, key.str()) != 0) continue;
      return AtLine(key.source(), BadInput(Quote(key.str()), " is no setting here; those are ",
                                           absl::StrJoin(known_, ", ")));
    }
    return status_;
  }

 private:
  void TakeOne(std::string_view key, const toml::node& node, TakeText take) {
    const std::string text = node.value_exact<std::string>().value_or("");
    status_.Update(AtLine(
        node.source(),
        At(key, text.empty() ? BadInput("it must be text in quotes, and not empty") : take(text))));
  }

  const toml::table& table_;
  std::vector<std::string_view> known_;
  absl::Status status_;
};

absl::StatusOr<std::string> CheckedName(const std::string& name) {
  if (name.size() <= kLongestName && Printable(name) == name) return name;
  return BadInput("it may have ", kLongestName, " bytes, and no control characters");
}

// What no two sessions may share.
class Claims {
 public:
  void Check(const SessionConfig& session, Settings& settings) {
    const auto claim = [&](std::string_view key, const std::string& what) {
      const auto [owner, is_new] = owners_.try_emplace(what, session.name);
      if (!is_new)
        settings.Check(key, BadInput("the session ", Quote(owner->second), " has the same ", what));
    };
    claim("name", "name " + Quote(session.name));
    claim("name",
          absl::StrCat("CRC-32 of its name, ", MarkOfSession(session.name), "; rename one"));
    for (const auto& [key, endpoint] :
         {std::pair<std::string_view, Endpoint>("neighbour", session.neighbour),
          {"outside", session.outside},
          {"inside", session.inside},
          {"router", session.router}}) {
      const std::string_view use = uses_.try_emplace(endpoint, key).first->second;
      if (use != key) settings.Check(key, BadInput(endpoint.ToString(), " is also given as ", use));
    }
    claim("neighbour", absl::StrCat("connections from ", session.neighbour.host(), " to ",
                                    session.outside.ToString()));
    claim("inside", absl::StrCat("connections from ", session.router.host(), " to ",
                                 session.inside.ToString()));
    claim("inside", absl::StrCat("connections from ", session.inside.host(), " to ",
                                 session.router.ToString()));
  }

 private:
  std::map<std::string, std::string> owners_;
  std::map<Endpoint, std::string_view> uses_;
};

absl::StatusOr<SessionConfig> ReadSession(const toml::table& table, uint32_t local_as,
                                          const std::filesystem::path& folder, Claims& claims) {
  SessionConfig session;
  Settings settings(table);
  settings.Require({"name", "peer_as", "neighbour", "outside", "inside", "router"});
  settings.Parsed("name", session.name, CheckedName);
  settings.Asn("peer_as", session.peer_as);
  settings.Parsed("neighbour", session.neighbour, ParseEndpoint);
  settings.Parsed("outside", session.outside, ParseEndpoint);
  settings.Parsed("inside", session.inside, ParseEndpoint);
  settings.Parsed("router", session.router, ParseEndpoint);
  settings.Parsed("password_file", session.password,
                  [&](const std::string& file) { return ReadPassword(folder / file); });
  settings.Number("multihop", session.hops, UINT8_MAX);
  settings.Flag("ttl_security", session.ttl_security);
  settings.Flag("route_server", session.route_server);
  settings.Flag("bgpsec_only", session.bgpsec_only);
  settings.Number("max_prefixes", session.max_prefixes, INT32_MAX);
  settings.Texts("next_hop", [&](const std::string& text) {
    ASSIGN_OR_RETURN(const std::string address, ParseAddress(text));
    const bool is_first = std::exchange(session.next_hop[Endpoint{address}.afi()], address).empty();
    return is_first ? absl::OkStatus() : BadInput("it may have one address of each family");
  });
  RETURN_IF_ERROR(settings.Finish());

  if (session.peer_as == local_as) {
    settings.Check("peer_as", BadInput("it is local_as, and iBGP does not go through the gateway"));
  }
  if (session.outside.afi() != session.neighbour.afi()) {
    settings.Check("outside", BadInput("it must be of the same family as neighbour"));
  }
  if (session.inside.afi() != session.router.afi()) {
    settings.Check("inside", BadInput("it must be of the same family as router"));
  }
  claims.Check(session, settings);
  RETURN_IF_ERROR(settings.Finish());
  return session;
}

absl::StatusOr<Config> ReadConfig(const toml::table& root, const std::filesystem::path& folder) {
  const auto as_given = [](const std::string& text) { return absl::StatusOr<std::string>(text); };
  const auto as_path = [&](const std::string& text) -> absl::StatusOr<std::string> {
    RETURN_IF_ERROR(ReadSecretFile(folder / text, kLargestFile).status());
    return (folder / text).native();
  };
  Config config;
  ServerConfig& server = config.server;
  Settings settings(root);
  settings.Require({"local_as"});
  settings.Parsed("server", server.address, [&](const std::string& text) {
    return client::FindServer(text.starts_with('.') ? (folder / text).native() : text);
  });
  settings.Parsed("server_ca", server.server_ca, as_path);
  settings.Parsed("tls_cert", server.tls_cert, as_path);
  settings.Parsed("tls_key", server.tls_key, as_path);
  settings.Parsed("server_name", server.server_name, as_given);
  settings.Asn("local_as", config.signing.local_as);
  settings.Parsed("key", config.signing.key, CheckedName);
  settings.Texts("originate", [&](const std::string& text) {
    ASSIGN_OR_RETURN(config.signing.originate.emplace_back(), ParsePrefixRange(text));
    return absl::OkStatus();
  });
  settings.Number("rollover_rate", config.signing.rollover_rate, 1'000'000);
  settings.Text("metrics", [&](const std::string& text) {
    return HostPort::Parse(config.metrics = text).status();
  });
  if (server.tls_cert.empty() != server.tls_key.empty()) {
    settings.Check(server.tls_key.empty() ? "tls_cert" : "tls_key",
                   BadInput("tls_cert and tls_key go together"));
  }
  if (!client::FindTls(server.address,
                       {server.server_ca, server.tls_cert, server.tls_key, server.server_name})
           .ok() &&
      server.server_ca.empty() && !(server.tls_cert + server.server_name).empty()) {
    settings.Check(server.tls_cert.empty() ? "server_name" : "tls_cert",
                   BadInput("TLS needs server_ca"));
  }
  const toml::node* sessions = settings.Find("session");
  if (sessions != nullptr && !sessions->is_array_of_tables()) {
    settings.Check("session", BadInput("each must start with [[session]]"));
  }
  RETURN_IF_ERROR(settings.Finish());
  if (sessions == nullptr) return config;

  Claims claims;
  for (const toml::node& table : *sessions->as_array()) {
    ASSIGN_OR_RETURN(config.sessions.emplace_back(),
                     ReadSession(*table.as_table(), config.signing.local_as, folder, claims));
  }
  return config;
}

}  // namespace

absl::StatusOr<Config> Config::Load(const std::filesystem::path& file) {
  const std::string name = PrintablePath(file);
  ASSIGN_OR_RETURN(const SecretBytes saved, ReadSecretFile(file, kLargestFile));
  ASSIGN_OR_RETURN(const std::string text, At(name, ToUtf8(std::string(AsString(saved)))));
  try {
    return At(name, ReadConfig(toml::parse(text), absolute(file).parent_path()));
  } catch (const toml::parse_error& error) {
    return At(name, AtLine(error.source(), BadInput(Printable(error.description()))));
  }
}

}  // namespace pathseal::gateway
