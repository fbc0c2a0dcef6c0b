// Telling that bytes hold a private key, so that they are neither replaced nor sent.
#pragma once

#include <optional>
#include <string_view>

#include "base/bytes.h"

namespace pathseal::crypto {

// Of any algorithm, encrypted or not, and perhaps cut short: PEM, DER, PKCS #12, a JWK, COSE,
// PuTTY's form or a file of our own store; also in UTF-16, hex or base64. A bare scalar looks like
// any number.
bool HoldsPrivateKey(ByteView saved);

// The text of the string "d", a JWK's private number, found without the copies that a parser makes.
std::optional<std::string_view> FindPrivateMember(std::string_view json);

}  // namespace pathseal::crypto
