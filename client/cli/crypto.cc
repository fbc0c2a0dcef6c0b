// `sign`, `verify` and `ecdh`, on one file at a time.
#include <openssl/evp.h>

#include <memory>

#include "client/cli/api.h"
#include "client/io/blob.h"
#include "client/io/escape.h"
#include "client/io/input.h"
#include "client/io/output.h"
#include "crypto/curves/registry.h"
#include "crypto/encoding/pem.h"
#include "crypto/encoding/public_key.h"
#include "crypto/scheme/hash.h"

namespace pathseal::cli {
namespace {

// Hashing here lets a file have any size, and keeps its content from the server.
absl::StatusOr<std::string> HashFile(const std::string& path, v1::Hash hash) {
  ASSIGN_OR_RETURN(io::Input input, io::Input::Open(path));
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(),
                                                                        EVP_MD_CTX_free);
  bool ok = EVP_DigestInit(context.get(), EVP_get_digestbyname(NameOf(hash).c_str())) == 1;
  io::Progress progress("Hashing", "byte");
  for (uint64_t total = 0; ok;) {
    ASSIGN_OR_RETURN(const std::string_view piece, io::At(input.name(), input.Peek(64 << 10)));
    if (piece.empty()) break;
    ok = EVP_DigestUpdate(context.get(), piece.data(), piece.size()) == 1;
    input.Skip(piece.size());
    progress.Update(total += piece.size(), input.fraction());
  }
  uint8_t digest[EVP_MAX_MD_SIZE];
  unsigned size = 0;
  if (!ok || EVP_DigestFinal(context.get(), digest, &size) != 1) {
    return absl::InternalError("OpenSSL cannot compute " + NameOf(hash));
  }
  return std::string(AsString({digest, size}));
}

absl::StatusOr<std::string> DigestOf(const auto& options, v1::Hash hash) {
  if (options.digest) return io::At("--digest", io::FromHexOrBase64(*options.digest));
  return HashFile(options.file, hash);
}

// The hash that the server would choose for that curve.
absl::StatusOr<v1::Hash> DefaultHash(std::string_view curve_name) {
  ASSIGN_OR_RETURN(const crypto::Curve* curve, crypto::FindCurve(curve_name));
  return Parse<v1::Hash>("hash", crypto::HashName(crypto::DefaultHash(*curve)));
}

absl::StatusOr<v1::Hash> DefaultHash(const client::Client& client, const std::string& key_name) {
  const absl::StatusOr<v1::Key> key = GetKey(client, key_name);
  if (absl::IsPermissionDenied(key.status())) {
    return io::At("give --hash, since the key's curve cannot be looked up", key.status());
  }
  RETURN_IF_ERROR(key.status());
  return DefaultHash(key->curve());
}

// Binary, as OpenSSL writes it, unless a person is looking or asks for another form.
absl::Status Save(io::Output& output, std::string_view form, std::string_view bytes) {
  if (form == "binary" || (form.empty() && !output.is_terminal())) return output.Commit(bytes);
  return output.Commit(io::ToText(form, bytes) + "\n");
}

}  // namespace

