#include "engine/keys.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "absl/strings/str_cat.h"
#include "crypto/curves/registry.h"
#include "crypto/encoding/csr.h"
#include "crypto/encoding/text.h"

namespace pathseal::engine {
namespace {

using keystore::KeyHandle;
using keystore::Purpose;
using keystore::StoredKey;

// A key takes under 600 bytes in a response, so a page stays well under 1 MiB.
constexpr size_t kMaxPageSize = 1000;

}  // namespace

Keys::Keys(std::unique_ptr<keystore::KeyStore> store, crypto::Backend backend,
           bool allow_weak_curves, Signer& signer)
    : store_(std::move(store)),
      backend_(backend),
      allow_weak_curves_(allow_weak_curves),
      signer_(signer) {
  PrepareAllToSign();
}

absl::Status Keys::Reload() {
  absl::Status status = store_->Reload();
  PrepareAllToSign();
  return status;
}

void Keys::PrepareAllToSign() {
  for (const KeyHandle& key : store_->List("", store_->size())) PrepareToSign(*key);
}

absl::StatusOr<KeyHandle> Keys::Create(std::string_view name, std::string_view curve_name,
                                       Purpose purpose, uint32_t asn) {
  const absl::StatusOr<const crypto::Curve*> curve =
      curve_name.empty() ? &crypto::P256() : crypto::FindCurve(curve_name);
  if (!curve.ok()) return curve.status();
  if (purpose == Purpose::kUnspecified) purpose = Purpose::kSign;
  signer_.CheckForSnapshot();
  return Add(
      StoredKey(std::string(name), purpose, asn, crypto::PrivateKey::Generate(**curve, backend_)));
}

absl::StatusOr<KeyHandle> Keys::Import(std::string_view name, ByteView data, Purpose purpose,
                                       uint32_t asn) {
  absl::StatusOr<StoredKey> key = keystore::ImportKey(name, data, purpose, asn, backend_);
  if (!key.ok()) return key.status();
  return Add(*std::move(key));
}

absl::StatusOr<KeyHandle> Keys::Add(StoredKey key) {
  if (key.private_key) {
    if (absl::Status status = CheckStrength(key.curve()); !status.ok()) return status;
  }
  absl::StatusOr<KeyHandle> added = store_->Add(std::move(key));
  if (added.ok()) PrepareToSign(**added);
  return added;
}

void Keys::PrepareToSign(const StoredKey& key) {
  const bool signs = key.purpose == Purpose::kSign || key.purpose == Purpose::kBgpsec;
  if (signs && CheckStrength(key.curve()).ok()) signer_.Prepare(key.curve());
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

absl::Status Keys::Delete(std::string_view name, ByteView ski) { return store_->Delete(name, ski); }

absl::StatusOr<std::string> Keys::CreateCsr(std::string_view name, uint32_t router_id) const {
  const absl::StatusOr<KeyHandle> key = GetFor(Purpose::kBgpsec, name);
  if (!key.ok()) return key.status();
  return crypto::CreateRouterCsr(*(*key)->private_key, backend_, (*key)->asn, router_id);
}

absl::StatusOr<KeyHandle> Keys::GetFor(Purpose purpose, std::string_view name) const {
  absl::StatusOr<KeyHandle> key = store_->Find(name);
  if (!key.ok()) return key;
  if ((*key)->purpose != purpose) {
    return absl::FailedPreconditionError(
        absl::StrCat("the key ", crypto::Quote(name), " has the purpose ",
                     PurposeName((*key)->purpose), "; this needs ", PurposeName(purpose)));
  }
  if (absl::Status status = CheckStrength((*key)->curve()); !status.ok()) return status;
  return key;
}

absl::StatusOr<KeyHandle> Keys::GetToSign(Purpose purpose, std::string_view name,
                                          NonceSource source) const {
  absl::StatusOr<KeyHandle> key = GetFor(purpose, name);
  // RFC 6979 derives a nonce from the scalar and the digest, but not from the curve.
  if (key.ok() && source == NonceSource::kDeterministic &&
      store_->HasTwinOf(*(*key)->private_key)) {
    return absl::FailedPreconditionError(absl::StrCat(
        "a key on another curve has the private scalar of ", crypto::Quote(name),
        ", so deterministic nonces could reveal both; use hedged ones, or make a new key"));
  }
  return key;
}

Call Keys::WhileStored(Call call, const StoredKey& key) const {
  call.precondition = [this, &key] {
    if (store_->Find(key.name).value_or(nullptr).get() == &key) return absl::OkStatus();
    return absl::NotFoundError(
        absl::StrCat("the key ", crypto::Quote(key.name), " was deleted meanwhile"));
  };
  return call;
}

absl::Status Keys::CheckStrength(const crypto::Curve& curve) const {
  if (allow_weak_curves_ || !curve.is_weak()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat(curve.name, " gives only ", curve.security_bits(),
                   " bits of security; private keys on it need --allow-weak-curves"));
}

}  // namespace pathseal::engine
