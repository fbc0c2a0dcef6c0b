#include "server/handlers/methods.h"

namespace pathseal::server {
namespace {

using enum Cost;
using enum KeyUse;
using enum Lane;
using enum Right;
using enum Secrecy;
using enum Shape;

constexpr std::optional<Items> kNoItems;
constexpr Items One(Operation operation) { return {operation, false}; }
constexpr Items Many(Operation operation) { return {operation, true}; }

constexpr Method kMethods[] = {
    {"Sign", kUnary, kSign, kAudited, kPublic, kByItems, kCurves, One(Operation::kSign), Sign},
    {"BatchSign", kUnary, kSign, kAudited, kPublic, kByItems, kCurves, Many(Operation::kSign),
     BatchSign},
    {"StreamSign", kBatchStream, kSign, kAudited, kPublic, kByItems, kCurves,
     Many(Operation::kSign), BatchSign},
    {"Verify", kUnary, kNone, kNoKey, kPublic, kByItems, kCurves, One(Operation::kVerify), Verify},
    {"BatchVerify", kUnary, kNone, kNoKey, kPublic, kByItems, kCurves, Many(Operation::kVerify),
     BatchVerify},
    {"StreamVerify", kBatchStream, kNone, kNoKey, kPublic, kByItems, kCurves,
     Many(Operation::kVerify), BatchVerify},
    {"Ecdh", kUnary, kEcdh, kAudited, kPublic, kByItems, kCurves, One(Operation::kEcdh), Ecdh},
    {"BatchEcdh", kUnary, kEcdh, kAudited, kPublic, kByItems, kCurves, Many(Operation::kEcdh),
     BatchEcdh},
    {"GetServerInfo", kUnary, kNone, kNoKey, kPublic, kByItems, kKeys, kNoItems, GetServerInfo},

    {"CreateKey", kUnary, kCreate, kAudited, kPublic, kSlow, kKeys, kNoItems, CreateKey},
    {"ImportKey", kUnary, kImport, kAudited, kSecret, kSlow, kKeys, kNoItems, ImportKey},
    {"GetKey", kUnary, kRead, kReads, kPublic, kByItems, kKeys, kNoItems, GetKey},
    {"ListKeys", kUnary, kRead, kNoKey, kPublic, kPage, kKeys, kNoItems, ListKeys},
    {"DeleteKey", kUnary, kDelete, kAudited, kPublic, kSlow, kKeys, kNoItems, DeleteKey},
    {"CreateCsr", kUnary, kCsr, kAudited, kPublic, kByItems, kKeys, kNoItems, CreateCsr},
    {"RotateKey", kUnary, kRotate, kAudited, kSecret, kSlow, kKeys, kNoItems, RotateKey},
    {"ActivateKey", kUnary, kActivate, kAudited, kPublic, kSlow, kKeys, kNoItems, ActivateKey},
    {"RetireKey", kUnary, kRetire, kAudited, kPublic, kSlow, kKeys, kNoItems, RetireKey},
    {"DisableKey", kUnary, kDisable, kAudited, kPublic, kSlow, kKeys, kNoItems, DisableKey},
    {"EnableKey", kUnary, kEnable, kAudited, kPublic, kSlow, kKeys, kNoItems, EnableKey},
    {"SetCertificates", kUnary, kCertify, kAudited, kSecret, kSlow, kKeys, kNoItems,
     SetCertificates},

    {"ValidatePaths", kUnary, kNone, kNoKey, kPublic, kByItems, kRoutes,
     Many(Operation::kPathValidate), ValidatePaths},
    {"StreamValidatePaths", kBatchStream, kNone, kNoKey, kPublic, kByItems, kRoutes,
     Many(Operation::kPathValidate), ValidatePaths},
    {"SignPaths", kUnary, kPathSign, kAudited, kPublic, kByTargets, kRoutes,
     Many(Operation::kPathSign), SignPaths},
    {"StreamSignPaths", kBatchStream, kPathSign, kAudited, kPublic, kByTargets, kRoutes,
     Many(Operation::kPathSign), SignPaths},
    {"ListRouterKeys", kUnary, kNone, kNoKey, kPublic, kPage, kKeys, kNoItems, ListRouterKeys},
    {"WatchRouterKeys", kRouterKeyChanges, kNone, kNoKey, kPublic, kPage, kKeys, kNoItems, nullptr},
    {"ListFailures", kUnary, kFailures, kNoKey, kPublic, kPage, kKeys, kNoItems, ListFailures},
};

}  // namespace

std::span<const Method> AllMethods() { return kMethods; }

}  // namespace pathseal::server
