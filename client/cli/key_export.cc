// `key export` and `key csr`.
#include <arpa/inet.h>

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/escape.h"
#include "base/status.h"
#include "client/cli/api.h"
#include "client/cli/connect.h"
#include "client/cli/io/blob.h"
#include "client/cli/io/jws.h"
#include "client/cli/io/output.h"
#include "client/cli/router_key_file.h"
#include "crypto/encoding/pem.h"
#include "crypto/encoding/public_key.h"

namespace pathseal::cli {
namespace {

absl::StatusOr<uint32_t> ParseRouterId(const std::string& text) {
  if (in_addr address{}; inet_pton(AF_INET, text.c_str(), &address) == 1) {
    return ntohl(address.s_addr);
  }
  if (uint32_t number = 0; absl::SimpleAtoi(text, &number)) return number;
  return BadInput("--router-id must be a dotted quad or a 32-bit number, not ", Quote(text));
}

// With --json, standard output gets {`field`: `content`} in place of `content`.
Outcome SaveExport(const Common& common, const KeyOptions& options, std::string_view field,
                   const std::string& content) {
  ASSIGN_OR_RETURN(auto output, io::Output::Create(options.output, io::Secrecy::kPublic, {}));
  const bool is_binary = options.form == "der";
  if (common.json() && options.output == "-") {
    io::PrintRecord(common.format, {{field, is_binary ? absl::Base64Escape(content) : content}});
    return Exit::kOk;
  }
  if (is_binary && output->is_terminal()) return BadInput("DER is binary; give --output");
  RETURN_IF_ERROR(output->Commit(content));
  return Exit::kOk;
}

// The version of --ski, or else all that verify, the active one first.
absl::StatusOr<std::vector<const v1::KeyVersion*>> ChooseVersions(const v1::Key& key,
                                                                  const KeyOptions& options) {
  ASSIGN_OR_RETURN(const std::string ski, ParseSki(options.ski));
  std::vector<const v1::KeyVersion*> versions = VerifyingVersions(key);
  std::erase_if(versions,
                [&](const v1::KeyVersion* each) { return !ski.empty() && each->ski() != ski; });
  if (versions.empty())
    return BadInput(key.name(), " has no version with that SKI, or has retired it");
  return versions;
}

// RFC 7517. The kid is the SKI, which a signer learns with each signature.
absl::StatusOr<std::string> JwkSetOf(const v1::Key& key,
                                     std::span<const crypto::PublicKey> points) {
  const auto algorithm =
      std::ranges::find(io::kJwsAlgorithms, key.curve(), &io::JwsAlgorithm::curve);
  if (algorithm == std::end(io::kJwsAlgorithms))
    return BadInput("a JWK has no name for ", key.curve(), "; export it as PEM");
  std::vector<io::Cell> keys;
  for (const crypto::PublicKey& point : points) {
    const std::string both = point.ToSec1().substr(1);
    std::vector<io::Cell::Field> fields = {
        {"kty", "EC"},
        {"crv", key.curve()},
        {"kid", io::ToHex(AsString(point.ComputeSki()))},
        {"x", io::ToText("base64url", both.substr(0, both.size() / 2))},
        {"y", io::ToText("base64url", both.substr(both.size() / 2))},
        {"use", key.purpose() == v1::KEY_PURPOSE_ECDH ? "enc" : "sig"}};
    if (key.purpose() != v1::KEY_PURPOSE_ECDH) fields.emplace_back("alg", algorithm->name);
    keys.push_back(io::Cell::Object(fields));
  }
  return io::Cell::Object({{"keys", io::Cell::Array(keys)}}).text() + "\n";
}

// The forms that are JSON, and list several versions.
absl::StatusOr<std::string> ListOf(const v1::Key& key,
                                   std::span<const v1::KeyVersion* const> versions,
                                   std::string_view form) {
  std::vector<crypto::PublicKey> points;
  for (const v1::KeyVersion* version : versions) {
    ASSIGN_OR_RETURN(const auto point, crypto::ParseSpki(AsBytes(version->public_key())));
    points.push_back(point);
  }
  if (form == "jwks") return JwkSetOf(key, points);
  if (key.purpose() != v1::KEY_PURPOSE_BGPSEC) {
    return BadInput(key.name(), " is not a BGPsec key, so it has no AS to be listed under");
  }
  if (form == "slurm") return SlurmAssertions(key.asn(), points);
  ValidatorJson json;
  for (const crypto::PublicKey& point : points) json.Add(key.asn(), point);
  return std::move(json).Finish();
}

}  // namespace

Outcome KeyExport(const Common& common, const KeyOptions& options) {
  ASSIGN_OR_RETURN(const auto client, Connect(common));
  ASSIGN_OR_RETURN(const v1::Key key, GetKey(client, options.name));
  ASSIGN_OR_RETURN(const auto versions, ChooseVersions(key, options));
  const std::string& der = versions[0]->public_key();
  if (options.form == "der") return SaveExport(common, options, "public_key", der);
  if (options.form == "pem") {
    return SaveExport(common, options, "public_key", crypto::EncodePem("PUBLIC KEY", AsBytes(der)));
  }
  if (options.form == "chain") {
    std::string pem;
    for (const std::string& certificate : versions[0]->certificates())
      pem += crypto::EncodePem("CERTIFICATE", AsBytes(certificate));
    if (pem.empty())
      return BadInput("that version of ", key.name(),
                      " has no certificate; `pathseal key certify` stores one");
    return SaveExport(common, options, "chain", pem);
  }
  ASSIGN_OR_RETURN(const std::string list, ListOf(key, versions, options.form));
  return SaveExport({}, options, "", list);  // It is JSON already, so --json adds nothing.
}

Outcome KeyCsr(const Common& common, const KeyOptions& options) {
  v1::CreateCsrRequest request;
  request.set_name(options.name);
  request.set_subject(options.subject);
  for (const std::string& list : options.alternative_names) {
    const std::vector<std::string> names = absl::StrSplit(list, ',');
    for (size_t i = 0; i < names.size(); ++i) {
      if (i > 0 && absl::StartsWithIgnoreCase(names[i - 1], "URI:") &&
          !absl::StrContains(names[i], ':'))
        return BadInput(
            "--alt-name: the comma could be the URI's own; write that as %2C, or start "
            "the next name with its kind, such as DNS:");
      request.add_alternative_names(names[i]);
    }
  }
  ASSIGN_OR_RETURN(*request.mutable_ski(), ParseSki(options.ski));
  if (!options.router_id.empty()) {
    ASSIGN_OR_RETURN(const uint32_t router_id, ParseRouterId(options.router_id));
    request.set_router_id(router_id);
  } else if (options.subject.empty() && options.alternative_names.empty()) {
    return BadInput(
        "give --router-id for a BGPsec key, or --subject or --alt-name for a signing key");
  }
  ASSIGN_OR_RETURN(const auto client, Connect(common));
  ASSIGN_OR_RETURN(const auto response, client.CreateCsr(request));
  const std::string& der = response.csr();
  return SaveExport(
      common, options, "csr",
      options.form == "der" ? der : crypto::EncodePem("CERTIFICATE REQUEST", AsBytes(der)));
}

}  // namespace pathseal::cli
