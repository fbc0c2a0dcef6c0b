#include "engine/keys.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/escape.h"
#include "base/status.h"
#include "crypto/curves/registry.h"
#include "crypto/encoding/csr.h"
#include "keystore/locked_allocator.h"

namespace pathseal::engine {
namespace {

using keystore::KeyHandle;
using keystore::Purpose;
using keystore::StoredKey;

// A key takes under 600 bytes in a response, so a page stays well under 1 MiB.
constexpr size_t kMaxPageSize = 1000;

}  // namespace

Keys::Keys(std::unique_ptr<keystore::KeyStore> store, crypto::Backend backend,
           bool allow_weak_curves, SelfTests& self_tests, Signer& signer)
    : store_(std::move(store)),
      backend_(backend),
      allow_weak_curves_(allow_weak_curves),
      self_tests_(self_tests),
      signer_(signer) {
  PrepareAllToSign();
}

absl::Status Keys::Reload(const keystore::Reading& reading) {
  absl::Status status = store_->Reload(reading);
  PrepareAllToSign();
  return status;
}

// Stored keys come first: a signature can do without the pool.
void Keys::KeepKeysLocked() {
  while (!keystore::LockSecrets() && signer_.GiveUpAPool()) {
  }
}

void Keys::PrepareAllToSign() {
  KeepKeysLocked();
  for (const KeyHandle& key : store_->List("", store_->size())) PrepareToSign(*key);
}

absl::StatusOr<KeyHandle> Keys::Create(std::string_view name, std::string_view curve_name,
                                       Purpose purpose, uint32_t asn,
                                       const keystore::Permit& permit) {
  ASSIGN_OR_RETURN(const crypto::Curve* curve,
                   crypto::FindCurve(curve_name.empty() ? "P-256" : curve_name));
  if (purpose == Purpose::kUnspecified) purpose = Purpose::kSign;
  RETURN_IF_ERROR(CheckCurve(*curve));
  return Add(
      StoredKey(std::string(name), purpose, asn, crypto::PrivateKey::Generate(*curve, backend_)),
      permit);
}

absl::StatusOr<KeyHandle> Keys::Import(std::string_view name, ByteView data, Purpose purpose,
                                       uint32_t asn, const keystore::Permit& permit) {
  ASSIGN_OR_RETURN(StoredKey key, keystore::ImportKey(name, data, purpose, asn, backend_));
  RETURN_IF_ERROR(key.private_key ? CheckCurve(key.curve()) : self_tests_.Check(key.curve()));
  return Add(std::move(key), permit);
}

absl::StatusOr<KeyHandle> Keys::Add(StoredKey key, const keystore::Permit& permit) {
  ASSIGN_OR_RETURN(KeyHandle added, store_->Add(std::move(key), permit));
  KeepKeysLocked();
  PrepareToSign(*added);
  return added;
}

void Keys::PrepareToSign(const StoredKey& key) {
  const bool signs = key.purpose == Purpose::kSign || key.purpose == Purpose::kBgpsec;
  if (signs && CheckCurve(key.curve()).ok()) signer_.Prepare(key.curve());
}

absl::StatusOr<KeyHandle> Keys::Get(std::string_view name) const { return store_->Find(name); }

// The token is the last name of the page before, so changes meanwhile skip and repeat nothing.
absl::StatusOr<KeyPage> Keys::List(int32_t page_size, std::string_view page_token,
                                   const keystore::KeyStore::NameFilter& filter) const {
  if (page_size < 0) return absl::InvalidArgumentError("page_size is negative");
  if (!page_token.empty() && !keystore::CheckKeyName(page_token).ok()) {
    return absl::InvalidArgumentError("page_token is not the next_page_token of an earlier page");
  }
  const size_t size = page_size == 0 ? kMaxPageSize : std::min<size_t>(page_size, kMaxPageSize);
  KeyPage page{.keys = store_->List(page_token, size + 1, filter)};
  if (page.keys.size() > size) {
    page.keys.pop_back();
    page.next_page_token = page.keys.back()->name;
  }
  return page;
}

absl::Status Keys::Delete(std::string_view name, ByteView ski, const keystore::Permit& permit) {
  return store_->Delete(name, ski, permit);
}

absl::StatusOr<std::string> Keys::CreateCsr(std::string_view name, ByteView ski,
                                            uint32_t router_id) const {
  ASSIGN_OR_RETURN(const KeyHandle key, GetFor(Purpose::kBgpsec, name, ski));
  return crypto::CreateRouterCsr(*key->private_key, backend_, key->asn, router_id);
}

absl::StatusOr<KeyHandle> Keys::GetFor(Purpose purpose, std::string_view name, ByteView ski) const {
  if (!ski.empty() && ski.size() != sizeof(crypto::Ski)) {
    return BadInput("ski has ", ski.size(), " bytes; an SKI has ", sizeof(crypto::Ski));
  }
  ASSIGN_OR_RETURN(KeyHandle key, store_->Find(name));
  if (!ski.empty() && !std::ranges::equal(ski, key->ski)) {
    return absl::FailedPreconditionError(absl::StrCat("the name ", Quote(name),
                                                      " now stands for another key, with the SKI ",
                                                      absl::BytesToHexString(AsString(key->ski))));
  }
  if (key->purpose != purpose) {
    return absl::FailedPreconditionError(absl::StrCat("the key ", Quote(name), " has the purpose ",
                                                      PurposeName(key->purpose), "; this needs ",
                                                      PurposeName(purpose)));
  }
  RETURN_IF_ERROR(CheckCurve(key->curve()));
  return key;
}

absl::StatusOr<KeyHandle> Keys::GetToSign(Purpose purpose, std::string_view name, ByteView ski,
                                          NonceSource source) const {
  absl::StatusOr<KeyHandle> key = GetFor(purpose, name, ski);
  // RFC 6979 derives a nonce from the scalar and the digest, but not from the curve.
  if (key.ok() && source == NonceSource::kDeterministic && store_->HasTwinOf(**key)) {
    return absl::FailedPreconditionError(absl::StrCat(
        "a key on another curve has the private scalar of ", Quote(name),
        ", so deterministic nonces could reveal both; use hedged ones, or make a new key"));
  }
  return key;
}

Call Keys::WhileStored(Call call, const StoredKey& key) const {
  call.precondition = [this, &key] {
    const absl::StatusOr<KeyHandle> stored = store_->Find(key.name);
    if (stored.ok() && (*stored)->ski == key.ski && (*stored)->purpose == key.purpose)
      return absl::OkStatus();
    return absl::NotFoundError(absl::StrCat("the key ", Quote(key.name), " was deleted meanwhile"));
  };
  return call;
}

absl::Status Keys::CheckCurve(const crypto::Curve& curve) const {
  if (allow_weak_curves_ || !curve.is_weak()) return self_tests_.Check(curve);
  return absl::FailedPreconditionError(
      absl::StrCat(curve.name, " gives only ", curve.security_bits(),
                   " bits of security; private keys on it need --allow-weak-curves"));
}

}  // namespace pathseal::engine
