#include "client/cli/io/encrypted_key.h"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pkcs12.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "base/status.h"
#include "base/unicode.h"
#include "client/cli/io/input.h"
#include "crypto/encoding/der.h"
#include "crypto/encoding/pem.h"

namespace pathseal::io {

std::optional<SecretBytes> FindEncryptedPkcs8(ByteView key) {
  namespace der = crypto::der;
  if (const std::optional<ByteView> fields = der::SoleSequence(key)) {
    der::Reader reader(*fields);
    if (!reader.Read(der::kSequence) || !reader.NextIs(der::kOctetString)) return std::nullopt;
    return SecretBytes(key.begin(), key.end());
  }
  auto blocks = crypto::ParsePem(key).value_or(std::vector<crypto::PemBlock>());
  std::erase_if(blocks, [](const auto& block) { return !block.label.ends_with("PRIVATE KEY"); });
  if (blocks.size() != 1 || blocks[0].label != "ENCRYPTED PRIVATE KEY") return std::nullopt;
  return std::move(blocks[0].der);
}

absl::StatusOr<SecretBytes> ReadPassphrase(const std::string& path) {
  if (!path.empty()) {
    ASSIGN_OR_RETURN(const SecretBytes saved, ReadSmallFile(path));
    ASSIGN_OR_RETURN(SecretBytes text, At(NameOfInput(path), SecretToUtf8(saved)));
    text.resize(std::min(AsString(text).find_first_of("\r\n"), text.size()));
    return text;
  }
  if (isatty(STDIN_FILENO) != 1)
    return BadInput(
        "the private key is encrypted; give --passphrase-file, or run this on a terminal");
  SecretBytes typed(1024);
  char* const text = reinterpret_cast<char*>(typed.data());
  if (EVP_read_pw_string(text, typed.size() - 1, "Passphrase: ", 0) != 0)
    return absl::CancelledError("no passphrase was given");
  typed.resize(std::strlen(text));
  return typed;
}

absl::StatusOr<SecretBytes> DecryptPkcs8(ByteView der, ByteView passphrase) {
  const uint8_t* at = der.data();
  const std::unique_ptr<X509_SIG, decltype(&X509_SIG_free)> sealed(
      d2i_X509_SIG(nullptr, &at, der.size()), X509_SIG_free);
  if (sealed == nullptr) return BadInput("the encrypted key is damaged");
  const X509_ALGOR* scheme = nullptr;
  const ASN1_OCTET_STRING* content = nullptr;
  X509_SIG_get0(sealed.get(), &scheme, &content);
  uint8_t* plain = nullptr;
  int size = 0;
  ERR_clear_error();
  PKCS12_pbe_crypt(scheme, passphrase.empty() ? "" : AsString(passphrase).data(), passphrase.size(),
                   ASN1_STRING_get0_data(content), ASN1_STRING_length(content), &plain, &size,
                   /*en_de=*/0);
  SecretBytes key(plain, plain + size);
  OPENSSL_clear_free(plain, size);
  // One wrong passphrase in 256 ends in right padding.
  if (crypto::der::SoleSequence(key)) return key;
  if (!key.empty() || ERR_GET_REASON(ERR_peek_last_error()) == PKCS12_R_PKCS12_CIPHERFINAL_ERROR)
    return BadInput("the passphrase is wrong");
  return BadInput(
      "the key is encrypted by a scheme that is old or unknown; decrypt it with "
      "`openssl pkey -provider legacy -provider default`");
}

}  // namespace pathseal::io
