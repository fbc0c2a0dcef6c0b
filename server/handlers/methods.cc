#include "server/handlers/methods.h"

namespace pathseal::server {
namespace {

using enum Cost;
using enum KeyUse;
using enum Lane;
using enum Right;
using enum Secrecy;
using enum Shape;

constexpr Method kMethods[] = {
    {"Sign", kUnary, kSign, kAudited, kPublic, kByItems, kCurves, Sign},
    {"BatchSign", kUnary, kSign, kAudited, kPublic, kByItems, kCurves, BatchSign},
    {"StreamSign", kBatchStream, kSign, kAudited, kPublic, kByItems, kCurves, BatchSign},
    {"Verify", kUnary, kNone, kNoKey, kPublic, kByItems, kCurves, Verify},
    {"BatchVerify", kUnary, kNone, kNoKey, kPublic, kByItems, kCurves, BatchVerify},
    {"StreamVerify", kBatchStream, kNone, kNoKey, kPublic, kByItems, kCurves, BatchVerify},
    {"Ecdh", kUnary, kEcdh, kAudited, kPublic, kByItems, kCurves, Ecdh},
    {"BatchEcdh", kUnary, kEcdh, kAudited, kPublic, kByItems, kCurves, BatchEcdh},
    {"GetServerInfo", kUnary, kNone, kNoKey, kPublic, kByItems, kKeys, GetServerInfo},

    {"CreateKey", kUnary, kCreate, kAudited, kPublic, kSlow, kKeys, CreateKey},
    {"ImportKey", kUnary, kImport, kAudited, kSecret, kSlow, kKeys, ImportKey},
    {"GetKey", kUnary, kRead, kReads, kPublic, kByItems, kKeys, GetKey},
    {"ListKeys", kUnary, kRead, kNoKey, kPublic, kPage, kKeys, ListKeys},
    {"DeleteKey", kUnary, kDelete, kAudited, kPublic, kSlow, kKeys, DeleteKey},
    {"CreateCsr", kUnary, kCsr, kAudited, kPublic, kByItems, kKeys, CreateCsr},

    {"ValidatePaths", kUnary, kNone, kNoKey, kPublic, kByItems, kRoutes, ValidatePaths},
    {"StreamValidatePaths", kBatchStream, kNone, kNoKey, kPublic, kByItems, kRoutes, ValidatePaths},
    {"SignPaths", kUnary, kPathSign, kAudited, kPublic, kByTargets, kRoutes, SignPaths},
    {"StreamSignPaths", kBatchStream, kPathSign, kAudited, kPublic, kByTargets, kRoutes, SignPaths},
    {"ListRouterKeys", kUnary, kNone, kNoKey, kPublic, kPage, kKeys, ListRouterKeys},
    {"WatchRouterKeys", kRouterKeyChanges, kNone, kNoKey, kPublic, kPage, kKeys, nullptr},
};

}  // namespace

std::span<const Method> AllMethods() { return kMethods; }

}  // namespace pathseal::server
