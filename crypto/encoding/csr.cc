#include "crypto/encoding/csr.h"

#include <string_view>

#include "absl/strings/str_format.h"
#include "base/wiping.h"
#include "crypto/encoding/der.h"
#include "crypto/encoding/public_key.h"
#include "crypto/scheme/hash.h"
#include "crypto/scheme/nonce.h"
#include "crypto/scheme/sign.h"
#include "crypto/scheme/verify.h"

namespace pathseal::crypto {
namespace {

using der::Element;

constexpr std::string_view kCommonName = "2.5.4.3";
constexpr std::string_view kSerialNumber = "2.5.4.5";
constexpr std::string_view kExtensionRequest = "1.2.840.113549.1.9.14";
constexpr std::string_view kExtendedKeyUsage = "2.5.29.37";
constexpr std::string_view kBgpsecRouter = "1.3.6.1.5.5.7.3.30";
constexpr std::string_view kEcdsaWithSha256 = "1.2.840.10045.4.3.2";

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

SecretBytes Attributes() {
  const SecretBytes usage =
      Sequence({der::Oid(kExtendedKeyUsage),
                Element(der::kOctetString, {Sequence({der::Oid(kBgpsecRouter)})})});
  return Element(
      der::kContext0,
      {Sequence({der::Oid(kExtensionRequest), Element(der::kSet, {Sequence({usage})})})});
}

EncodedSignature Sign(const PrivateKey& key, Backend backend, ByteView message) {
  const Digest digest = ComputeDigest(Hash::kSha256, {message});
  const ByteView view = digest.view();
  Nonce nonce;
  EncodedSignature signature;
  MakeDeterministicNonces(key, backend, Hash::kSha256, {&view, 1}, {&nonce, 1});
  SignBatch(key, backend, {}, {&view, 1}, {&nonce, 1}, {&signature, 1});
  return signature;
}

// It hashes the message anew, since the signer's digest may be what was faulty.
bool Verifies(const PublicKey& key, Backend backend, ByteView message, ByteView signature) {
  const Digest digest = ComputeDigest(Hash::kSha256, {message});
  const VerifyItem item = {&key, {}, digest.view(), signature};
  Verdict verdict = Verdict::kInvalid;
  VerifyBatchVartime(backend, {&item, 1}, {&verdict, 1});
  return verdict == Verdict::kValid;
}

}  // namespace

absl::StatusOr<std::string> CreateRouterCsr(const PrivateKey& key, Backend backend, uint32_t asn,
                                            uint32_t router_id) {
  const SecretBytes info = Sequence({der::Number({0}), Subject(asn, router_id),
                                     AsBytes(EncodeSpki(key.public_key())), Attributes()});
  const EncodedSignature signature = Sign(key, backend, info);
  if (!Verifies(key.public_key(), backend, info, signature.view())) {
    return absl::InternalError(
        "the request's signature did not verify: suspect this machine's CPU or memory");
  }
  return std::string(AsString(
      Sequence({info, Sequence({der::Oid(kEcdsaWithSha256)}), der::Bits(signature.view())})));
}

}  // namespace pathseal::crypto
