// DER elements, through OpenSSL's lowest ASN.1 layer. Its key decoders are not used: they multiply
// points, copy secrets, and take a thousand times as long.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/wiping.h"
#include "crypto/base/integer.h"
#include "crypto/base/secret.h"

namespace pathseal::crypto::der {

enum Tag : uint8_t {
  kInteger = 0x02,
  kBitString = 0x03,
  kOctetString = 0x04,
  kOid = 0x06,
  kPrintableString = 0x13,
  kSequence = 0x30,
  kSet = 0x31,
  kContext0 = 0xa0,
  kContext1 = 0xa1,
};

// Walks the elements that lie side by side in `bytes`.
class Reader {
 public:
  explicit Reader(ByteView bytes) : rest_(bytes) {}

  // If the next element is whole and has this tag, consumes it and returns its contents.
  std::optional<ByteView> Read(Tag tag);

  // The same, for a BIT STRING of whole bytes.
  std::optional<ByteView> ReadBits();

  bool NextIs(Tag tag) const { return !rest_.empty() && rest_[0] == tag; }
  ByteView rest() const { return rest_; }

 private:
  ByteView rest_;
};

// The contents of `bytes`, if that is exactly one SEQUENCE.
std::optional<ByteView> SoleSequence(ByteView bytes);

// Whole elements. They may hold a private key.
SecretBytes Element(Tag tag, std::initializer_list<ByteView> contents);
SecretBytes Bits(ByteView bytes);
SecretBytes Number(const Integer& value);  // Public, and below 2^575.
SecretBytes Oid(std::string_view dotted);

// From the contents of an OBJECT IDENTIFIER: OpenSSL's name for it, or else its dotted form.
std::string OidName(ByteView contents);

}  // namespace pathseal::crypto::der
