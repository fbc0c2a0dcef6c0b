// `key ...` and `router-keys`: what the server holds.
#include <arpa/inet.h>
#include <unistd.h>

#include <iostream>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "base/digits.h"
#include "base/escape.h"
#include "base/status.h"
#include "base/wiping.h"
#include "client/cli/api.h"
#include "client/cli/connect.h"
#include "client/cli/io/blob.h"
#include "client/cli/io/encrypted_key.h"
#include "client/cli/io/input.h"
#include "client/cli/io/key_forms.h"
#include "client/cli/io/output.h"
#include "client/cli/names.h"
#include "client/cli/router_key_file.h"
#include "crypto/encoding/key_file.h"
#include "crypto/encoding/pem.h"
#include "crypto/encoding/public_key.h"

namespace pathseal::cli {
namespace {

Outcome PrintKey(const Common& common, const absl::StatusOr<v1::Key>& key) {
  RETURN_IF_ERROR(key.status());
  io::PrintRecord(common.format, {{"name", key->name()},
                                  {"curve", key->curve()},
                                  {"purpose", NameOf(key->purpose())},
                                  {"asn", AsnCell(key->asn())},
                                  {"ski", io::ToHex(key->ski())},
                                  {"public_key", absl::Base64Escape(key->public_key())}});
  return Exit::kOk;
}

// What CreateKeyRequest and ImportKeyRequest share. Only a BGPsec key has an AS.
template <class Request>
absl::StatusOr<Request> NewKeyRequest(const KeyOptions& options) {
  ASSIGN_OR_RETURN(const auto purpose, Parse<v1::KeyPurpose>("purpose", options.purpose));
  if (purpose == v1::KEY_PURPOSE_BGPSEC && options.asn == 0) {
    return BadInput("a BGPsec key needs --as, the AS that it signs for");
  }
  Request request;
  request.set_name(options.name);
  request.set_purpose(options.purpose.empty() && options.asn != 0 ? v1::KEY_PURPOSE_BGPSEC
                                                                  : purpose);
  request.set_asn(options.asn);
  return request;
}

// The key in a file that is to be imported, as DER or PEM.
absl::StatusOr<SecretBytes> ImportableKey(ByteView saved, const KeyOptions& options) {
  ASSIGN_OR_RETURN(io::KeyData data, io::DecodeKey(saved, options.curve, options.kid));
  if (const std::optional<SecretBytes> sealed = io::FindEncryptedPkcs8(data.bytes)) {
    ASSIGN_OR_RETURN(const SecretBytes passphrase, io::ReadPassphrase(options.passphrase_file));
    return io::DecryptPkcs8(*sealed, passphrase);
  }
  if (data.curve.empty()) return std::move(data.bytes);
  ASSIGN_OR_RETURN(const auto point, io::ToPublicKey(data, options.curve));
  if (data.scalar.empty()) {
    const std::string spki = crypto::EncodeSpki(point);
    return SecretBytes(spki.begin(), spki.end());
  }
  ASSIGN_OR_RETURN(const auto key, crypto::PrivateKey::FromBytes(
                                       point.curve(), crypto::BestBackend(), data.scalar));
  if (key.public_key() != point) return BadInput("the key's d does not match its x and y");
  return crypto::EncodePkcs8(key);
}

// Returns the SKI of the key whose deletion the user has confirmed.
absl::StatusOr<std::string> ConfirmDeletion(const client::Client& client,
                                            const KeyOptions& options) {
  if (!options.ski.empty()) {
    if (std::optional<std::string> ski = DecodeHex(options.ski)) return *std::move(ski);
    return BadInput("--ski must be hex, as `key show` prints it");
  }
  ASSIGN_OR_RETURN(const v1::Key key, GetKey(client, options.name));
  if (isatty(STDIN_FILENO) != 1) {
    return BadInput(
        "deleting a key cannot be undone; confirm with --ski and the SKI that "
        "`pathseal key show ",
        key.name(), "` prints");
  }
  io::PrintAside(absl::StrCat("This deletes the key with SKI ", io::ToHex(key.ski()),
                              " for ever. Type its name to go on: "));
  if (std::string answer; !std::getline(std::cin, answer) || answer != key.name()) {
    return absl::CancelledError("nothing was deleted");
  }
  return key.ski();
}

absl::StatusOr<uint32_t> ParseRouterId(const std::string& text) {
  if (in_addr address{}; inet_pton(AF_INET, text.c_str(), &address) == 1) {
    return ntohl(address.s_addr);
  }
  if (uint32_t number = 0; absl::SimpleAtoi(text, &number)) return number;
  return BadInput("--router-id must be a dotted quad or a 32-bit number, not ", Quote(text));
}

// With --json, standard output gets {`field`: `content`} in place of `content`.
Outcome Save(const Common& common, const KeyOptions& options, std::string_view field,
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

}  // namespace

Outcome KeyCreate(const Common& common, const KeyOptions& options) {
  ASSIGN_OR_RETURN(auto request, NewKeyRequest<v1::CreateKeyRequest>(options));
  request.set_curve(options.curve);
  ASSIGN_OR_RETURN(const auto client, Connect(common));
  return PrintKey(common, client.CreateKey(request));
}

Outcome KeyImport(const Common& common, const KeyOptions& options) {
  ASSIGN_OR_RETURN(auto request, NewKeyRequest<v1::ImportKeyRequest>(options));
  const std::string name = io::NameOfInput(options.file);
  ASSIGN_OR_RETURN(const auto saved, io::ReadSmallFile(options.file));
  ASSIGN_OR_RETURN(const SecretBytes key, At(name, ImportableKey(saved, options)));
  ASSIGN_OR_RETURN(const auto client, Connect(common));
  request.set_data(AsString(key));
  const absl::StatusOr<v1::Key> imported = client.ImportKey(request);
  Wipe(request.mutable_data()->data(), request.data().size());
  return PrintKey(common, At("cannot import " + name, imported));
}

Outcome KeyList(const Common& common, const KeyOptions&) {
  ASSIGN_OR_RETURN(const auto client, Connect(common));
  io::RowWriter rows(common.format, {"name", "curve", "purpose", "asn", "ski"});
  bool any = false;
  RETURN_IF_ERROR(client.ForEachKey([&](const v1::Key& key) {
    rows.Write(
        {key.name(), key.curve(), NameOf(key.purpose()), AsnCell(key.asn()), io::ToHex(key.ski())});
    any = true;
    return absl::OkStatus();
  }));
  if (!any) io::Warn("the server has no keys; make one with `pathseal key create NAME`");
  return Exit::kOk;
}

Outcome KeyShow(const Common& common, const KeyOptions& options) {
  ASSIGN_OR_RETURN(const auto client, Connect(common));
  return PrintKey(common, GetKey(client, options.name));
}

Outcome KeyDelete(const Common& common, const KeyOptions& options) {
  ASSIGN_OR_RETURN(const auto client, Connect(common));
  v1::DeleteKeyRequest request;
  request.set_name(options.name);
  ASSIGN_OR_RETURN(*request.mutable_ski(), ConfirmDeletion(client, options));
  RETURN_IF_ERROR(client.DeleteKey(request).status());
  io::PrintRecord(common.format, {{"deleted", options.name}});
  return Exit::kOk;
}

Outcome KeyExport(const Common& common, const KeyOptions& options) {
  ASSIGN_OR_RETURN(const auto client, Connect(common));
  ASSIGN_OR_RETURN(const v1::Key key, GetKey(client, options.name));
  const std::string& der = key.public_key();
  if (options.form == "der") return Save(common, options, "public_key", der);
  if (options.form == "pem") {
    return Save(common, options, "public_key", crypto::EncodePem("PUBLIC KEY", AsBytes(der)));
  }
  if (key.purpose() != v1::KEY_PURPOSE_BGPSEC) {
    return BadInput(key.name(), " is not a BGPsec key, so it has no AS to be listed under");
  }
  ASSIGN_OR_RETURN(const auto point, crypto::ParseSpki(AsBytes(der)));
  // Both forms are JSON already, so --json adds nothing.
  if (options.form == "slurm") return Save({}, options, "", SlurmAssertion(key.asn(), point));
  ValidatorJson json;
  json.Add(key.asn(), point);
  const std::string text = std::move(json).Finish();
  return Save({}, options, "", text);
}

Outcome KeyCsr(const Common& common, const KeyOptions& options) {
  ASSIGN_OR_RETURN(const uint32_t router_id, ParseRouterId(options.router_id));
  ASSIGN_OR_RETURN(const auto client, Connect(common));
  v1::CreateCsrRequest request;
  request.set_name(options.name);
  request.set_router_id(router_id);
  ASSIGN_OR_RETURN(const auto response, client.CreateCsr(request));
  const std::string& der = response.csr();
  return Save(common, options, "csr",
              options.form == "der" ? der : crypto::EncodePem("CERTIFICATE REQUEST", AsBytes(der)));
}

Outcome RouterKeys(const Common& common, const RouterKeysOptions& options) {
  ASSIGN_OR_RETURN(const auto client, Connect(common));
  io::RowWriter rows(common.format, {"asn", "ski", "public_key"});
  bool any = false;
  RETURN_IF_ERROR(client.ForEachRouterKey([&](const v1::RouterKey& key) {
    if (options.asn.value_or(key.asn()) == key.asn()) {
      rows.Write({key.asn(), io::ToHex(key.ski()), absl::Base64Escape(key.public_key())});
      any = true;
    }
    return absl::OkStatus();
  }));
  if (!any) {
    io::Warn(absl::StrCat("the server trusts no router keys",
                          options.asn ? absl::StrCat(" of AS", *options.asn) : ""));
  }
  return Exit::kOk;
}

}  // namespace pathseal::cli
