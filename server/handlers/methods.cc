#include "server/handlers/methods.h"

namespace pathseal::server {
namespace {

using enum Cost;
using enum KeyUse;
using enum Right;
using enum Secrecy;
using enum Shape;

constexpr Method kMethods[] = {
    {"Sign", kUnary, kSign, kAudited, kPublic, kByItems, Sign},
    {"BatchSign", kUnary, kSign, kAudited, kPublic, kByItems, BatchSign},
    {"StreamSign", kBatchStream, kSign, kAudited, kPublic, kByItems, BatchSign},
    {"Verify", kUnary, kNone, kNoKey, kPublic, kByItems, Verify},
    {"BatchVerify", kUnary, kNone, kNoKey, kPublic, kByItems, BatchVerify},
    {"StreamVerify", kBatchStream, kNone, kNoKey, kPublic, kByItems, BatchVerify},
    {"Ecdh", kUnary, kEcdh, kAudited, kPublic, kByItems, Ecdh},
    {"BatchEcdh", kUnary, kEcdh, kAudited, kPublic, kByItems, BatchEcdh},
    {"GetServerInfo", kUnary, kNone, kNoKey, kPublic, kByItems, GetServerInfo},

    {"CreateKey", kUnary, kCreate, kAudited, kPublic, kSlow, CreateKey},
    {"ImportKey", kUnary, kImport, kAudited, kSecret, kSlow, ImportKey},
    {"GetKey", kUnary, kRead, kReads, kPublic, kByItems, GetKey},
    {"ListKeys", kUnary, kRead, kNoKey, kPublic, kPage, ListKeys},
    {"DeleteKey", kUnary, kDelete, kAudited, kPublic, kSlow, DeleteKey},
    {"CreateCsr", kUnary, kCsr, kAudited, kPublic, kByItems, CreateCsr},

    {"ValidatePaths", kUnary, kNone, kNoKey, kPublic, kByItems, ValidatePaths},
    {"StreamValidatePaths", kBatchStream, kNone, kNoKey, kPublic, kByItems, ValidatePaths},
    {"SignPaths", kUnary, kPathSign, kAudited, kPublic, kByTargets, SignPaths},
    {"StreamSignPaths", kBatchStream, kPathSign, kAudited, kPublic, kByTargets, SignPaths},
    {"ListRouterKeys", kUnary, kNone, kNoKey, kPublic, kPage, ListRouterKeys},
    {"WatchRouterKeys", kRouterKeyChanges, kNone, kNoKey, kPublic, kPage, nullptr},
};

}  // namespace

std::span<const Method> AllMethods() { return kMethods; }

}  // namespace pathseal::server
