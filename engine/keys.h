// The rules of key management, and of which key may do what.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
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

// The version whose private half a call uses. It keeps that alive.
struct KeyInUse {
  const crypto::Curve& curve() const { return key->curve(); }
  const crypto::PrivateKey& private_key() const { return *pair->private_key; }

  keystore::KeyHandle key;
  keystore::PairHandle pair;
};

struct NewKey {
  std::string_view name;
  keystore::Purpose purpose = keystore::Purpose::kUnspecified;
  uint32_t asn = 0;
  ByteView id;
};

struct CsrRequest {
  std::string_view name;
  ByteView ski;  // By default the staged version, or else the active one.
  uint32_t router_id = 0;
  std::string_view subject;
  std::span<const std::string_view> alternative_names;
};

struct Csr {
  std::string der;
  crypto::Ski ski;
};

// Arguments are a client's, unchecked: a Purpose may hold any number. Thread-safe.
class Keys {
 public:
  using Result = absl::StatusOr<keystore::KeyHandle>;
  using Permit = keystore::Permit;

  // Says why a version may not become the active one yet.
  using Readiness =
      std::function<absl::Status(const keystore::StoredKey&, const keystore::Version&)>;

  Keys(std::unique_ptr<keystore::KeyStore> store, crypto::Backend backend, bool allow_weak_curves,
       SelfTests& self_tests, Signer& signer);

  // The changes, in key_changes.cc. keystore/versions.h has the rules of versions.
  Result Create(const NewKey& key, std::string_view curve_name = "", const Permit& permit = {});
  Result Import(const NewKey& key, ByteView data, const Permit& permit = {});
  // Without `data`, the new version is made here.
  Result Rotate(std::string_view name, std::optional<ByteView> data, bool stage,
                const Permit& permit = {});
  Result Activate(std::string_view name, ByteView ski, const Readiness& readiness,
                  const Permit& permit = {});
  Result Retire(std::string_view name, ByteView ski, const Permit& permit = {});
  Result SetDisabled(std::string_view name, bool disabled, const Permit& permit = {});
  Result KeepChain(std::string_view name, ByteView chain, const Permit& permit = {});
  absl::Status Delete(std::string_view name, std::span<const ByteView> skis,
                      const Permit& permit = {});

  absl::StatusOr<keystore::KeyHandle> Get(std::string_view name) const;
  absl::StatusOr<KeyPage> List(int32_t page_size, std::string_view page_token,
                               const keystore::KeyStore::NameFilter& filter = {}) const;

  // As in KeyStore.
  absl::Status Reload(const keystore::Reading& reading);
  void Withdraw() { store_->Withdraw(); }

  absl::StatusOr<Csr> CreateCsr(const CsrRequest& request) const;

  // The version with that SKI, or the active one for none, if its private half may be used for
  // `purpose`. Otherwise FAILED_PRECONDITION.
  absl::StatusOr<KeyInUse> GetFor(keystore::Purpose purpose, std::string_view name,
                                  ByteView ski) const;

  // As GetFor, and FAILED_PRECONDITION if nonces from `source` would endanger the key.
  absl::StatusOr<KeyInUse> GetToSign(keystore::Purpose purpose, std::string_view name, ByteView ski,
                                     NonceSource source) const;

  // `call`, which also ends once the key is deleted or disabled, or that version retired. Rotation
  // does not end it. Check it before results leave.
  Call WhileUsable(Call call, const KeyInUse& used) const;

  // FAILED_PRECONDITION if private keys on `curve` are not allowed; INTERNAL if it fails its test.
  absl::Status CheckCurve(const crypto::Curve& curve) const;

  const keystore::KeyStore& store() const { return *store_; }

 private:
  Result Add(const NewKey& key, keystore::PairHandle pair, const Permit& permit);
  absl::StatusOr<keystore::PairHandle> Generate(const crypto::Curve& curve) const;
  absl::StatusOr<keystore::PairHandle> Parse(ByteView data) const;
  absl::StatusOr<KeyInUse> Use(keystore::KeyHandle key, const keystore::Version& version) const;
  absl::Status CheckHasNoTwin(const KeyInUse& used) const;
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