Outcome Sign(const Common& common, const SignOptions& options) {
  if (options.batch) return SignBatch(common, options);
  if (options.key.empty()) return io::BadInput("--key is required");
  v1::SignRequest request;
  request.set_key_name(options.key);
  v1::SignOptions& wire = *request.mutable_options();
  ASSIGN_OR_RETURN(wire, ToWire(options));
  ASSIGN_OR_RETURN(const auto client, Connect(common));
  if (wire.hash() == v1::HASH_UNSPECIFIED) {
    ASSIGN_OR_RETURN(const v1::Hash hash, DefaultHash(client, options.key));
    wire.set_hash(hash);
  }
  ASSIGN_OR_RETURN(*request.mutable_digest(), DigestOf(options, wire.hash()));
  ASSIGN_OR_RETURN(const auto response, client.Sign(request));

  if (!common.json() || options.output != "-") {
    ASSIGN_OR_RETURN(auto output,
                     io::Output::Create(options.output, io::Secrecy::kPublic, {options.file}));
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
  if (options.batch) return VerifyBatch(common, options);
  if (options.signature.empty()) return io::BadInput("--signature is required");
  if (options.key.empty() && options.public_key.path.empty()) {
    return io::BadInput("give --key NAME or --public-key FILE");
  }
  v1::VerifyRequest request;
  v1::VerifyOptions& wire = *request.mutable_options();
  ASSIGN_OR_RETURN(wire, ToWire(options));
  ASSIGN_OR_RETURN(std::string saved, io::ReadSmallFile(options.signature));
  ASSIGN_OR_RETURN(*request.mutable_signature(), io::At(io::NameOfInput(options.signature),
                                                        io::DecodeSignature(std::move(saved))));
  ASSIGN_OR_RETURN(const auto client, Connect(common));

  std::string_view curve;
  if (options.key.empty()) {
    ASSIGN_OR_RETURN(const auto key, ReadPublicKey(options.public_key));
    request.mutable_key()->mutable_public_key()->set_data(crypto::EncodeSpki(key));
    curve = key.curve().name;
  } else {
    request.mutable_key()->set_name(options.key);
  }
  if (wire.hash() == v1::HASH_UNSPECIFIED) {
    ASSIGN_OR_RETURN(const v1::Hash hash,
                     curve.empty() ? DefaultHash(client, options.key) : DefaultHash(curve));
    wire.set_hash(hash);
  }
  ASSIGN_OR_RETURN(*request.mutable_digest(), DigestOf(options, wire.hash()));
  ASSIGN_OR_RETURN(const auto response, client.Verify(request));

  if (common.json()) {
    io::PrintRecord(common.format, {{"valid", response.valid()},
                                    {"verdict", NameOf(response.verdict())},
                                    {"detail", response.detail()}});
  } else if (response.valid()) {
    io::Print(io::Styled(io::Style::kGood, "valid") + "\n");
  } else {
    io::Print(absl::StrCat(io::Styled(io::Style::kBad, "not valid"), ": ",
                           io::Printable(response.detail()), "\n"));
  }
  return response.valid() ? Exit::kOk : Exit::kNotValid;
}

Outcome Ecdh(const Common& common, const EcdhOptions& options) {
  if (options.key.empty() && options.ephemeral_output.empty()) {
    return io::BadInput("give --key NAME, or --ephemeral FILE for a key that is used once");
  }
  ASSIGN_OR_RETURN(const auto peer, ReadPublicKey(options.peer));
  ASSIGN_OR_RETURN(const auto client, Connect(common));
  ASSIGN_OR_RETURN(auto output,
                   io::Output::Create(options.output, io::Secrecy::kSecret, {options.peer.path}));
  v1::EcdhRequest request;
  request.set_key_name(options.key);
  request.mutable_peer()->set_data(crypto::EncodeSpki(peer));
  request.set_cofactor(options.cofactor);
  ASSIGN_OR_RETURN(const auto response, client.Ecdh(request));

  if (options.key.empty()) {
    if (io::IsSameFile(options.ephemeral_output, options.output)) {
      return io::BadInput("--ephemeral is public and --output is secret; they must differ");
    }
    ASSIGN_OR_RETURN(auto file, io::Output::Create(options.ephemeral_output, io::Secrecy::kPublic,
                                                   {options.peer.path}));
    RETURN_IF_ERROR(
        file->Commit(crypto::EncodePem("PUBLIC KEY", AsBytes(response.ephemeral_public_key()))));
  }
  if (common.json() && options.output == "-") {
    io::PrintRecord(common.format,
                    {{"shared_secret", io::ToText(options.form, response.shared_secret())}});
  } else {
    RETURN_IF_ERROR(Save(*output, options.form, response.shared_secret()));
  }
  return Exit::kOk;
}

}  // namespace pathseal::cli
