#include "client/cli/api.h"

#include <algorithm>

#include "absl/time/time.h"
#include "base/digits.h"
#include "base/escape.h"
#include "base/status.h"
#include "client/cli/io/input.h"
#include "client/cli/io/key_forms.h"
#include "client/cli/names.h"
#include "crypto/encoding/public_key.h"

namespace pathseal::cli {

absl::StatusOr<v1::SignOptions> ToWire(const SignOptions& options) {
  ASSIGN_OR_RETURN(const auto hash, Parse<v1::Hash>("hash", options.hash));
  ASSIGN_OR_RETURN(const auto encoding, Parse<v1::SignatureEncoding>("encoding", options.encoding));
  ASSIGN_OR_RETURN(const auto nonce, Parse<v1::NonceSource>("nonce", options.nonce));
  v1::SignOptions wire;
  wire.set_hash(hash);
  wire.set_encoding(encoding);
  wire.set_nonce_source(nonce);
  wire.set_low_s(options.low_s);
  wire.set_sm2_id(options.sm2_id.value_or(""));
  wire.set_sm2_id_is_empty(options.sm2_id == "");
  return wire;
}

absl::StatusOr<v1::VerifyOptions> ToWire(const VerifyOptions& options) {
  ASSIGN_OR_RETURN(const auto hash, Parse<v1::Hash>("hash", options.hash));
  ASSIGN_OR_RETURN(const auto encoding, Parse<v1::SignatureEncoding>("encoding", options.encoding));
  v1::VerifyOptions wire;
  wire.set_hash(hash);
  wire.set_encoding(encoding);
  wire.set_require_low_s(options.require_low_s);
  wire.set_sm2_id(options.sm2_id.value_or(""));
  wire.set_sm2_id_is_empty(options.sm2_id == "");
  return wire;
}

absl::StatusOr<crypto::PublicKey> ReadPublicKey(const PublicKeyFile& file) {
  const std::string name = io::NameOfInput(file.path);
  ASSIGN_OR_RETURN(const auto saved, io::ReadSmallFile(file.path));
  ASSIGN_OR_RETURN(const io::KeyData key, At(name, io::DecodeKey(saved, file.curve, file.kid)));
  return At(name, io::ToPublicKey(key, file.curve));
}

absl::StatusOr<v1::Key> GetKey(const client::Client& client, const std::string& name) {
  v1::GetKeyRequest request;
  request.set_name(name);
  absl::StatusOr<v1::Key> key = client.GetKey(request);
  if (key.ok() && VerifyingVersions(*key).empty())
    return absl::UnimplementedError(
        "the server is older than this client, and has no versions of keys; upgrade it");
  return key;
}

std::vector<const v1::KeyVersion*> VerifyingVersions(const v1::Key& key) {
  std::vector<const v1::KeyVersion*> versions;
  for (const v1::KeyVersion& version : key.versions()) {
    if (version.state() == v1::VERSION_STATE_RETIRED) continue;
    versions.insert(version.ski() == key.ski() ? versions.begin() : versions.end(), &version);
  }
  return versions;
}

absl::StatusOr<std::vector<crypto::PublicKey>> VerifyingPoints(const v1::Key& key) {
  std::vector<crypto::PublicKey> points;
  for (const v1::KeyVersion* version : VerifyingVersions(key)) {
    ASSIGN_OR_RETURN(const auto point, crypto::ParseSpki(AsBytes(version->public_key())));
    points.push_back(point);
  }
  return points;
}

std::string IdentityOf(const v1::Key& key) { return key.versions(0).ski(); }

absl::StatusOr<std::string> DigestToVerify(const client::Client& client,
                                           std::span<const crypto::PublicKey> points,
                                           const v1::VerifyOptions& options,
                                           const std::string& signature, Message& message) {
  if (points.empty()) return message.Hash(options.hash());
  const auto digest_for = [&](const crypto::PublicKey& point) -> absl::StatusOr<std::string> {
    ASSIGN_OR_RETURN(const std::string prefix,
                     PrefixOf(point, options.sm2_id(), options.sm2_id_is_empty()));
    return message.Hash(options.hash(), AsBytes(prefix));
  };
  if (points.size() == 1 || points[0].curve().scheme != crypto::Scheme::kSm2)
    return digest_for(points[0]);
  v1::VerifyRequest request;
  *request.mutable_options() = options;
  request.set_signature(signature);
  for (const crypto::PublicKey& point : points) {
    request.mutable_key()->mutable_public_key()->set_data(crypto::EncodeSpki(point));
    ASSIGN_OR_RETURN(*request.mutable_digest(), digest_for(point));
    ASSIGN_OR_RETURN(const v1::VerifyResponse response, client.Verify(request));
    if (response.valid()) break;
  }
  return request.digest();
}

absl::StatusOr<std::string> ParseSki(const std::string& text) {
  if (text.empty()) return text;
  if (std::optional<std::string> ski = DecodeHex(text); ski && !ski->empty())
    return *std::move(ski);
  return BadInput("--ski must be hex, as `key show` prints it");
}

absl::StatusOr<std::string> PinnedSki(const v1::Key& key, const std::string& text) {
  if (text.empty()) return key.ski();
  ASSIGN_OR_RETURN(std::string ski, ParseSki(text));
  for (const v1::KeyVersion* version : VerifyingVersions(key)) {
    if (version->ski() == ski) return ski;
  }
  return BadInput("--ski names no version of ", Quote(key.name()),
                  ", or a retired one; see `pathseal key show`");
}

std::string TimeText(int64_t time) {
  return absl::FormatTime("%FT%TZ", absl::FromUnixSeconds(time), absl::UTCTimeZone());
}

std::optional<crypto::PublicKey> LookUpPublicKey(const client::Client& client,
                                                 const std::string& name) {
  const auto point =
      crypto::ParseSpki(AsBytes(GetKey(client, name).value_or(v1::Key()).public_key()));
  return point.ok() ? std::optional(*point) : std::nullopt;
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
