#include "bgpsec/testing/reference.h"

#include <openssl/evp.h>
#include <openssl/sha.h>
#include <openssl/x509.h>
#include <unistd.h>

#include <cstdlib>
#include <utility>

#include "absl/log/check.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace pathseal::reference {
namespace {

using Context = std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)>;

const uint8_t* Data(std::string_view bytes) {
  return reinterpret_cast<const uint8_t*>(bytes.data());
}
uint8_t* Buffer(std::string& bytes) { return reinterpret_cast<uint8_t*>(bytes.data()); }

size_t Number(std::string_view bytes) {
  size_t number = 0;
  for (const uint8_t byte : bytes) number = number << 8 | byte;
  return number;
}

std::string Encode(int (*i2d)(const EVP_PKEY*, uint8_t**), const EVP_PKEY* key) {
  std::string der(i2d(key, nullptr), '\0');
  uint8_t* at = Buffer(der);
  CHECK_GT(i2d(key, &at), 0);
  return der;
}

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

std::string FromHex(std::string_view hex) {
  std::string bytes;
  CHECK(absl::HexStringToBytes(absl::StrReplaceAll(hex, {{" ", ""}}), &bytes)) << hex;
  return bytes;
}

std::string BigEndian(uint64_t value, size_t size) {
  std::string bytes;
  while (size-- > 0) bytes += static_cast<char>(value >> 8 * size);
  return bytes;
}

std::string Mutate(std::string bytes, std::mt19937& random) {
  for (size_t edits = 1 + random() % 3; edits > 0 && !bytes.empty(); --edits) {
    const size_t at = random() % bytes.size();
    switch (random() % 4) {
      case 0:
        bytes.erase(at, 1 + random() % 8);
        break;
      case 1:
        bytes.insert(at, 1 + random() % 8, static_cast<char>(random()));
        break;
      default:
        bytes[at] = static_cast<char>(bytes[at] ^ (1 + random() % 255));
    }
  }
  return bytes;
}

Router::Router(uint32_t asn, const char* curve)
    : asn(asn),
      key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", curve), EVP_PKEY_free),
      spki(Encode(i2d_PUBKEY, key.get())),
      ski(SHA_DIGEST_LENGTH, '\0') {
  const std::string point = Encode(i2d_PublicKey, key.get());
  SHA1(Data(point), point.size(), Buffer(ski));
}

std::string Router::Sign(std::string_view message) const {
  const Context context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  std::string signature(EVP_PKEY_get_size(key.get()), '\0');
  size_t size = signature.size();
  CHECK(EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, key.get()) == 1 &&
        EVP_DigestSign(context.get(), Buffer(signature), &size, Data(message), message.size()) ==
            1);
  return signature.substr(0, size);
}

bool Router::Verifies(std::string_view message, std::string_view signature) const {
  const Context context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  return EVP_DigestVerifyInit(context.get(), nullptr, EVP_sha256(), nullptr, key.get()) == 1 &&
         EVP_DigestVerify(context.get(), Data(signature), signature.size(), Data(message),
                          message.size()) == 1;
}

std::string Router::PrivateKeyDer() const { return Encode(i2d_PrivateKey, key.get()); }

SignedPath::SignedPath(uint16_t afi, std::string nlri) : afi(afi), nlri(std::move(nlri)) {}

SignedPath SignedPath::Decode(std::string_view value) const {
  SignedPath path(afi, nlri);
  const size_t end = Number(value.substr(0, 2));
  for (size_t at = 2; at < end; at += 6) path.segments.emplace_back(value.substr(at, 6));
  for (size_t at = end + 3; at < value.size(); at += path.signatures.back().size()) {
    path.signatures.emplace_back(value.substr(at, 22 + Number(value.substr(at + 20, 2))));
  }
  CHECK(path.Value() == value) << "not one well-formed block of suite 1";
  return path;
}

SignedPath SignedPath::Extend(const Router& signer, uint32_t target, uint8_t pcount,
                              uint8_t flags) const {
  SignedPath path = *this;
  path.segments.insert(path.segments.begin(),
                       BigEndian(pcount, 1) + BigEndian(flags, 1) + BigEndian(signer.asn, 4));
  path.signatures.emplace(path.signatures.begin());
  const std::string signature = signer.Sign(path.SignedOctets(0, target));
  path.signatures[0] = signer.ski + BigEndian(signature.size(), 2) + signature;
  return path;
}

std::string SignedPath::SignedOctets(size_t index, uint32_t target) const {
  std::string octets = BigEndian(target, 4);
  for (size_t i = index; i + 1 < segments.size(); ++i) octets += signatures[i + 1] + segments[i];
  return octets + segments.back() + "\1" + BigEndian(afi, 2) + "\1" + nlri;
}

bool SignedPath::IsValid(const std::vector<Router>& signers, uint32_t target) const {
  if (segments.size() != signers.size() || signatures.size() != signers.size()) return false;
  for (size_t i = 0; i < signers.size(); target = signers[i++].asn) {
    if (Number(segments[i].substr(2)) != signers[i].asn ||
        !signatures[i].starts_with(signers[i].ski) ||
        !signers[i].Verifies(SignedOctets(i, target), signatures[i].substr(22))) {
      return false;
    }
  }
  return true;
}

std::string SignedPath::SecurePath() const {
  return BigEndian(2 + 6 * segments.size(), 2) + absl::StrJoin(segments, "");
}

