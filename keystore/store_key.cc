#include "keystore/store_key.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/kdf.h>

#include <algorithm>
#include <memory>
#include <string>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/status.h"
#include "base/unicode.h"
#include "base/wiping.h"
#include "crypto/encoding/secret_text.h"
#include "crypto/scheme/hash.h"

namespace pathseal::keystore {
namespace {

constexpr size_t kNonceSize = 12, kTagSize = 16;

// Reveals only whether it is text, and how much white space surrounds it. Stores depend on the
// result, so it can never change: even UTF-16 without a mark is still read.
SecretBytes Normalized(ByteView saved) {
  const absl::StatusOr<SecretBytes> text = SecretToUtf8(WithMissingMark(saved));
  if (!text.ok() || !crypto::IsAsciiText(AsString(*text))) return {saved.begin(), saved.end()};
  ByteView core = *text;
  while (!core.empty() && core.front() <= ' ') core = core.subspan(1);
  while (!core.empty() && core.back() <= ' ') core = core.first(core.size() - 1);
  return {core.begin(), core.end()};
}

OSSL_PARAM Octets(const char* name, ByteView bytes) {
  return OSSL_PARAM_construct_octet_string(name, const_cast<uint8_t*>(bytes.data()), bytes.size());
}

// Encrypts and writes `tag`, or decrypts and checks it.
bool RunGcm(bool encrypt, const uint8_t* key, const uint8_t* nonce, ByteView context, ByteView in,
            uint8_t* out, uint8_t* tag) {
  const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> owner(EVP_CIPHER_CTX_new(),
                                                                              EVP_CIPHER_CTX_free);
  EVP_CIPHER_CTX* gcm = owner.get();
  int size = 0;
  CHECK(gcm != nullptr &&
        EVP_CipherInit_ex(gcm, EVP_aes_256_gcm(), nullptr, key, nonce, encrypt) == 1 &&
        EVP_CipherUpdate(gcm, nullptr, &size, context.data(), context.size()) == 1 &&
        (in.empty() || EVP_CipherUpdate(gcm, out, &size, in.data(), in.size()) == 1));
  return (encrypt || EVP_CIPHER_CTX_ctrl(gcm, EVP_CTRL_AEAD_SET_TAG, kTagSize, tag) == 1) &&
         EVP_CipherFinal_ex(gcm, nullptr, &size) == 1 &&
         (!encrypt || EVP_CIPHER_CTX_ctrl(gcm, EVP_CTRL_AEAD_GET_TAG, kTagSize, tag) == 1);
}

}  // namespace

absl::StatusOr<StoreKey> StoreKey::FromSecret(ByteView saved) {
  const SecretBytes secret = Normalized(saved);
  if (secret.size() < kMinSecretSize) {
    return absl::InvalidArgumentError(
        absl::StrCat("a store key needs at least ", kMinSecretSize,
                     " random bytes; `openssl rand -hex 32` makes one"));
  }
  static EVP_KDF* const hkdf = EVP_KDF_fetch(nullptr, "HKDF", nullptr);
  const std::unique_ptr<EVP_KDF_CTX, decltype(&EVP_KDF_CTX_free)> kdf(EVP_KDF_CTX_new(hkdf),
                                                                      EVP_KDF_CTX_free);
  std::string hash = "SHA256";
  const OSSL_PARAM parameters[] = {
      OSSL_PARAM_construct_utf8_string(OSSL_KDF_PARAM_DIGEST, hash.data(), 0),
      Octets(OSSL_KDF_PARAM_KEY, secret),
      Octets(OSSL_KDF_PARAM_INFO, AsBytes("pathseal store key")), OSSL_PARAM_END};
  StoreKey key;
  CHECK(kdf != nullptr &&
        EVP_KDF_derive(kdf.get(), key.derived_->data(), key.derived_->size(), parameters) == 1);
  return key;
}

absl::StatusOr<StoreKey> StoreKey::FromFile(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(const SecretBytes saved, ReadSecretFile(path, 4096));
  return FromSecret(saved);
}

SecretBytes StoreKey::Seal(ByteView context, ByteView secret) const {
  SecretBytes sealed(kNonceSize + secret.size() + kTagSize);
  uint8_t* body = sealed.data() + kNonceSize;
  // A function of what is sealed, so that not even a cloned machine uses it for anything else.
  const crypto::Digest both = ComputeDigest(
      crypto::Hash::kSha256, {ComputeDigest(crypto::Hash::kSha256, {context}).view(), secret});
  const crypto::Digest nonce =
      ComputeHmac(crypto::Hash::kSha256, ByteView(*derived_).last(kKeySize), both.view());
  std::copy_n(nonce.bytes.begin(), kNonceSize, sealed.begin());
  CHECK(RunGcm(true, derived_->data(), sealed.data(), context, secret, body, body + secret.size()));
  return sealed;
}

std::optional<SecretBytes> StoreKey::Open(ByteView context, ByteView sealed) const {
  if (sealed.size() < kNonceSize + kTagSize) return std::nullopt;
  SecretBytes secret(sealed.size() - kNonceSize - kTagSize);
  if (!RunGcm(false, derived_->data(), sealed.data(), context,
              sealed.subspan(kNonceSize, secret.size()), secret.data(),
              const_cast<uint8_t*>(sealed.last(kTagSize).data()))) {
    return std::nullopt;
  }
  return secret;
}

}  // namespace pathseal::keystore
