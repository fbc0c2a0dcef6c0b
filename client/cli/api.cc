#include "client/cli/api.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "client/address.h"
#include "client/environment.h"
#include "client/io/blob.h"
#include "client/io/escape.h"
#include "client/io/input.h"
#include "crypto/encoding/public_key.h"
#include "crypto/encoding/text.h"
#include "keystore/tls/tls_files.h"

namespace pathseal::cli {

absl::StatusOr<std::string> ServerAddress(const Common& common) {
  if (common.server.empty() && !common.state_dir.empty())
    return client::SocketAddress(common.state_dir);
  return client::FindServer(common.server);
}

// Unlike the library, it checks the files, and takes them as DER and in UTF-16 too.
static absl::StatusOr<std::optional<client::TlsOptions>> ReadTls(const Common& common,
                                                                 std::string_view address) {
  ASSIGN_OR_RETURN(const auto tls, client::FindTls(address, {common.server_ca, common.tls_cert,
                                                             common.tls_key, common.server_name}));
  if (!tls) return std::nullopt;
  ASSIGN_OR_RETURN(const auto files,
                   keystore::TlsFiles::Load({tls->certificate, tls->key, tls->server_ca}));
  return client::TlsOptions{
      files.authorities, files.certificate,
      files.key.empty() ? "" : reinterpret_cast<const char*>(files.key.data()), tls->server_name};
}

absl::StatusOr<client::Client> Connect(const Common& common) {
  ASSIGN_OR_RETURN(const std::string address, ServerAddress(common));
  ASSIGN_OR_RETURN(const auto tls, ReadTls(common, address));
  client::Client client(address, {.tls = tls});
  const absl::Status status = client.GetServerInfo().status();
  if (status.ok()) return client;
  if (!absl::IsUnavailable(status)) return At(address, status);
  if (absl::StrContains(status.message(), "Permission denied")) {
    return absl::PermissionDeniedError(absl::StrCat(
        "permission denied at ", address,
        "; run as the user who runs pathseald, or join the group of its --client-socket"));
  }
  if (!address.starts_with("unix:") && !absl::StrContains(status.message(), "Connection refused")) {
    return absl::UnavailableError(absl::StrCat(
        "cannot talk to ", address, ": ", io::Printable(status.message()),
        tls ? "; check that it uses TLS, and that each side trusts the other's certificate"
            : "; if it uses TLS, give --server-ca"));
  }
  if (!address.starts_with("unix:") &&
      (absl::StrContains(address, ',') || address.starts_with("dns:"))) {
    return absl::UnavailableError(absl::StrCat("no replica answers at ", address));
  }
  std::string flag;
  if (!address.starts_with("unix:")) {
    flag = " --listen " + address;
  } else if (!common.state_dir.empty()) {
    flag = " --state-dir " + common.state_dir;
  }
  return absl::UnavailableError(absl::StrCat("no server answers at ", address,
                                             "; start one with `pathseald", flag,
                                             "`, or in a checkout with `./run serve", flag, "`"));
}

std::vector<std::string> EnumNames(const google::protobuf::EnumDescriptor& type) {
  const size_t prefix = type.value(0)->name().rfind('_') + 1;  // Of PREFIX_UNSPECIFIED.
  std::vector<std::string> names = {""};
  while (const auto* value = type.FindValueByNumber(names.size())) {
    names.push_back(absl::AsciiStrToLower(value->name().substr(prefix)));
  }
  return names;
}

absl::StatusOr<int> FindName(const std::vector<std::string>& names, std::string_view what,
                             std::string_view name) {
  if (name.empty()) return 0;
  std::string wanted = absl::AsciiStrToLower(name);
  std::erase_if(wanted, [](char c) { return c == '-' || c == '_' || c == ' '; });
  const auto found = std::find(names.begin() + 1, names.end(), wanted);
  if (found != names.end()) return found - names.begin();
  return BadInput("unknown ", what, " ", crypto::Quote(name), "; choose from ",
                  absl::StrJoin(names.begin() + 1, names.end(), ", "));
}

absl::StatusOr<v1::SignOptions> ToWire(const SignOptions& options) {
  ASSIGN_OR_RETURN(const auto hash, Parse<v1::Hash>("hash", options.hash));
  ASSIGN_OR_RETURN(const auto encoding, Parse<v1::SignatureEncoding>("encoding", options.encoding));
  ASSIGN_OR_RETURN(const auto nonce, Parse<v1::NonceSource>("nonce", options.nonce));
  v1::SignOptions wire;
  wire.set_hash(hash);
  wire.set_encoding(encoding);
  wire.set_nonce_source(nonce);
  wire.set_low_s(options.low_s);
  wire.set_sm2_id(options.sm2_id);
  return wire;
}

absl::StatusOr<v1::VerifyOptions> ToWire(const VerifyOptions& options) {
  ASSIGN_OR_RETURN(const auto hash, Parse<v1::Hash>("hash", options.hash));
  ASSIGN_OR_RETURN(const auto encoding, Parse<v1::SignatureEncoding>("encoding", options.encoding));
  v1::VerifyOptions wire;
  wire.set_hash(hash);
  wire.set_encoding(encoding);
  wire.set_require_low_s(options.require_low_s);
  wire.set_sm2_id(options.sm2_id);
  return wire;
}

absl::StatusOr<crypto::PublicKey> ReadPublicKey(const PublicKeyFile& file) {
  const std::string name = io::NameOfInput(file.path);
  ASSIGN_OR_RETURN(const auto saved, io::ReadSmallFile(file.path));
  ASSIGN_OR_RETURN(const io::KeyData key, At(name, io::DecodeKey(saved)));
  return At(name, crypto::ParsePublicKey(key.bytes, key.curve.empty() ? file.curve : key.curve));
}

absl::StatusOr<v1::Key> GetKey(const client::Client& client, const std::string& name) {
  v1::GetKeyRequest request;
  request.set_name(name);
  return client.GetKey(request);
}

absl::Status CheckCount(size_t results, size_t items) {
  if (results == items) return absl::OkStatus();
  return absl::InternalError(
      absl::StrCat("the server gave ", results, " results for ", items, " items"));
}

std::string_view ErrorOf(const google::protobuf::RepeatedPtrField<v1::ItemError>& errors,
                         size_t index) {
  const auto error = std::ranges::find(errors, index, &v1::ItemError::index);
  if (error == errors.end()) return "the server gave no cause";
  return error->message();
}

}  // namespace pathseal::cli