std::string SignedPath::Block(uint8_t suite) const {
  const std::string body = absl::StrJoin(signatures, "");
  return BigEndian(3 + body.size(), 2) + BigEndian(suite, 1) + body;
}

std::string SignedPath::MpReach(std::string_view path_id) const {
  const std::string next_hop(afi == 1 ? 4 : 16, '\x20');
  return Attribute(0x80, 14,
                   absl::StrCat(BigEndian(afi, 2), "\1", BigEndian(next_hop.size(), 1), next_hop,
                                BigEndian(0, 1), path_id, nlri));
}

std::string SignedPath::PathAttribute() const { return Attribute(0x90, 33, Value()); }

std::string SignedPath::Update() const {
  return reference::Update(Origin() + MpReach() + PathAttribute());
}

std::string Attribute(uint8_t flags, uint8_t type, std::string_view value) {
  return absl::StrCat(BigEndian(flags, 1), BigEndian(type, 1),
                      BigEndian(value.size(), (flags & 0x10) != 0 ? 2 : 1), value);
}

std::string Origin() { return Attribute(0x40, 1, BigEndian(0, 1)); }

std::string Update(std::string_view attributes, std::string_view nlri, std::string_view withdrawn) {
  const std::string body = absl::StrCat(BigEndian(withdrawn.size(), 2), withdrawn,
                                        BigEndian(attributes.size(), 2), attributes, nlri);
  return std::string(16, '\xff') + BigEndian(19 + body.size(), 2) + "\2" + body;
}

// The RFC prints attribute type 30 where these have the assigned 33. The type is not signed.
std::vector<Example> Rfc8608Examples() {
  return {
      {"192.0.2.0/24",
       FromHex("ffffffffffffffffffffffffffffffff010302000000ec4001010280040400000000800e0d000101"
               "04c63364640018c00002902100cd000e01000001000001000000fbf000bf0147f23bf1ab2f8a9d26"
               "864ebbd8df2711c74406ec00483046022100efd48b2aacb6a8fd1140dd9cd45e81d69d2c877b56aa"
               "f991c34d0ea84eaf371602210090f2c129abb2f39b6a07963bd555a87ab2b7333b7b91f1668fd861"
               "8c83fac3f1ab4d910f55cae71a215ef3cafe3acc45b5eec15400483046022100efd48b2aacb6a8fd"
               "1140dd9cd45e81d69d2c877b56aaf991c34d0ea84eaf37160221008e21f60e44c6066c8b8a95a3c0"
               "9d3ad4379585a2d728eead07a17ed7aa055eca"),
       FromHex("014f24dae2a52190b0805c605db06354223e93ba411d3d82a3ec2636520c5f84"),
       FromHex("2133e5caa026be073d9c1b4efeb9b9779f20f8f5de29fa9840009f6047d08154")},
      {"2001:db8::/32",
       FromHex("ffffffffffffffffffffffffffffffff011002000000f94001010280040400000000800e1a000201"
               "10fd0000000000000000000000c6336464002020010db8902100cd000e01000001000001000000fb"
               "f000bf0147f23bf1ab2f8a9d26864ebbd8df2711c74406ec00483046022100efd48b2aacb6a8fd11"
               "40dd9cd45e81d69d2c877b56aaf991c34d0ea84eaf3716022100d1b94f6251046d2136a105b0f472"
               "7cc5bcd674d97d28e61b8f43bdde91c30626ab4d910f55cae71a215ef3cafe3acc45b5eec1540048"
               "3046022100efd48b2aacb6a8fd1140dd9cd45e81d69d2c877b56aaf991c34d0ea84eaf3716022100"
               "e2a02c68fe53cb96934c781f5a14a2971979200c9156edf855058e8053f4acd3"),
       FromHex("4449ec708dec5c8500c2178c72fe4c79ffa93c953161012dee7eee0546af5fd0"),
       FromHex("8a0cd3e98e551045821d804601d655fc521189df4db0287d84acfc77556d06c7")},
  };
}

std::vector<ExampleKey> Rfc8608Keys() {
  return {
      {64496, FromHex("ab4d910f55cae71a215ef3cafe3acc45b5eec154"),
       FromHex("3059301306072a8648ce3d020106082a8648ce3d030107034200047391babb92a0cb3be10e59b19e"
               "bffb214e04a91e0cba1b139a7d38d90f77e55aa05b8e695678e0fa16904b55d9d4f5c0dfc58895ee"
               "50bc4f75d205a25bd36ff5")},
      {65536, FromHex("47f23bf1ab2f8a9d26864ebbd8df2711c74406ec"),
       FromHex("3059301306072a8648ce3d020106082a8648ce3d0301070342000428fc5fe9afcf5f4cab3f5f85cb"
               "212fc1e9d0e0dbeaee425bd2f0d3175aa0e989ea9b603e38f35fb329df495641f2ba040f1c3ac613"
               "8307f257cba6b8b588f41f")},
  };
}

std::string PublicDataFolder() {
  std::string folder = Environment("PATHSEAL_TEST_DATA");
  CHECK(!folder.empty() || Environment("CI").empty()) << "CI must set PATHSEAL_TEST_DATA";
  return folder;
}

std::string FindProgram(std::string_view name) {
  for (const std::string_view folder : absl::StrSplit(Environment("PATH") + ":/usr/bin", ':')) {
    std::string path = absl::StrCat(folder, "/", name);
    if (access(path.c_str(), X_OK) == 0) return path;
  }
  CHECK(Environment("CI").empty()) << "CI must install " << name;
  return "";
}

}  // namespace pathseal::reference
