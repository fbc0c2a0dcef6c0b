#include "server/methods.h"

namespace pathseal::server {
namespace {

using enum Right;
using enum Cost;

constexpr Method kMethods[] = {
    {"Sign", kSign, Sign},
    {"BatchSign", kSign, BatchSign},
    {"StreamSign", kSign, BatchSign},
    {"Verify", kNone, Verify},
    {"BatchVerify", kNone, BatchVerify},
    {"StreamVerify", kNone, BatchVerify},
    {"Ecdh", kEcdh, Ecdh},
    {"BatchEcdh", kEcdh, BatchEcdh},
    {"GetServerInfo", kNone, GetServerInfo},

    {"CreateKey", kCreate, CreateKey, kSlow},
    {"ImportKey", kImport, ImportKey, kSlow},
    {"GetKey", kRead, GetKey},
    {"ListKeys", kRead, ListKeys, kPage},
    {"DeleteKey", kDelete, DeleteKey, kSlow},
    {"CreateCsr", kCsr, CreateCsr},

    {"ValidatePaths", kNone, ValidatePaths},
    {"StreamValidatePaths", kNone, ValidatePaths},
    {"SignPaths", kPathSign, SignPaths, kByTargets},
    {"StreamSignPaths", kPathSign, SignPaths, kByTargets},
    {"ListRouterKeys", kNone, ListRouterKeys, kPage},
    {"WatchRouterKeys", kNone, nullptr},
};

}  // namespace

std::span<const Method> AllMethods() { return kMethods; }

}  // namespace pathseal::server
