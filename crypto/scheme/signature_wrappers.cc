#include "crypto/scheme/signature_wrappers.h"

#include <algorithm>

#include "absl/strings/match.h"

namespace pathseal::crypto {

std::string_view NameWrapper(ByteView bytes) {
  using namespace std::string_view_literals;
  const std::string_view text = AsString(bytes);
  const auto starts_near = [&](std::string_view mark) {
    return absl::StrContains(text.substr(0, 32), mark);
  };
  if (text.starts_with("vault:v")) return "Vault's wrapper; take what follows its second colon";
  if (text.starts_with('{') && text.ends_with('}') && starts_near("\""))
    return "JSON, as a service answers; take the signature out of it, such as with jq -r "
           ".Signature";
  if (text.starts_with("eyJ") && std::ranges::count(text, '.') == 2)
    return "a whole JWS token; check it with `pathseal verify --jwt`";
  if (text.starts_with("SSHSIG") || starts_near("BEGIN SSH SIGNATURE"))
    return "OpenSSH's signature of a file, which signs a wrapper; check it with `ssh-keygen -Y`";
  if (starts_near("ecdsa-sha2-")) return "a signature of SSH's protocol; take r and s out of it";
  if (starts_near("BEGIN PGP"))
    return "OpenPGP's signature, which signs a wrapper; check it with gpg";
  if (starts_near("\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07\x02") || starts_near("BEGIN PKCS7") ||
      starts_near("BEGIN CMS")) {
    return "CMS or PKCS #7, which signs a wrapper; check it with `openssl cms -verify`";
  }
  if (text.starts_with("\xd2\x84"))
    return "a COSE_Sign1 message; its last field is r||s, of a wrapper";
  if (text.starts_with("\0\x18\0"sv))
    return "a TPM's structure; have tpm2_sign write it with -f plain";
  if (text.size() > 4 && bytes[1] == text.size() - 2 &&
      (text.substr(0, 3).ends_with('\x30') ? text[0] == '\4'
                                           : text[0] == '\3' && text.substr(2, 2) == "\0\x30"sv)) {
    return "DER inside an OCTET STRING or BIT STRING; take off that header";
  }
  return "";
}

}  // namespace pathseal::crypto
