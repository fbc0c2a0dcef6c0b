#include "server/access/gate.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/escape.h"
#include "base/status.h"
#include "keystore/stored_key.h"

namespace pathseal::server {

void Gate::SetPolicy(Policy policy) {
  const std::lock_guard lock(mutex_);
  policy_ = std::make_shared<Policy>(std::move(policy));
}

void Gate::SetAuthorities(std::string_view pem) {
  auto authorities = std::make_shared<Authorities>(pem);
  const std::lock_guard lock(mutex_);
  authorities_ = std::move(authorities);
}

absl::Status Gate::Check(const Caller& caller, Right right,
                         std::optional<std::string_view> key) const {
  using enum Right;
  if (right == kNone || caller.door == Door::kOwnerSocket) return absl::OkStatus();
  if (caller.door == Door::kClientSocket) {
    if (right == kRead || right == kSign || right == kPathSign || right == kEcdh)
      return absl::OkStatus();
    return absl::PermissionDeniedError(right == kFailures
                                           ? "the client socket may not see other callers' routes"
                                           : "the client socket may use keys, but not manage them");
  }
  if (caller.identities.empty()) {
    return absl::PermissionDeniedError(
        "over TCP this needs a client certificate with a DNS or URI name, and a grant in the "
        "policy");
  }
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const Policy> policy = policy_;
  const std::shared_ptr<const Authorities> authorities = authorities_;
  lock.unlock();
  RETURN_IF_ERROR(authorities->Check(caller.certificates));
  if (policy->Allows(caller.identities, right, key)) return absl::OkStatus();

  const auto quote = [](std::string* out, const std::string& name) { *out += Quote(name); };
  const std::string what = right == kFailures                  ? ""
                           : !key                              ? " on any key"
                           : keystore::CheckKeyName(*key).ok() ? " on " + Quote(*key)
                                                               : " on a key of that name";
  return absl::PermissionDeniedError(absl::StrCat("the policy does not grant ", RightName(right),
                                                  what, " to ",
                                                  absl::StrJoin(caller.identities, " or ", quote)));
}

}  // namespace pathseal::server
