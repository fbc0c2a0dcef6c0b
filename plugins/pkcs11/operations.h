// What is done with a key. The server does the arithmetic, and messages are hashed here.
#pragma once

#include <openssl/evp.h>

#include <span>
#include <string>

#include "client/blocking/client.h"
#include "crypto/encoding/x509.h"
#include "plugins/pkcs11/objects.h"

namespace pathseal::pkcs11 {

struct Mechanism {
  CK_MECHANISM_TYPE type;
  CK_FLAGS uses;
  const EVP_MD* (*hash)() = nullptr;
};
std::span<const Mechanism> AllMechanisms();

// A signature or a verification, from its C_SignInit or C_VerifyInit on.
class Operation {
 public:
  // `use` is CKF_SIGN or CKF_VERIFY.
  static absl::StatusOr<Operation> Begin(CK_FLAGS use, const CK_MECHANISM* mechanism,
                                         ObjectHandle key);

  absl::Status Add(ByteView part);

  // Signatures are r and s, each as wide as the curve's order.
  size_t signature_size() const { return 2 * key_->order_bytes; }

  // Either ends it.
  absl::Status Sign(blocking::Client& server, std::span<uint8_t> signature);
  absl::Status Verify(blocking::Client& server, ByteView signature);

 private:
  absl::StatusOr<std::string> Digest();

  ObjectHandle key_;
  crypto::Owned<EVP_MD_CTX, EVP_MD_CTX_free> hash_;  // Null for CKM_ECDSA.
  std::string digest_;                               // Then its leading bytes.
};

// CKM_ECDH1_DERIVE, without a key derivation function.
absl::StatusOr<SecretBytes> Agree(blocking::Client& server, const CK_MECHANISM* mechanism,
                                  const Object& key);

// CKM_EC_KEY_PAIR_GEN.
absl::StatusOr<blocking::Key> Generate(blocking::Client& server, const CK_MECHANISM* mechanism,
                                       const Attributes& public_half,
                                       const Attributes& private_half);

}  // namespace pathseal::pkcs11
