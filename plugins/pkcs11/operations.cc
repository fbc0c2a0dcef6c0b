#include "plugins/pkcs11/operations.h"

#include <openssl/rand.h>

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/escaping.h"
#include "base/escape.h"
#include "base/limits.h"
#include "base/status.h"
#include "plugins/host.h"
#include "proto/wire/reader.h"
#include "proto/wire/writer.h"

namespace pathseal::pkcs11 {
namespace {

using plugins::Refusal;

constexpr blocking::Method kSign{.path = "/pathseal.v1.CryptoService/StreamSign",
                                 .is_stream = true},
    kVerify{.path = "/pathseal.v1.CryptoService/StreamVerify", .is_stream = true},
    kEcdh{"/pathseal.v1.CryptoService/BatchEcdh"};

constexpr CK_FLAGS kBothWays = CKF_SIGN | CKF_VERIFY;
constexpr Mechanism kMechanisms[] = {
    {CKM_ECDSA, kBothWays},
    {CKM_ECDSA_SHA1, CKF_VERIFY, EVP_sha1},  // It is broken, so it serves only for old signatures.
    {CKM_ECDSA_SHA224, kBothWays, EVP_sha224},
    {CKM_ECDSA_SHA256, kBothWays, EVP_sha256},
    {CKM_ECDSA_SHA384, kBothWays, EVP_sha384},
    {CKM_ECDSA_SHA512, kBothWays, EVP_sha512},
    {CKM_ECDH1_DERIVE, CKF_DERIVE},
    {CKM_EC_KEY_PAIR_GEN, CKF_GENERATE_KEY_PAIR},
};

absl::StatusOr<Mechanism> FindMechanism(const CK_MECHANISM* given, CK_FLAGS use) {
  if (given == nullptr) return Refusal(CKR_ARGUMENTS_BAD, "the mechanism is null");
  const Mechanism* found = std::ranges::find(kMechanisms, given->mechanism, &Mechanism::type);
  if (found != std::end(kMechanisms) && (found->uses & use) != 0) return *found;
  return Refusal(CKR_MECHANISM_INVALID, "the mechanism 0x", absl::Hex(given->mechanism),
                 " is not offered for this");
}

absl::Status CheckAllows(const Object& key, CK_ATTRIBUTE_TYPE use, std::string_view verb) {
  if (key.attributes.Flag(use) == true) return absl::OkStatus();
  return Refusal(CKR_KEY_FUNCTION_NOT_PERMITTED, "the object ",
                 Quote(key.attributes.Get(CKA_LABEL).value_or("")), " is not a key that may ",
                 verb);
}

// The same fields of SignOptions and VerifyOptions: HASH_NONE and SIGNATURE_ENCODING_P1363.
void WriteOptions(wire::Writer& out) {
  out.Nested(3, [&] {
    out.Number(1, 7);
    out.Number(2, 2);
  });
}

// Of the packed field `verdicts`, in which each takes one byte.
absl::StatusOr<uint8_t> VerdictOf(const blocking::Share& share) {
  ByteView verdicts;
  RETURN_IF_ERROR(
      wire::Decode(share.response(), [&](const wire::Field& field) { field.Read(1, verdicts); }));
  if (share.index >= verdicts.size()) return absl::InternalError("the server gave no verdict");
  return verdicts[share.index];
}

std::string_view EitherOf(const Attributes& first, const Attributes& second,
                          CK_ATTRIBUTE_TYPE type) {
  const std::string_view found = first.Get(type).value_or("");
  return found.empty() ? second.Get(type).value_or("") : found;
}

// For a key without a label.
absl::StatusOr<std::string> NameFor(std::string_view id) {
  constexpr std::string_view kPrefix = "pkcs11-";
  std::array<uint8_t, 16> random;
  if (id.empty() && RAND_bytes(random.data(), random.size()) != 1)
    return absl::InternalError("there are no random bytes");
  return absl::StrCat(kPrefix, absl::BytesToHexString(id.empty() ? AsString(random) : id))
      .substr(0, kLongestKeyName);
}

}  // namespace

std::span<const Mechanism> AllMechanisms() { return kMechanisms; }

absl::StatusOr<Operation> Operation::Begin(CK_FLAGS use, const CK_MECHANISM* mechanism,
                                           ObjectHandle key) {
  ASSIGN_OR_RETURN(const Mechanism found, FindMechanism(mechanism, use));
  RETURN_IF_ERROR(use == CKF_SIGN ? CheckAllows(*key, CKA_SIGN, "sign a digest")
                                  : CheckAllows(*key, CKA_VERIFY, "verify"));
  Operation operation;
  operation.key_ = std::move(key);
  if (found.hash == nullptr) return operation;
  operation.hash_.reset(EVP_MD_CTX_new());
  if (operation.hash_ == nullptr || EVP_DigestInit(operation.hash_.get(), found.hash()) != 1)
    return absl::InternalError("OpenSSL cannot hash");
  return operation;
}

absl::Status Operation::Add(ByteView part) {
  if (hash_ != nullptr) {
    return EVP_DigestUpdate(hash_.get(), part.data(), part.size()) == 1
               ? absl::OkStatus()
               : absl::InternalError("OpenSSL cannot hash");
  }
  // ECDSA ignores all but a digest's leading bits.
  digest_ += AsString(part).substr(0, kLongestDigest - digest_.size());
  return absl::OkStatus();
}

absl::StatusOr<std::string> Operation::Digest() {
  if (hash_ == nullptr && digest_.empty())
    return Refusal(CKR_DATA_LEN_RANGE, "the digest is empty");
  if (hash_ == nullptr) return std::move(digest_);
  std::array<uint8_t, EVP_MAX_MD_SIZE> digest;
  unsigned size = 0;
  if (EVP_DigestFinal(hash_.get(), digest.data(), &size) != 1)
    return absl::InternalError("OpenSSL cannot hash");
  return std::string(AsString(digest).substr(0, size));
}

absl::Status Operation::Sign(blocking::Client& server, std::span<uint8_t> signature) {
  ASSIGN_OR_RETURN(const std::string digest, Digest());
  wire::Writer common, item;
  common.Text(1, key_->key_name);
  WriteOptions(common);
  common.Bytes(4, AsBytes(key_->ski));
  item.Nested(2, [&] { item.Bytes(2, AsBytes(digest)); });
  ASSIGN_OR_RETURN(const blocking::Share share,
                   server.CallMerged(kSign, common.bytes(), item.bytes()));
  ASSIGN_OR_RETURN(const ByteView made, share.ResultIn(1, 2));
  if (made.size() != signature.size())
    return absl::InternalError("the server's signature has the wrong size");
  std::ranges::copy(made, signature.begin());
  return absl::OkStatus();
}

absl::Status Operation::Verify(blocking::Client& server, ByteView signature) {
  if (signature.size() != signature_size())
    return Refusal(CKR_SIGNATURE_LEN_RANGE, "the signature has ", signature.size(), " bytes, not ",
                   signature_size());
  ASSIGN_OR_RETURN(const std::string digest, Digest());
  wire::Writer common, item;
  common.Nested(1, [&] { common.Nested(2, [&] { common.Bytes(1, AsBytes(key_->public_key)); }); });
  WriteOptions(common);
  item.Nested(2, [&] {
    item.Bytes(3, AsBytes(digest));
    item.Bytes(4, signature);
  });
  ASSIGN_OR_RETURN(const blocking::Share share,
                   server.CallMerged(kVerify, common.bytes(), item.bytes()));
  ASSIGN_OR_RETURN(const uint8_t verdict, VerdictOf(share));
  constexpr uint8_t kValid = 1;
  if (verdict == kValid) return absl::OkStatus();
  RETURN_IF_ERROR(share.ErrorIn(3));
  return Refusal(CKR_SIGNATURE_INVALID);
}

absl::StatusOr<SecretBytes> Agree(blocking::Client& server, const CK_MECHANISM* mechanism,
                                  const Object& key) {
  RETURN_IF_ERROR(FindMechanism(mechanism, CKF_DERIVE).status());
  RETURN_IF_ERROR(CheckAllows(key, CKA_DERIVE, "agree on a secret"));
  const auto* given = static_cast<const CK_ECDH1_DERIVE_PARAMS*>(mechanism->pParameter);
  constexpr size_t kLongestPoint = 1024;
  if (given == nullptr || mechanism->ulParameterLen != sizeof *given ||
      given->pPublicData == nullptr || given->ulPublicDataLen > kLongestPoint)
    return Refusal(CKR_MECHANISM_PARAM_INVALID,
                   "ECDH needs a CK_ECDH1_DERIVE_PARAMS with the peer's point");
  if (given->kdf != CKD_NULL || given->ulSharedDataLen != 0)
    return Refusal(CKR_MECHANISM_PARAM_INVALID,
                   "only CKD_NULL is offered; derive keys from the secret yourself");
  const std::string peer =
      SpkiOf(*key.attributes.Get(CKA_EC_PARAMS), {given->pPublicData, given->ulPublicDataLen});
  wire::Writer common, item;
  common.Text(1, key.key_name);
  common.Bytes(4, AsBytes(key.ski));
  item.Nested(2, [&] { item.Bytes(1, AsBytes(peer)); });
  ASSIGN_OR_RETURN(const blocking::Share share,
                   server.CallMerged(kEcdh, common.bytes(), item.bytes()));
  const absl::StatusOr<ByteView> result = share.ResultIn(1, 2);
  RETURN_IF_ERROR(plugins::WithCode(CKR_MECHANISM_PARAM_INVALID, result.status()));
  ByteView secret;
  RETURN_IF_ERROR(wire::Decode(*result, [&](const wire::Field& field) { field.Read(1, secret); }));
  return SecretBytes(secret.begin(), secret.end());
}

absl::StatusOr<blocking::Key> Generate(blocking::Client& server, const CK_MECHANISM* mechanism,
                                       const Attributes& public_half,
                                       const Attributes& private_half) {
  RETURN_IF_ERROR(FindMechanism(mechanism, CKF_GENERATE_KEY_PAIR).status());
  if (private_half.Flag(CKA_TOKEN) != true)
    return Refusal(CKR_TEMPLATE_INCONSISTENT,
                   "every private key is stored, so CKA_TOKEN must be true");
  if (private_half.Flag(CKA_EXTRACTABLE) == true || private_half.Flag(CKA_SENSITIVE) == false)
    return Refusal(CKR_TEMPLATE_INCONSISTENT,
                   "a private key is always sensitive, and never extractable");
  ASSIGN_OR_RETURN(const std::string curve, CurveOf(public_half));
  const std::string_view id = EitherOf(private_half, public_half, CKA_ID),
                         label = EitherOf(private_half, public_half, CKA_LABEL);
  ASSIGN_OR_RETURN(const std::string name, label.empty() ? NameFor(id) : std::string(label));
  // A key has one purpose. Many callers ask for both, and mean to sign.
  const bool agrees = private_half.Flag(CKA_DERIVE) == true && private_half.Flag(CKA_SIGN) != true;
  absl::StatusOr<blocking::Key> key =
      CreateKey(server, name, curve, agrees ? blocking::Key::kEcdh : blocking::Key::kSign, id);
  if (absl::IsInvalidArgument(key.status()) || absl::IsAlreadyExists(key.status()))
    return plugins::WithCode(CKR_ATTRIBUTE_VALUE_INVALID, key.status());
  return key;
}

}  // namespace pathseal::pkcs11
