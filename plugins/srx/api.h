// SRxCryptoAPI, as NIST's BGP-SRx 6.3 calls it. A Big32 is in network order.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "base/byte_reader.h"

namespace pathseal::srx {

struct Big32 {
  uint32_t get() const { return LoadU32(bytes.data()); }
  std::array<uint8_t, 4> bytes;
};

// The bits of a status. Those below 0x10000 are no errors.
enum StatusBit : uint32_t {
  kBadSignature = 1,
  kKeyNotFound = 2,
  kNoData = 0x10000,
  kNoPrefix = 0x20000,
  kBadKey = 0x40000,
  kBadAlgorithm = 0x400000,
  kSyntax = 0x800000,
  // Each plug-in gives these its own meaning.
  kServerFailed = 0x10000000,
  kBadSetting = 0x20000000,
  kNoKeysYet = 0x40000000,
  kInternal = 0x80000000,
};

struct [[gnu::packed]] Key {
  uint8_t algorithm;
  Big32 asn;
  std::array<uint8_t, 20> ski;
  uint16_t size;
  const uint8_t* data;  // A SubjectPublicKeyInfo, or a private key.
};

struct Prefix {
  std::array<uint8_t, 2> afi;
  uint8_t safi;
  std::array<uint8_t, 17> nlri;  // The length in bits, and the address.
};

struct Segment {
  uint8_t pcount, flags;
  Big32 asn;
};

// What the next hop signs (RFC 8205, figure 8), with room for its target, pCount and flags.
struct Hashed {
  struct Hop {
    uint8_t* signature;  // Its segment, from the SKI on.
    uint8_t* message;    // What that signs.
    uint16_t size;
  };

  bool is_plugins_own;  // Then NIST's function would not free it.
  uint32_t size;
  uint8_t* buffer;
  uint16_t count;
  Hop** hops;
};

struct Signature {
  bool is_plugins_own;
  uint8_t algorithm;
  std::array<uint8_t, 20> ski;
  uint16_t size;
  uint8_t* der;
};

struct Validation {
  Big32 own_as;
  uint32_t status;
  const uint8_t* attribute;  // With its flags, type and length.
  const Prefix* prefix;
  std::array<Hashed*, 2> hashed;
};

struct Signing {
  Big32 peer_as;
  const Segment* segment;
  const Prefix* prefix;
  uint32_t unused_own_as;  // Callers differ on its byte order, or leave it 0.
  const uint8_t* ski;
  uint8_t algorithm;
  uint32_t status;
  const Hashed* hashed;  // Null if the route originates here.
  Signature* signature;
};

static_assert(sizeof(Key) == 35 && sizeof(Prefix) == 20 && sizeof(Segment) == 6 &&
              sizeof(Hashed) == 32 && sizeof(Signature) == 32 && sizeof(Validation) == 40 &&
              sizeof(Signing) == 64 && offsetof(Signing, status) == 44);

// Each that can fail returns 1 or 0. `status` may be null.
extern "C" {
int init(const char* value, int level, uint32_t* status);
int release(uint32_t* status);
int validate(Validation* data);  // 1 for valid, 0 for not valid, and -1 for no verdict.
int sign(int count, Signing** data);
uint8_t registerPublicKey(const Key* key, uint8_t source, uint32_t* status);
uint8_t unregisterPublicKey(const Key* key, uint8_t source, uint32_t* status);
uint8_t cleanKeys(uint8_t source, uint32_t* status);
uint8_t registerPrivateKey(const Key* key, uint32_t* status);
uint8_t unregisterPrivateKey(uint32_t big_endian_as, const uint8_t* ski, uint8_t algorithm,
                             uint32_t* status);
uint8_t cleanPrivateKeys(uint32_t* status);
bool freeHashMessage(Hashed* hashed);
bool freeSignature(Signature* signature);
bool isAlgorithmSupported(uint8_t algorithm);
int getDebugLevel();
int setDebugLevel(int level);
}

}  // namespace pathseal::srx
