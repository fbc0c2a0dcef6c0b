#include "client/cli/api.h"

#include <algorithm>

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
  return client.GetKey(request);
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
