// The functions of PKCS #11 2.40 that are offered, with its arguments. Those of a session get that
// in place of its handle.
#pragma once

#include <utility>

#include "absl/status/status.h"
#include "base/status.h"
#include "plugins/host.h"
#include "plugins/pkcs11/token.h"

namespace pathseal::pkcs11 {

// slot.cc
absl::Status Initialize(void* arguments);
absl::Status Finalize(void* reserved);
absl::Status GetInfo(CK_INFO* info);
absl::Status GetSlotList(CK_BBOOL with_token, CK_SLOT_ID* slots, CK_ULONG* count);
absl::Status GetSlotInfo(CK_SLOT_ID slot, CK_SLOT_INFO* info);
absl::Status GetTokenInfo(CK_SLOT_ID slot, CK_TOKEN_INFO* info);
absl::Status GetMechanismList(CK_SLOT_ID slot, CK_MECHANISM_TYPE* types, CK_ULONG* count);
absl::Status GetMechanismInfo(CK_SLOT_ID slot, CK_MECHANISM_TYPE type, CK_MECHANISM_INFO* info);
absl::Status OpenSession(CK_SLOT_ID slot, CK_FLAGS flags, void* application, CK_NOTIFY notify,
                         CK_SESSION_HANDLE* handle);
absl::Status CloseAllSessions(CK_SLOT_ID slot);
absl::Status CloseSession(Session& session);
absl::Status GetSessionInfo(Session& session, CK_SESSION_INFO* info);
absl::Status Login(Session& session, CK_USER_TYPE user, CK_UTF8CHAR* pin, CK_ULONG pin_size);
absl::Status Logout(Session& session);

// keys.cc
absl::Status FindObjectsInit(Session& session, CK_ATTRIBUTE* wanted, CK_ULONG count);
absl::Status FindObjects(Session& session, CK_OBJECT_HANDLE* handles, CK_ULONG room,
                         CK_ULONG* count);
absl::Status FindObjectsFinal(Session& session);
absl::Status GetAttributeValue(Session& session, CK_OBJECT_HANDLE handle, CK_ATTRIBUTE* list,
                               CK_ULONG count);
absl::Status CreateObject(Session& session, CK_ATTRIBUTE* wanted, CK_ULONG count,
                          CK_OBJECT_HANDLE* handle);
absl::Status DestroyObject(Session& session, CK_OBJECT_HANDLE handle);
absl::Status GenerateKeyPair(Session& session, CK_MECHANISM* mechanism, CK_ATTRIBUTE* public_list,
                             CK_ULONG public_count, CK_ATTRIBUTE* private_list,
                             CK_ULONG private_count, CK_OBJECT_HANDLE* public_key,
                             CK_OBJECT_HANDLE* private_key);
absl::Status DeriveKey(Session& session, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key,
                       CK_ATTRIBUTE* wanted, CK_ULONG count, CK_OBJECT_HANDLE* secret);

// signatures.cc
absl::Status SignInit(Session& session, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key);
absl::Status Sign(Session& session, CK_BYTE* data, CK_ULONG size, CK_BYTE* signature,
                  CK_ULONG* signature_size);
absl::Status SignUpdate(Session& session, CK_BYTE* data, CK_ULONG size);
absl::Status SignFinal(Session& session, CK_BYTE* signature, CK_ULONG* signature_size);
absl::Status VerifyInit(Session& session, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key);
absl::Status Verify(Session& session, CK_BYTE* data, CK_ULONG size, CK_BYTE* signature,
                    CK_ULONG signature_size);
absl::Status VerifyUpdate(Session& session, CK_BYTE* data, CK_ULONG size);
absl::Status VerifyFinal(Session& session, CK_BYTE* signature, CK_ULONG signature_size);

// What they share.

inline absl::Status CheckGiven(const auto*... pointers) {
  return ((pointers != nullptr) && ...)
             ? absl::OkStatus()
             : plugins::Refusal(CKR_ARGUMENTS_BAD, "an argument is null");
}

// The standard's way to return a list: `*room` becomes `needed`. False if the caller has only asked
// for that.
inline absl::StatusOr<bool> HasRoom(const void* buffer, CK_ULONG* room, size_t needed) {
  RETURN_IF_ERROR(CheckGiven(room));
  if (std::exchange(*room, needed) < needed && buffer != nullptr)
    return plugins::Refusal(CKR_BUFFER_TOO_SMALL);
  return buffer != nullptr;
}

}  // namespace pathseal::pkcs11
