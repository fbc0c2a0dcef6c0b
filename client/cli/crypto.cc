// `sign`, `verify` and `ecdh`, on one file at a time.
#include <algorithm>
#include <optional>

#include "base/escape.h"
#include "base/status.h"
#include "client/cli/api.h"
#include "client/cli/connect.h"
#include "client/cli/guess.h"
#include "client/cli/io/blob.h"
#include "client/cli/io/input.h"
#include "client/cli/io/output.h"
#include "client/cli/names.h"
#include "crypto/encoding/pem.h"
#include "crypto/encoding/public_key.h"

namespace pathseal::cli {
namespace {

using Points = std::vector<crypto::PublicKey>;

// The VerifyingPoints of a stored key, if the digest depends on them: for the curve's hash, or for
// SM2.
absl::StatusOr<Points> KeyForHashing(const client::Client& client, const MessageOptions& options,
                                     v1::Hash hash) {
  const bool may_be_sm2 = hash == v1::HASH_SM3 && !options.digest;
  if (hash != v1::HASH_UNSPECIFIED && !may_be_sm2) return Points();
  const absl::StatusOr<v1::Key> key = GetKey(client, options.key);
  if (absl::IsPermissionDenied(key.status())) {
    return At(may_be_sm2 ? "use --batch or --digest, since SM2 hashes the key, which cannot be "
                           "looked up"
                         : "give --hash, since the key's curve cannot be looked up",
              key.status());
  }
  RETURN_IF_ERROR(key.status());
  return VerifyingPoints(*key);
}

// Sets the request's digest, and its hash if it has none, as the server would choose it.
absl::Status SetDigest(const MessageOptions& options, const Points& key, auto& request,
                       absl::FunctionRef<absl::StatusOr<std::string>()> hash_message) {
  auto& wire = *request.mutable_options();
  if (!key.empty() && wire.hash() == v1::HASH_UNSPECIFIED) wire.set_hash(DefaultHashOf(key[0]));
  ASSIGN_OR_RETURN(
      *request.mutable_digest(),
      options.digest ? At("--digest", io::DecodeDigest(*options.digest)) : hash_message());
  return absl::OkStatus();
}

// Binary, as OpenSSL writes it, unless a person is looking or asks for another form.
absl::Status Save(io::Output& output, std::string_view form, std::string_view bytes) {
  if (form == "binary" || (form.empty() && !output.is_terminal())) return output.Commit(bytes);
  return output.Commit(io::ToText(form, bytes) + "\n");
}

}  // namespace

Outcome Sign(const Common& common, const SignOptions& options) {
  if (!options.batch.empty()) return SignBatch(common, options);
  if (options.job.resume || options.job.summary || options.job.failures)
    return BadInput("--resume, --summary and --failures are for --batch");
  if (options.key.empty()) return BadInput("--key is required");
  v1::SignRequest request;
  request.set_key_name(options.key);
  v1::SignOptions& wire = *request.mutable_options();
  ASSIGN_OR_RETURN(wire, ToWire(options));
  ASSIGN_OR_RETURN(const auto client, Connect(common));
  ASSIGN_OR_RETURN(Points key, KeyForHashing(client, options, wire.hash()));
  ASSIGN_OR_RETURN(*request.mutable_ski(), ParseSki(options.ski));
  // If no version has that SKI, the server says so.
  const auto pinned = std::ranges::find_if(key, [&](const crypto::PublicKey& version) {
    return request.ski().empty() || request.ski() == AsString(version.ComputeSki());
  });
  if (pinned != key.end()) {
    std::iter_swap(key.begin(), pinned);
    request.set_ski(AsString(key[0].ComputeSki()));  // The digest is made for it.
  }
  RETURN_IF_ERROR(SetDigest(options, key, request, [&]() -> absl::StatusOr<std::string> {
    ASSIGN_OR_RETURN(const std::string prefix,
                     key.empty() ? "" : PrefixOf(key[0], wire.sm2_id(), wire.sm2_id_is_empty()));
    return Message::InFile(options.file).Hash(wire.hash(), AsBytes(prefix));
  }));
  ASSIGN_OR_RETURN(const auto response, client.Sign(request));

  if (!common.json() || options.job.output != "-") {
    ASSIGN_OR_RETURN(auto output,
                     io::Output::Create(options.job.output, io::Secrecy::kPublic, {options.file}));
    RETURN_IF_ERROR(Save(*output, options.form, response.signature()));
  }
  if (common.json()) {
    io::PrintRecord(common.format, {{"signature", io::ToText(options.form, response.signature())},
                                    {"hash", NameOf(wire.hash())},
                                    {"digest", io::ToHex(request.digest())},
                                    {"ski", io::ToHex(response.ski())}});
  }
  return Exit::kOk;
}

Outcome Verify(const Common& common, const VerifyOptions& options) {
  if (options.job.output != "-" && io::IsSameFile(options.job.output, options.public_key.path))
    return BadInput(options.job.output, " is the key too; choose another name for the output");
  if (!options.batch.empty()) return VerifyBatch(common, options);
  if (!options.tokens.empty()) return VerifyTokens(common, options);
  if (!options.detached.empty()) return VerifyDetached(common, options);
  if (options.job.output != "-" || options.job.summary || options.job.failures)
    return BadInput("--output, --summary and --failures are for --batch, --jwt and --detached");
  if (options.signature.empty()) return BadInput("--signature is required");
  if (options.key.empty() && options.public_key.path.empty()) {
    return BadInput("give --key NAME or --public-key FILE");
  }
  v1::VerifyRequest request;
  v1::VerifyOptions& wire = *request.mutable_options();
  ASSIGN_OR_RETURN(wire, ToWire(options));
  ASSIGN_OR_RETURN(const auto saved, io::ReadSmallFile(options.signature));
  ASSIGN_OR_RETURN(*request.mutable_signature(),
                   At(io::NameOfInput(options.signature), io::DecodeSignature(saved)));
  ASSIGN_OR_RETURN(const auto client, Connect(common));

  Points points;
  if (options.key.empty()) {
    ASSIGN_OR_RETURN(const auto given, ReadPublicKey(options.public_key));
    request.mutable_key()->mutable_public_key()->set_data(crypto::EncodeSpki(given));
    points = {given};
  } else {
    ASSIGN_OR_RETURN(points, KeyForHashing(client, options, wire.hash()));
    request.mutable_key()->set_name(options.key);
  }
  Message message = Message::InFile(options.file);
  RETURN_IF_ERROR(SetDigest(options, points, request, [&] {
    return DigestToVerify(client, points, wire, request.signature(), message);
  }));
  ASSIGN_OR_RETURN(const auto response, client.Verify(request));
  std::string detail = response.detail();
  std::optional<crypto::PublicKey> key;
  if (!response.valid()) key = points.empty() ? LookUpPublicKey(client, options.key) : points[0];
  if (key)
    detail += GuessCause(*key, request.signature(), wire, options.digest ? nullptr : &message,
                         request.digest());

  if (common.json()) {
    io::PrintRecord(common.format, {{"valid", response.valid()},
                                    {"verdict", NameOf(response.verdict())},
                                    {"detail", detail},
                                    {"ski", io::ToHex(response.ski())}});
  } else if (response.valid()) {
    io::Print(io::Styled(io::Style::kGood, "valid") + "\n");
    if (!response.ski().empty() && points.size() != 1)
      io::Warn("it was signed by the version " + io::ToHex(response.ski()));
  } else {
    io::Print(
        absl::StrCat(io::Styled(io::Style::kBad, "not valid"), ": ", Printable(detail), "\n"));
  }
  return response.valid() ? Exit::kOk : Exit::kNotValid;
}

Outcome Ecdh(const Common& common, const EcdhOptions& options) {
  if (options.key.empty() && options.ephemeral_output.empty()) {
    return BadInput("give --key NAME, or --ephemeral FILE for a key that is used once");
  }
  ASSIGN_OR_RETURN(const auto peer, ReadPublicKey(options.peer));
  ASSIGN_OR_RETURN(const auto client, Connect(common));
  ASSIGN_OR_RETURN(auto output,
                   io::Output::Create(options.output, io::Secrecy::kSecret, {options.peer.path}));
  v1::EcdhRequest request;
  request.set_key_name(options.key);
  request.mutable_peer()->set_data(crypto::EncodeSpki(peer));
  ASSIGN_OR_RETURN(*request.mutable_ski(), ParseSki(options.ski));
  request.set_cofactor(options.cofactor);
  ASSIGN_OR_RETURN(const auto response, client.Ecdh(request));

  if (options.key.empty()) {
    if (io::IsSameFile(options.ephemeral_output, options.output)) {
      return BadInput("--ephemeral is public and --output is secret; they must differ");
    }
    ASSIGN_OR_RETURN(auto file, io::Output::Create(options.ephemeral_output, io::Secrecy::kPublic,
                                                   {options.peer.path}));
    RETURN_IF_ERROR(
        file->Commit(crypto::EncodePem("PUBLIC KEY", AsBytes(response.ephemeral_public_key()))));
  }
  if (common.json() && options.output == "-") {
    io::PrintRecord(common.format,
                    {{"shared_secret", io::ToText(options.form, response.shared_secret())},
                     {"ski", io::ToHex(response.ski())}});
  } else {
    RETURN_IF_ERROR(Save(*output, options.form, response.shared_secret()));
  }
  return Exit::kOk;
}

}  // namespace pathseal::cli
