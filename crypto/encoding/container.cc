#include "crypto/encoding/container.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "base/wiping.h"
#include "crypto/encoding/der.h"
#include "crypto/encoding/pem.h"
#include "crypto/encoding/wrappings.h"

namespace pathseal::crypto {
namespace {

using absl::InvalidArgumentError;

// Room for a chain of certificates. Anyone may send a public key, so this bounds their work.
constexpr size_t kMaxContainerBytes = 64 << 10;

constexpr size_t kLongestChain = 16;

constexpr std::string_view kNoLeaf =
    "the certificates are not one chain, so it is unclear whose key is meant; send just that one";
constexpr std::string_view kEncrypted =
    "the private key is encrypted; decrypt it first, for example with `openssl pkey`";
constexpr std::string_view kOpenSsh =
    "the key is in OpenSSH's format; convert it with `ssh-keygen -m PKCS8` and -p or -e";
constexpr std::string_view kExpected =
    "expected PKCS #8, SEC 1, a SubjectPublicKeyInfo or a certificate, in DER or PEM";

// For a SEQUENCE whose first element, `first`, is a SEQUENCE too.
absl::StatusOr<KeyForm> ClassifyNested(ByteView first, const der::Reader& rest) {
  if (rest.NextIs(der::kBitString)) return KeyForm::kSpki;
  if (rest.NextIs(der::kOctetString)) return InvalidArgumentError(kEncrypted);
  // A request has a version, a name and a key; a certificate has more.
  der::Reader body(first);
  if (body.Read(der::kInteger) && body.Read(der::kSequence) && body.Read(der::kSequence) &&
      !body.NextIs(der::kSequence)) {
    return InvalidArgumentError(
        "this is a certificate request; take its key out with `openssl req -pubkey -noout`");
  }
  return KeyForm::kCertificate;
}

absl::StatusOr<KeyForm> Classify(ByteView fields) {
  der::Reader reader(fields);
  if (const std::optional<ByteView> first = reader.Read(der::kSequence)) {
    return ClassifyNested(*first, reader);
  }
  if (const std::optional<ByteView> version = reader.Read(der::kInteger)) {
    if (reader.NextIs(der::kOctetString)) return KeyForm::kSec1;
    if (AsString(*version) == "\3") {
      return InvalidArgumentError(
          "this is a PKCS #12 bundle, whose key is encrypted; unpack it with `openssl pkcs12`");
    }
    if (reader.NextIs(der::kSequence)) return KeyForm::kPkcs8;
    constexpr size_t kRsa1024Bytes = 128;
    if (reader.NextIs(der::kInteger) && fields.size() > kRsa1024Bytes) {
      return InvalidArgumentError("the key's algorithm is RSA or DSA; Pathseal takes EC keys");
    }
  }
  return InvalidArgumentError(absl::StrCat("the DER holds no key: ", kExpected));
}

absl::Status ExplainBrokenDer(ByteView data) {
  der::Reader reader(data);
  if (!reader.Read(der::kSequence)) return InvalidArgumentError("the DER is cut short or damaged");
  return InvalidArgumentError(
      absl::StrCat("the DER is followed by stray bytes: ", reader.rest().size()));
}

absl::StatusOr<FoundKey> FromDer(ByteView data) {
  const std::optional<ByteView> fields = der::SoleSequence(data);
  if (!fields) return ExplainBrokenDer(data);
  ASSIGN_OR_RETURN(const KeyForm form, Classify(*fields));
  return FoundKey{form, SecretBytes(fields->begin(), fields->end())};
}

// For data that is neither DER nor PEM.
absl::Status ExplainUnknown(ByteView data) {
  const std::string_view text = AsString(data);
  if (text.empty()) return InvalidArgumentError("the key is empty");
  // The sizes of the usual curves' numbers.
  if (text.size() == 28 || text.size() == 32 || text.size() == 48 || text.size() == 66) {
    return BadInput("the key is ", text.size(),
                    " raw bytes, which could be a bare private scalar or "
                    "a public key of another algorithm; put it in a form that says which: ",
                    kExpected);
  }
  if (data[0] == der::kSequence) return ExplainBrokenDer(data);
  if (text.starts_with("ssh-") || text.starts_with("ecdsa-sha2-")) {
    return InvalidArgumentError(kOpenSsh);
  }
  std::string_view seen = "the data is not a key, or is a bare point, whose curve must be given";
  if (text.starts_with('{')) seen = "the key looks like JSON";
  if (text.starts_with('M')) seen = "the key looks like base64 without its BEGIN and END lines";
  return InvalidArgumentError(absl::StrCat(seen, ": ", kExpected));
}

// Chains come in either order. The leaf is the one certificate that has issued none of the others.
absl::StatusOr<const PemBlock*> FindLeaf(const std::vector<const PemBlock*>& chain) {
  if (chain.size() > kLongestChain)
    return BadInput("the PEM text holds ", chain.size(), " certificates; send one, or its chain");
  const auto parts = [](const PemBlock* block) {
    return SplitCertificate(der::SoleSequence(block->der).value_or(ByteView()))
        .value_or(CertificateParts());
  };
  const PemBlock* leaf = nullptr;
  for (const PemBlock* each : chain) {
    const auto is_its_child = [&](const PemBlock* other) {
      return other->der != each->der &&
             AsString(parts(other).issuer) == AsString(parts(each).subject);
    };
    if (std::ranges::any_of(chain, is_its_child)) continue;
    if (leaf != nullptr && leaf->der != each->der) return BadInput(kNoLeaf);
    leaf = each;
  }
  if (leaf == nullptr) return BadInput(kNoLeaf);
  return leaf;
}

absl::StatusOr<const PemBlock*> Choose(const std::vector<PemBlock>& blocks, Prefer prefer) {
  const auto labelled = [&](std::string_view ending) {
    std::vector<const PemBlock*> found;
    for (const PemBlock& block : blocks) {
      if (block.label.ends_with(ending)) found.push_back(&block);
    }
    return found;
  };
  const auto private_keys = labelled("PRIVATE KEY");
  const auto public_keys = labelled("PUBLIC KEY");
  const auto certificates = labelled("CERTIFICATE");
  const bool has_public = !public_keys.empty() || !certificates.empty();
  const bool take_private = !private_keys.empty() && (prefer == Prefer::kPrivate || !has_public);
  const auto& keys = take_private ? private_keys : public_keys;
  if (keys.size() > 1) {
    return InvalidArgumentError(
        absl::StrCat("the PEM text holds ", keys.size(), " keys; send one at a time"));
  }
  if (!keys.empty()) return keys.front();
  if (!certificates.empty()) return FindLeaf(certificates);
  return InvalidArgumentError(
      absl::StrCat("the PEM text holds ", blocks.front().label, ", but no key or certificate"));
}

}  // namespace

// RFC 5280, section 4.1.
std::optional<CertificateParts> SplitCertificate(ByteView fields) {
  der::Reader certificate(fields);
  der::Reader body(certificate.Read(der::kSequence).value_or(ByteView()));
  body.Read(der::kContext0);  // The version, if it is not 1.
  // The signature after the body; then the body's serial number and algorithm.
  const bool starts_well = certificate.Read(der::kSequence) && certificate.Read(der::kBitString) &&
                           body.Read(der::kInteger) && body.Read(der::kSequence);
  const auto issuer = body.Read(der::kSequence), validity = body.Read(der::kSequence),
             subject = body.Read(der::kSequence), spki = body.Read(der::kSequence);
  if (!starts_well || !issuer || !validity || !subject || !spki) return std::nullopt;
  return CertificateParts{*issuer, *subject, *spki};
}

absl::StatusOr<FoundKey> FindKey(ByteView data, Prefer prefer) {
  if (data.size() > kMaxContainerBytes) {
    return InvalidArgumentError(
        absl::StrCat("the key has ", data.size(), " bytes; the limit is 64 KiB"));
  }
  if (der::SoleSequence(data)) return FromDer(data);
  RETURN_IF_ERROR(RefuseEncryptedKey(data));
  ASSIGN_OR_RETURN(const std::vector<PemBlock> blocks, ParsePem(data));
  if (blocks.empty()) return ExplainUnknown(data);
  ASSIGN_OR_RETURN(const PemBlock* const block, Choose(blocks, prefer));
  if (block->encrypted) return InvalidArgumentError(kEncrypted);
  if (absl::StartsWith(block->label, "OPENSSH")) return InvalidArgumentError(kOpenSsh);
  return FromDer(block->der);
}

}  // namespace pathseal::crypto
