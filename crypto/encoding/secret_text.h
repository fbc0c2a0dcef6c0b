// Decoders for text that may spell a private key. Unlike Abseil's, they leave no copy that is not
// wiped, and their branches tell only where the digits are, not which.
#pragma once

#include <optional>
#include <string_view>

#include "base/wiping.h"
#include "crypto/base/secret.h"

namespace pathseal::crypto {

enum class Alphabet { kStandard, kAlsoUrlSafe };

// Takes it with or without padding, and white space.
std::optional<SecretBytes> DecodeSecretBase64(std::string_view text,
                                              Alphabet alphabet = Alphabet::kAlsoUrlSafe);

// Takes either case, a leading 0x or \x, and colons, dashes and white space between bytes.
std::optional<SecretBytes> DecodeSecretHex(std::string_view text);

// Whether all is printable ASCII or white space. Binary keys never are.
bool IsAsciiText(std::string_view text);

}  // namespace pathseal::crypto
