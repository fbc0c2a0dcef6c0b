#include "engine/keys.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/escape.h"
#include "base/status.h"
#include "crypto/encoding/csr.h"
#include "keystore/locked_allocator.h"

namespace pathseal::engine {
namespace {

using keystore::KeyHandle;
using keystore::Purpose;
using keystore::StoredKey;

constexpr size_t kMaxPageSize = 1000, kMaxPageBytes = 1 << 20;

// At least what a key takes in a response. The largest fits a page.
size_t SizeInPage(const StoredKey& key) {
  constexpr size_t kKeyBytes = 450, kVersionBytes = 450;
  size_t size = kKeyBytes;
  for (const keystore::Version& version : key.versions) {
    size += kVersionBytes;
    for (const std::string& certificate : version.chain) size += certificate.size();
  }
  return size;
}

template <class... Parts>
absl::Status Unusable(const StoredKey& key, const Parts&... parts) {
  return absl::FailedPreconditionError(absl::StrCat("the key ", Quote(key.name), " ", parts...));
}

absl::Status CheckEnabled(const StoredKey& key) {
  return key.disabled ? Unusable(key, "is disabled, and only verifies") : absl::OkStatus();
}

// Whether the request is of the kind that its key may have.
absl::Status CheckFit(const StoredKey& key, const CsrRequest& request) {
  const bool has_names = !request.subject.empty() || !request.alternative_names.empty();
  if (key.purpose == Purpose::kBgpsec) {
    if (!has_names) return absl::OkStatus();
    return Unusable(key,
                    "is a router key, so its request is that of RFC 8209, with no names of yours");
  }
  if (key.purpose != Purpose::kSign)
    return Unusable(key, "has the purpose ", PurposeName(key.purpose),
                    "; a request needs SIGN or BGPSEC");
  if (has_names && request.router_id == 0) return absl::OkStatus();
  return Unusable(key,
                  "has the purpose SIGN, so its request needs a subject or an alternative name; a "
                  "router's ID is for a BGPSEC key");
}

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
  for (const KeyHandle& key : store_->List("", SIZE_MAX)) PrepareToSign(*key);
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
  size_t fitting = 0;
  for (size_t bytes = 0; fitting < std::min(size, page.keys.size()); ++fitting) {
    bytes += SizeInPage(*page.keys[fitting]);
    if (bytes > kMaxPageBytes) break;
  }
  if (page.keys.size() > fitting) {
    page.keys.resize(fitting);
    page.next_page_token = page.keys.back()->name;
  }
  return page;
}

absl::StatusOr<Csr> Keys::CreateCsr(const CsrRequest& request) const {
  ASSIGN_OR_RETURN(const KeyHandle key, store_->Find(request.name));
  ASSIGN_OR_RETURN(const keystore::Version* version, request.ski.empty()
                                                         ? key->InState(keystore::State::kStaged)
                                                         : FindVersion(*key, request.ski));
  RETURN_IF_ERROR(CheckFit(*key, request));
  ASSIGN_OR_RETURN(const KeyInUse used, Use(key, version != nullptr ? *version : key->active()));
  const bool is_router = key->purpose == Purpose::kBgpsec;
  if (!is_router) RETURN_IF_ERROR(CheckHasNoTwin(used));  // A request's nonce is deterministic.
  ASSIGN_OR_RETURN(
      std::string der,
      is_router ? crypto::CreateRouterCsr(used.private_key(), backend_, key->asn, request.router_id)
                : crypto::CreateCsr(used.private_key(), backend_, request.subject,
                                    request.alternative_names));
  return Csr{std::move(der), used.pair->ski};
}

absl::StatusOr<KeyInUse> Keys::Use(KeyHandle key, const keystore::Version& version) const {
  RETURN_IF_ERROR(CheckEnabled(*key));
  RETURN_IF_ERROR(CheckCurve(key->curve()));
  return KeyInUse{std::move(key), version.pair};
}

absl::StatusOr<KeyInUse> Keys::GetFor(Purpose purpose, std::string_view name, ByteView ski) const {
  ASSIGN_OR_RETURN(KeyHandle key, store_->Find(name));
  ASSIGN_OR_RETURN(const keystore::Version* version,
                   ski.empty() ? &key->active() : FindVersion(*key, ski));
  if (key->purpose != purpose)
    return Unusable(*key, "has the purpose ", PurposeName(key->purpose), "; this needs ",
                    PurposeName(purpose));
  // A pin must not get round the wait for the RPKI.
  if (purpose == Purpose::kBgpsec && version->state == keystore::State::kStaged)
    return Unusable(*key, "has that version staged, so it signs no path yet");
  return Use(std::move(key), *version);
}

absl::StatusOr<KeyInUse> Keys::GetToSign(Purpose purpose, std::string_view name, ByteView ski,
                                         NonceSource source) const {
  absl::StatusOr<KeyInUse> used = GetFor(purpose, name, ski);
  if (used.ok() && source == NonceSource::kDeterministic) RETURN_IF_ERROR(CheckHasNoTwin(*used));
  return used;
}

// RFC 6979 derives a nonce from the scalar and the digest, but not from the curve.
absl::Status Keys::CheckHasNoTwin(const KeyInUse& used) const {
  if (!store_->HasTwinOf(*used.pair)) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "a key on another curve has the private scalar of ", Quote(used.key->name),
      ", so deterministic nonces could reveal both; use hedged ones, or make a new key"));
}

Call Keys::WhileUsable(Call call, const KeyInUse& used) const {
  call.precondition = [this, &used] {
    const absl::StatusOr<KeyHandle> stored = store_->Find(used.key->name);
    // Its public half alone, imported under the same name, will not do.
    const bool is_same = stored.ok() && (*stored)->purpose == used.key->purpose &&
                         (*stored)->Find(used.pair->ski) != nullptr;
    if (!is_same)
      return absl::NotFoundError(
          absl::StrCat("the key ", Quote(used.key->name), " was deleted meanwhile"));
    RETURN_IF_ERROR(FindVersion(**stored, used.pair->ski).status());
    return CheckEnabled(**stored);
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
