#include "plugins/srx/vault.h"

#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/escape.h"
#include "base/files.h"
#include "base/status.h"
#include "base/unicode.h"
#include "crypto/encoding/public_key.h"
#include "plugins/host.h"
#include "rpki/files/vault_list.h"

namespace pathseal::srx {
namespace {

constexpr size_t kLargestList = 64 << 20, kLargestKey = 64 << 10;
constexpr uint8_t kVaultSource = 0;  // As in NIST's plug-in.

void Tell(const absl::Status& status) {
  if (!status.ok()) plugins::Say("init", Printable(status.message()));
}

absl::Status LoadKey(const std::filesystem::path& list, bool is_private, uint32_t asn, ByteView ski,
                     Validator& validator, Signer& signer) {
  const std::filesystem::path path = rpki::PathInVault(list, ski, is_private ? ".der" : ".cert");
  ASSIGN_OR_RETURN(const SecretBytes saved, ReadSecretFile(path, kLargestKey));
  if (is_private) return signer.Add(asn, ski, saved);
  ASSIGN_OR_RETURN(const crypto::PublicKey key,
                   At(PrintablePath(path), crypto::ParsePublicKey(saved)));
  return validator.Add(asn, ski, AsBytes(crypto::EncodeSpki(key)), kVaultSource);
}

absl::Status LoadList(const std::filesystem::path& list, bool is_private, Validator& validator,
                      Signer& signer) {
  ASSIGN_OR_RETURN(const SecretBytes saved, ReadSecretFile(list, kLargestList));
  ASSIGN_OR_RETURN(const SecretBytes text, At(PrintablePath(list), SecretToUtf8(saved)));
  const auto load = [&](uint32_t asn, ByteView ski) {
    Tell(LoadKey(list, is_private, asn, ski, validator, signer));
    return absl::OkStatus();
  };
  const auto skip = [&](std::string_view line) {
    Tell(BadInput(PrintablePath(list), ": the line ", Quote(line), " is not AS-SKI: hex"));
  };
  return At(PrintablePath(list), rpki::ForEachVaultLine(AsString(text), load, skip));
}

}  // namespace

absl::Status LoadVault(std::string_view value, Validator& validator, Signer& signer) {
  for (std::string_view part : absl::StrSplit(value, ';', absl::SkipWhitespace())) {
    part = absl::StripAsciiWhitespace(part);
    const bool is_private = absl::ConsumePrefix(&part, "PRIV:");
    if (!is_private && !absl::ConsumePrefix(&part, "PUB:"))
      return plugins::Refusal(kBadSetting, "init_value must be empty, or PUB:FILE;PRIV:FILE, not ",
                              Quote(value));
    Tell(LoadList(part, is_private, validator, signer));
  }
  return absl::OkStatus();
}

}  // namespace pathseal::srx
