// For tests: BGPsec written straight from the RFCs on OpenSSL, sharing no code with the product.
#pragma once

#include <openssl/types.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace pathseal::reference {

std::string FromHex(std::string_view hex);
std::string BigEndian(uint64_t value, size_t size);

// For EXPECT_PRED2.
inline bool Mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// A few random bytes changed, dropped or added.
std::string Mutate(std::string bytes, std::mt19937& random);

struct Router {
  explicit Router(uint32_t asn, const char* curve = "P-256");  // With a fresh key.

  std::string Sign(std::string_view message) const;
  bool Verifies(std::string_view message, std::string_view signature) const;
  std::string PrivateKeyDer() const;

  uint32_t asn;
  std::shared_ptr<EVP_PKEY> key;
  std::string spki, ski;
};

struct SignedPath {
  // 192.0.2.0/24 by default.
  explicit SignedPath(uint16_t afi = 1, std::string nlri = FromHex("18c00002"));

  // With the same prefix and the hops of `value`, which has one block.
  SignedPath Decode(std::string_view value) const;

  SignedPath Extend(const Router& signer, uint32_t target, uint8_t pcount = 1,
                    uint8_t flags = 0) const;

  // Figure 8, for hop `index` counted from the newest.
  std::string SignedOctets(size_t index, uint32_t target) const;

  // `signers` holds the router of each hop, newest first.
  bool IsValid(const std::vector<Router>& signers, uint32_t target) const;

  std::string SecurePath() const;
  std::string Block(uint8_t suite = 1) const;
  std::string Value() const { return SecurePath() + Block(); }

  // Attributes, and the whole message.
  std::string MpReach(std::string_view path_id = "") const;
  std::string PathAttribute() const;
  std::string Update() const;

  uint16_t afi;
  std::string nlri;
  std::vector<std::string> segments, signatures;  // Newest first.
};

std::string Attribute(uint8_t flags, uint8_t type, std::string_view value);
std::string Origin();
std::string Update(std::string_view attributes, std::string_view nlri = "",
                   std::string_view withdrawn = "");

// RFC 8608, appendix A: AS64496 originates, and AS65536 sends to AS65537.
struct Example {
  std::string prefix, update;
  std::string newest_digest, origin_digest;
};
std::vector<Example> Rfc8608Examples();

struct ExampleKey {
  uint32_t asn;
  std::string ski, spki;
};
std::vector<ExampleKey> Rfc8608Keys();

// The value of PATHSEAL_TEST_DATA, and the path of an installed program. Each is empty if there is
// none, but aborts if CI is set, where no test may be skipped.
std::string PublicDataFolder();
std::string FindProgram(std::string_view name);

}  // namespace pathseal::reference
