#include "crypto/encoding/wrappings.h"

#include <algorithm>
#include <string_view>

#include "absl/strings/match.h"
#include "base/status.h"
#include "crypto/encoding/pem.h"

namespace pathseal::crypto {

absl::Status RefuseEncryptedKey(ByteView saved) {
  using namespace std::string_view_literals;
  const std::string_view text = AsString(saved);
  const auto has = [&](std::string_view mark) { return absl::StrContains(text, mark); };
  const auto refuse = [](std::string_view by, std::string_view how) {
    return BadInput("the private key is encrypted, ", by, "; ", how);
  };
  constexpr std::string_view kThere = "decrypt it with that first";
  if (text.starts_with("Salted__") || text.starts_with("U2FsdGVkX1"))
    return refuse("by `openssl enc`", kThere);
  if (text.starts_with("$ANSIBLE_VAULT")) return refuse("by Ansible Vault", kThere);
  if (text.starts_with("age-encryption.org/") || has("-----BEGIN AGE ENCRYPTED"))
    return refuse("by age", kThere);
  if (has("-----BEGIN PGP MESSAGE")) return refuse("by OpenPGP", kThere);
  if (has("ENC[AES256_GCM,")) return refuse("by SOPS", kThere);
  if (text.starts_with("\xfe\xed\xfe\xed") || text.starts_with("\xce\xce\xce\xce"))
    return refuse("in a Java key store", "convert it with keytool, and then `openssl pkcs12`");
  if (text.starts_with("PuTTY-User-Key-File") && !has("Encryption: none"))
    return refuse("in PuTTY's form", "convert it with `puttygen -O private-openssh`");
  if (has("-----BEGIN ENCRYPTED SIGSTORE") || has("-----BEGIN ENCRYPTED COSIGN"))
    return refuse("by cosign", "that has no export, so make a new key here");
  if (has("\"kdfparams\"")) return refuse("in a Web3 key store", "export it from its wallet");
  if (has("\"ciphertext\"") || (text.starts_with("eyJ") && std::ranges::count(text, '.') == 4))
    return refuse("as a JWE or other JSON", "decrypt it with the program that wrote it");
  if (has("-----BEGIN OPENSSH PRIVATE KEY")) {
    const auto blocks = ParsePem(saved);
    if (blocks.ok() && !blocks->empty() &&
        !AsString(blocks->front().der).starts_with("openssh-key-v1\0\0\0\0\4none"sv))
      return refuse("in OpenSSH's format", "convert a copy with `ssh-keygen -p -m PKCS8`");
  }
  return absl::OkStatus();
}

}  // namespace pathseal::crypto
