// The rules of key management, and of which key may do what.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "crypto/base/backend.h"
#include "engine/selftest.h"
#include "engine/signer.h"
#include "keystore/key_store.h"
#include "keystore/stored_key.h"

namespace pathseal::engine {

struct KeyPage {
  std::vector<keystore::KeyHandle> keys;
  std::string next_page_token;  // Empty on the last page.
};

// Arguments are a client's, unchecked: a Purpose may hold any number. Thread-safe.
class Keys {
 public:
  Keys(std::unique_ptr<keystore::KeyStore> store, crypto::Backend backend, bool allow_weak_curves,
       SelfTests& self_tests, Signer& signer);

  absl::StatusOr<keystore::KeyHandle> Create(std::string_view name, std::string_view curve_name,
                                             keystore::Purpose purpose, uint32_t asn,
                                             const keystore::Permit& permit = {});
  absl::StatusOr<keystore::KeyHandle> Import(std::string_view name, ByteView data,
                                             keystore::Purpose purpose, uint32_t asn,
                                             const keystore::Permit& permit = {});
  absl::StatusOr<keystore::KeyHandle> Get(std::string_view name) const;
  absl::StatusOr<KeyPage> List(int32_t page_size, std::string_view page_token,
                               const keystore::KeyStore::NameFilter& filter = {}) const;
  absl::Status Delete(std::string_view name, ByteView ski, const keystore::Permit& permit = {});

  // As in KeyStore.
  absl::Status Reload(const keystore::Reading& reading);
  void Withdraw() { store_->Withdraw(); }

  // The PKCS #10 request of a BGPSEC key, in DER.
  absl::StatusOr<std::string> CreateCsr(std::string_view name, ByteView ski,
                                        uint32_t router_id) const;

  // A key whose private half may be used for `purpose`; otherwise FAILED_PRECONDITION. So is
  // a key whose SKI is not `ski`, unless that is empty.
  absl::StatusOr<keystore::KeyHandle> GetFor(keystore::Purpose purpose, std::string_view name,
                                             ByteView ski) const;

  // As GetFor, and FAILED_PRECONDITION if nonces from `source` would endanger the key.
  absl::StatusOr<keystore::KeyHandle> GetToSign(keystore::Purpose purpose, std::string_view name,
                                                ByteView ski, NonceSource source) const;

  // `call`, which also ends with NOT_FOUND once no stored key has the name, the SKI and the purpose
  // of `key`: its public half alone will not do. Check it before results leave.
  Call WhileStored(Call call, const keystore::StoredKey& key) const;

  // FAILED_PRECONDITION if private keys on `curve` are not allowed; INTERNAL if it fails its test.
  absl::Status CheckCurve(const crypto::Curve& curve) const;

  const keystore::KeyStore& store() const { return *store_; }

 private:
  absl::StatusOr<keystore::KeyHandle> Add(keystore::StoredKey key, const keystore::Permit& permit);
  void PrepareAllToSign();
  void PrepareToSign(const keystore::StoredKey& key);
  void KeepKeysLocked();

  const std::unique_ptr<keystore::KeyStore> store_;
  const crypto::Backend backend_;
  const bool allow_weak_curves_;
  SelfTests& self_tests_;
  Signer& signer_;
};

}  // namespace pathseal::engine
