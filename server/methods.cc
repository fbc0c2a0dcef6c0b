#include "server/methods.h"

#include "absl/strings/str_cat.h"

namespace pathseal::server {
namespace {

using enum Access;
using enum Cost;

constexpr Method kMethods[] = {
    {"Sign", kRestricted, Sign},
    {"BatchSign", kRestricted, BatchSign},
    {"StreamSign", kRestricted, BatchSign},
    {"Verify", kOpen, Verify},
    {"BatchVerify", kOpen, BatchVerify},
    {"StreamVerify", kOpen, BatchVerify},
    {"Ecdh", kRestricted, Ecdh},
    {"BatchEcdh", kRestricted, BatchEcdh},
    {"GetServerInfo", kOpen, GetServerInfo},

    {"CreateKey", kRestricted, CreateKey, kSlow},
    {"ImportKey", kRestricted, ImportKey, kSlow},
    {"GetKey", kRestricted, GetKey},
    {"ListKeys", kRestricted, ListKeys, kSlow},
    {"DeleteKey", kRestricted, DeleteKey, kSlow},
    {"CreateCsr", kRestricted, CreateCsr},

    {"ValidatePaths", kOpen, ValidatePaths},
    {"StreamValidatePaths", kOpen, ValidatePaths},
    {"SignPaths", kRestricted, SignPaths},
    {"StreamSignPaths", kRestricted, SignPaths},
    {"ListRouterKeys", kOpen, ListRouterKeys, kSlow},
    {"WatchRouterKeys", kOpen, nullptr},
};

}  // namespace

std::span<const Method> AllMethods() { return kMethods; }

absl::Status Authorize(Caller caller, const Method& method) {
  if (caller == Caller::kOwner || method.access == kOpen) return absl::OkStatus();
  return absl::PermissionDeniedError(absl::StrCat(
      method.name, " is not offered over plaintext TCP; call it on the server's socket"));
}

}  // namespace pathseal::server
