#include "crypto/encoding/csr.h"

#include <string_view>

#include "absl/strings/str_format.h"
#include "base/status.h"
#include "base/wiping.h"
#include "crypto/encoding/der.h"
#include "crypto/encoding/names.h"
#include "crypto/encoding/public_key.h"
#include "crypto/scheme/hash.h"
#include "crypto/scheme/nonce.h"
#include "crypto/scheme/sign.h"
#include "crypto/scheme/sm2.h"
#include "crypto/scheme/verify.h"

namespace pathseal::crypto {
namespace {

using der::Element;

constexpr std::string_view kCommonName = "2.5.4.3";
constexpr std::string_view kSerialNumber = "2.5.4.5";
constexpr std::string_view kExtensionRequest = "1.2.840.113549.1.9.14";
constexpr std::string_view kExtendedKeyUsage = "2.5.29.37";
constexpr std::string_view kBgpsecRouter = "1.3.6.1.5.5.7.3.30";
constexpr std::string_view kAlternativeName = "2.5.29.17";
constexpr uint8_t kCritical[] = {0x01, 0x01, 0xff};  // BOOLEAN TRUE.

// ECDSA with that hash (RFC 5758), or SM2 with SM3.
std::string_view SignatureOid(Hash hash) {
  if (hash == Hash::kSm3) return "1.2.156.10197.1.501";
  if (hash == Hash::kSha256) return "1.2.840.10045.4.3.2";
  return hash == Hash::kSha384 ? "1.2.840.10045.4.3.3" : "1.2.840.10045.4.3.4";
}

SecretBytes Sequence(std::initializer_list<ByteView> contents) {
  return Element(der::kSequence, contents);
}

SecretBytes NamePart(std::string_view oid, std::string_view text) {
  return Element(der::kSet,
                 {Sequence({der::Oid(oid), Element(der::kPrintableString, {AsBytes(text)})})});
}

// RFC 8209, section 3.1.1.
SecretBytes Subject(uint32_t asn, uint32_t router_id) {
  return Sequence({NamePart(kCommonName, absl::StrFormat("ROUTER-%08X", asn)),
                   NamePart(kSerialNumber, absl::StrFormat("%08X", router_id))});
}

SecretBytes Extension(std::string_view oid, bool is_critical, ByteView value) {
  return Sequence({der::Oid(oid), is_critical ? ByteView(kCritical) : ByteView(),
                   Element(der::kOctetString, {value})});
}

SecretBytes Attributes(ByteView extension) {
  if (extension.empty()) return Element(der::kContext0, {});
  return Element(
      der::kContext0,
      {Sequence({der::Oid(kExtensionRequest), Element(der::kSet, {Sequence({extension})})})});
}

Digest DigestOfRequest(const PublicKey& key, ByteView message) {
  const Hash hash = DefaultHash(key.curve());
  if (hash != Hash::kSm3) return ComputeDigest(hash, {message});
  return ComputeDigest(hash, {Sm2Identity(key, AsBytes(kDefaultSm2Id)).view(), message});
}

EncodedSignature Sign(const PrivateKey& key, Backend backend, ByteView message) {
  const Digest digest = DigestOfRequest(key.public_key(), message);
  const ByteView view = digest.view();
  Nonce nonce;
  EncodedSignature signature;
  MakeDeterministicNonces(key, backend, DefaultHash(key.curve()), {&view, 1}, {&nonce, 1});
  SignBatch(key, backend, {}, {&view, 1}, {&nonce, 1}, {&signature, 1});
  return signature;
}

// It hashes the message anew, since the signer's digest may be what was faulty.
bool Verifies(const PublicKey& key, Backend backend, ByteView message, ByteView signature) {
  const Digest digest = DigestOfRequest(key, message);
  const VerifyItem item = {&key, {}, digest.view(), signature};
  Verdict verdict = Verdict::kInvalid;
  VerifyBatchVartime(backend, {&item, 1}, {&verdict, 1});
  return verdict == Verdict::kValid;
}

// `extension` may be empty.
absl::StatusOr<std::string> SignedRequest(const PrivateKey& key, Backend backend, ByteView subject,
                                          ByteView extension) {
  const SecretBytes info = Sequence(
      {der::Number({0}), subject, AsBytes(EncodeSpki(key.public_key())), Attributes(extension)});
  const EncodedSignature signature = Sign(key, backend, info);
  if (!Verifies(key.public_key(), backend, info, signature.view())) {
    return absl::InternalError(
        "the request's signature did not verify: suspect this machine's CPU or memory");
  }
  const SecretBytes algorithm = Sequence({der::Oid(SignatureOid(DefaultHash(key.curve())))});
  return std::string(AsString(Sequence({info, algorithm, der::Bits(signature.view())})));
}

}  // namespace

absl::StatusOr<std::string> CreateRouterCsr(const PrivateKey& key, Backend backend, uint32_t asn,
                                            uint32_t router_id) {
  return SignedRequest(key, backend, Subject(asn, router_id),
                       Extension(kExtendedKeyUsage, false, Sequence({der::Oid(kBgpsecRouter)})));
}

absl::StatusOr<std::string> CreateCsr(const PrivateKey& key, Backend backend,
                                      std::string_view subject,
                                      std::span<const std::string_view> alternative_names) {
  ASSIGN_OR_RETURN(const std::string name, EncodeSubject(subject));
  const bool is_nameless = der::SoleSequence(AsBytes(name)).value_or(ByteView()).empty();
  if (alternative_names.empty()) {
    if (is_nameless) return BadInput("the request needs a subject or an alternative name");
    return SignedRequest(key, backend, AsBytes(name), {});
  }
  ASSIGN_OR_RETURN(const std::string others, EncodeAlternativeNames(alternative_names));
  // Critical without a subject, by RFC 5280, section 4.2.1.6.
  return SignedRequest(key, backend, AsBytes(name),
                       Extension(kAlternativeName, is_nameless, AsBytes(others)));
}

}  // namespace pathseal::crypto
