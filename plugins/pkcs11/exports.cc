// The table of functions that a host gets.
#include "crypto/scheme/broken_rule.h"
#include "plugins/pkcs11/functions.h"

namespace pathseal::pkcs11 {
namespace {

// For the server's statuses, and those of the way there.
uint64_t CodeOf(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kNotFound:
      return CKR_KEY_HANDLE_INVALID;
    case absl::StatusCode::kPermissionDenied:
    case absl::StatusCode::kFailedPrecondition:
    case absl::StatusCode::kInvalidArgument:
      return CKR_FUNCTION_REJECTED;
    default:
      return CKR_DEVICE_ERROR;
  }
}

constexpr plugins::Fallbacks kFallbacks{CodeOf, CKR_HOST_MEMORY, CKR_GENERAL_ERROR};

template <class... Arguments>
CK_RV Enter(const char* name, absl::Status (*function)(Arguments...), Arguments... arguments) {
  return plugins::Serve(name, kFallbacks, [&] { return function(arguments...); });
}

template <class... Arguments>
CK_RV Enter(const char* name, absl::Status (*function)(Session&, Arguments...),
            CK_SESSION_HANDLE handle, Arguments... arguments) {
  return plugins::Serve(name, kFallbacks, [&] {
    ASSIGN_OR_RETURN(const SessionHandle session, Token::Get().FindSession(handle));
    return function(*session, arguments...);
  });
}

CK_FUNCTION_LIST MakeFunctionList() {
  crypto::broken_rules_throw = true;
  CK_FUNCTION_LIST list{.version = {2, 40}, .C_GetFunctionList = C_GetFunctionList};
#define OFFER(name) \
  list.C_##name = [](auto... arguments) { return Enter("C_" #name, name, arguments...); }
  OFFER(Initialize);
  OFFER(Finalize);
  OFFER(GetInfo);
  OFFER(GetSlotList);
  OFFER(GetSlotInfo);
  OFFER(GetTokenInfo);
  OFFER(GetMechanismList);
  OFFER(GetMechanismInfo);
  OFFER(OpenSession);
  OFFER(CloseSession);
  OFFER(CloseAllSessions);
  OFFER(GetSessionInfo);
  OFFER(Login);
  OFFER(Logout);
  OFFER(CreateObject);
  OFFER(DestroyObject);
  OFFER(GetAttributeValue);
  OFFER(FindObjectsInit);
  OFFER(FindObjects);
  OFFER(FindObjectsFinal);
  OFFER(SignInit);
  OFFER(Sign);
  OFFER(SignUpdate);
  OFFER(SignFinal);
  OFFER(VerifyInit);
  OFFER(Verify);
  OFFER(VerifyUpdate);
  OFFER(VerifyFinal);
  OFFER(GenerateKeyPair);
  OFFER(DeriveKey);
#undef OFFER
  const auto refuse = [](auto&... entries) {
    ((entries = [](auto...) -> CK_RV { return CKR_FUNCTION_NOT_SUPPORTED; }), ...);
  };
  refuse(list.C_InitToken, list.C_InitPIN, list.C_SetPIN, list.C_GetOperationState,
         list.C_SetOperationState, list.C_CopyObject, list.C_GetObjectSize,
         list.C_SetAttributeValue, list.C_EncryptInit, list.C_Encrypt, list.C_EncryptUpdate,
         list.C_EncryptFinal, list.C_DecryptInit, list.C_Decrypt, list.C_DecryptUpdate,
         list.C_DecryptFinal, list.C_DigestInit, list.C_Digest, list.C_DigestUpdate,
         list.C_DigestKey, list.C_DigestFinal, list.C_SignRecoverInit, list.C_SignRecover,
         list.C_VerifyRecoverInit, list.C_VerifyRecover, list.C_DigestEncryptUpdate,
         list.C_DecryptDigestUpdate, list.C_SignEncryptUpdate, list.C_DecryptVerifyUpdate,
         list.C_GenerateKey, list.C_WrapKey, list.C_UnwrapKey, list.C_SeedRandom,
         list.C_GenerateRandom, list.C_GetFunctionStatus, list.C_CancelFunction,
         list.C_WaitForSlotEvent);
  return list;
}

}  // namespace
}  // namespace pathseal::pkcs11

CK_RV C_GetFunctionList(CK_FUNCTION_LIST** list) {
  static CK_FUNCTION_LIST functions = pathseal::pkcs11::MakeFunctionList();
  if (list == nullptr) return CKR_ARGUMENTS_BAD;
  *list = &functions;
  return CKR_OK;
}
