// The objects that stand for keys, certificates and shared secrets.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "client/blocking/keys.h"
#include "plugins/pkcs11/attributes.h"

namespace pathseal::pkcs11 {

struct Object {
  bool Is(CK_OBJECT_CLASS kind) const { return attributes.Number(CKA_CLASS) == kind; }

  Attributes attributes;
  // Of a stored key's version, with which it stays. Empty for an object of a session.
  std::string key_name, ski;
  size_t part = 0;            // Tells that version's objects apart.
  bool is_whole_key = false;  // Destroying it deletes the stored key.
  // Of a key.
  std::string public_key;  // A SubjectPublicKeyInfo.
  size_t order_bytes = 0;
};
using ObjectHandle = std::shared_ptr<const Object>;

// Its CKA_ID: the one that it was generated with, or else its SKI.
inline std::string_view IdOf(const blocking::KeyVersion& version) {
  return version.id.empty() ? version.ski : version.id;
}

// The private key if there is one, the public key, and the certificates.
absl::StatusOr<std::vector<Object>> ObjectsOf(const blocking::Key& key,
                                              const blocking::KeyVersion& version);

// From a caller's templates.
absl::StatusOr<Object> PublicKeyFrom(const Attributes& wanted);
absl::StatusOr<Object> SecretFrom(const Attributes& wanted, ByteView secret);

// CKA_EC_PARAMS as the server names a curve.
absl::StatusOr<std::string> CurveOf(const Attributes& wanted);

// The SubjectPublicKeyInfo of a point, bare or in an OCTET STRING, on the curve of that
// CKA_EC_PARAMS.
std::string SpkiOf(std::string_view parameters, ByteView point);

}  // namespace pathseal::pkcs11
