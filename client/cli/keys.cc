// `key ...` and `router-keys`: what the server holds. key_export.cc has those that write files.
#include <unistd.h>

#include <iostream>

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "base/wiping.h"
#include "client/cli/api.h"
#include "client/cli/connect.h"
#include "client/cli/io/blob.h"
#include "client/cli/io/encrypted_key.h"
#include "client/cli/io/input.h"
#include "client/cli/io/key_forms.h"
#include "client/cli/names.h"
#include "crypto/encoding/key_file.h"
#include "crypto/encoding/public_key.h"
#include "crypto/encoding/x509.h"

namespace pathseal::cli {
namespace {

std::vector<io::Cell::Field> FieldsOf(const v1::KeyVersion& version) {
  const auto date = [](int64_t time) { return time == 0 ? "" : TimeText(time); };
  return {
      {"ski", io::ToHex(version.ski())},
      {"state", NameOf(version.state())},
      {"created", date(version.create_time())},
      {"activated", date(version.activate_time())},
      {"retired", date(version.retire_time())},
      {"certificates", version.certificates().empty() ? io::Cell() : version.certificates_size()},
      {"rpki", NameOf(version.rpki())},
      {"ready", date(version.ready_time())}};
}

// Without the columns that no version fills.
void PrintVersions(const v1::Key& key) {
  std::vector<std::vector<io::Cell::Field>> versions;
  for (const v1::KeyVersion& version : key.versions()) versions.push_back(FieldsOf(version));
  std::vector<std::string> columns;
  std::vector<std::vector<io::Cell>> cells(versions.size());
  for (size_t column = 0; !versions.empty() && column < versions[0].size(); ++column) {
    if (std::ranges::all_of(versions,
                            [&](const auto& each) { return each[column].second.text().empty(); }))
      continue;
    columns.emplace_back(versions[0][column].first);
    for (size_t i = 0; i < versions.size(); ++i) cells[i].push_back(versions[i][column].second);
  }
  io::Print("\n");
  io::RowWriter rows(io::Format::kTable, columns);
  for (const std::vector<io::Cell>& row : cells) rows.Write(row);
}

Outcome PrintKey(const Common& common, const absl::StatusOr<v1::Key>& key) {
  RETURN_IF_ERROR(key.status());
  std::vector<io::Cell::Field> fields = {{"name", key->name()},
                                         {"curve", key->curve()},
                                         {"purpose", NameOf(key->purpose())},
                                         {"asn", AsnCell(key->asn())},
                                         {"ski", io::ToHex(key->ski())},
                                         {"public_key", absl::Base64Escape(key->public_key())}};
  if (common.json() || key->disabled()) fields.emplace_back("disabled", key->disabled());
  if (common.json()) {
    std::vector<io::Cell> versions;
    for (const v1::KeyVersion& version : key->versions())
      versions.push_back(io::Cell::Object(FieldsOf(version)));
    fields.emplace_back("versions", io::Cell::Array(versions));
  }
  io::PrintRecord(common.format, fields);
  if (!common.json()) PrintVersions(*key);
  return Exit::kOk;
}

template <class Request>
using KeyCall = absl::StatusOr<v1::Key> (client::Client::*)(const Request&) const;

template <class Request>
Outcome ChangeKey(const Common& common, const KeyOptions& options, KeyCall<Request> call,
                  Request request) {
  ASSIGN_OR_RETURN(const auto client, Connect(common));
  request.set_name(options.name);
  return PrintKey(common, (client.*call)(request));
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

// Makes the call with the key in `options.file` as the request's data.
template <class Request>
absl::StatusOr<v1::Key> SendKeyFile(const Common& common, KeyCall<Request> call, Request request,
                                    const KeyOptions& options) {
  const std::string name = io::NameOfInput(options.file);
  ASSIGN_OR_RETURN(const auto saved, io::ReadSmallFile(options.file));
  ASSIGN_OR_RETURN(const SecretBytes key, At(name, ImportableKey(saved, options)));
  ASSIGN_OR_RETURN(const auto client, Connect(common));
  request.set_data(AsString(key));
  const absl::StatusOr<v1::Key> imported = (client.*call)(request);
  Wipe(request.mutable_data()->data(), request.data().size());
  return At("cannot import " + name, imported);
}

// Returns the SKIs of the versions whose deletion the user has confirmed; at least one.
absl::StatusOr<std::vector<std::string>> ConfirmDeletion(const client::Client& client,
                                                         const KeyOptions& options) {
  std::vector<std::string> skis;
  for (const std::string& text : options.skis) {
    ASSIGN_OR_RETURN(skis.emplace_back(), ParseSki(text));
  }
  if (!skis.empty()) return skis;
  ASSIGN_OR_RETURN(const v1::Key key, GetKey(client, options.name));
  if (isatty(STDIN_FILENO) != 1) {
    return BadInput(
        "deleting a key cannot be undone; confirm with --ski and each SKI that `pathseal key show ",
        key.name(), "` prints");
  }
  for (const v1::KeyVersion* version : VerifyingVersions(key)) skis.push_back(version->ski());
  io::PrintAside(absl::StrCat(
      "This deletes the key with SKI ", io::ToHex(key.ski()),
      skis.size() > 1 ? " and its " + io::Counted(skis.size() - 1, "other version") : "",
      " for ever. Type its name to go on: "));
  if (std::string answer; !std::getline(std::cin, answer) || answer != key.name()) {
    return absl::CancelledError("nothing was deleted");
  }
  return skis;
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
  return PrintKey(common, SendKeyFile(common, &client::Client::ImportKey, request, options));
}

Outcome KeyList(const Common& common, const KeyOptions&) {
  ASSIGN_OR_RETURN(const auto client, Connect(common));
  io::RowWriter rows(common.format,
                     {"name", "curve", "purpose", "asn", "ski", "versions", "disabled"});
  bool any = false;
  RETURN_IF_ERROR(client.ForEachKey([&](const v1::Key& key) {
    rows.Write({key.name(), key.curve(), NameOf(key.purpose()), AsnCell(key.asn()),
                io::ToHex(key.ski()), VerifyingVersions(key).size(), key.disabled()});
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
  ASSIGN_OR_RETURN(const std::vector<std::string> skis, ConfirmDeletion(client, options));
  request.set_ski(skis.at(0));
  request.mutable_other_skis()->Assign(skis.begin() + 1, skis.end());
  RETURN_IF_ERROR(client.DeleteKey(request).status());
  io::PrintRecord(common.format, {{"deleted", options.name}});
  return Exit::kOk;
}

Outcome KeyRotate(const Common& common, const KeyOptions& options) {
  v1::RotateKeyRequest request;
  request.set_name(options.name);
  request.set_stage(options.stage);
  if (options.file.empty()) return ChangeKey(common, options, &client::Client::RotateKey, request);
  return PrintKey(common, SendKeyFile(common, &client::Client::RotateKey, request, options));
}

Outcome KeyActivate(const Common& common, const KeyOptions& options) {
  v1::ActivateKeyRequest request;
  ASSIGN_OR_RETURN(*request.mutable_ski(), ParseSki(options.ski));
  request.set_force(options.force);
  return ChangeKey(common, options, &client::Client::ActivateKey, request);
}

Outcome KeyRetire(const Common& common, const KeyOptions& options) {
  v1::RetireKeyRequest request;
  ASSIGN_OR_RETURN(*request.mutable_ski(), ParseSki(options.ski));
  return ChangeKey(common, options, &client::Client::RetireKey, request);
}

Outcome KeyDisable(const Common& common, const KeyOptions& options) {
  return ChangeKey(common, options, &client::Client::DisableKey, v1::DisableKeyRequest());
}

Outcome KeyEnable(const Common& common, const KeyOptions& options) {
  return ChangeKey(common, options, &client::Client::EnableKey, v1::EnableKeyRequest());
}

Outcome KeyCertify(const Common& common, const KeyOptions& options) {
  ASSIGN_OR_RETURN(const auto saved, io::ReadSmallFile(options.file));
  // Read here first, so that a private key in the file goes nowhere.
  ASSIGN_OR_RETURN(const crypto::Chain chain,
                   At(io::NameOfInput(options.file), crypto::ReadChain(saved)));
  v1::SetCertificatesRequest request;
  request.set_chain(absl::StrJoin(chain.certificates, ""));
  return ChangeKey(common, options, &client::Client::SetCertificates, request);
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
