// Signing and verifying. Any failure ends the operation, but for a buffer that is too small.
#include <optional>

#include "plugins/pkcs11/functions.h"

namespace pathseal::pkcs11 {
namespace {

using plugins::Refusal;

absl::Status Begin(std::optional<Operation>& operation, CK_FLAGS use, const CK_MECHANISM* mechanism,
                   CK_OBJECT_HANDLE handle) {
  if (operation) return Refusal(CKR_OPERATION_ACTIVE, "the last operation has not ended");
  ASSIGN_OR_RETURN(ObjectHandle key, Token::Get().FindObject(handle, CKR_KEY_HANDLE_INVALID));
  ASSIGN_OR_RETURN(operation, Operation::Begin(use, mechanism, std::move(key)));
  return absl::OkStatus();
}

absl::Status CheckHasBegun(const std::optional<Operation>& operation) {
  return operation ? absl::OkStatus()
                   : Refusal(CKR_OPERATION_NOT_INITIALIZED, "the operation has not begun");
}

// Takes the operation out of its session, with these bytes added.
absl::StatusOr<Operation> TakeWith(std::optional<Operation>& operation, const CK_BYTE* data,
                                   CK_ULONG size) {
  RETURN_IF_ERROR(CheckHasBegun(operation));
  Operation taken = *std::exchange(operation, std::nullopt);
  if (size > 0) RETURN_IF_ERROR(CheckGiven(data));
  RETURN_IF_ERROR(taken.Add({data, size}));
  return taken;
}

}  // namespace

absl::Status SignInit(Session& session, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key) {
  return Begin(session.signing, CKF_SIGN, mechanism, key);
}

absl::Status Sign(Session& session, CK_BYTE* data, CK_ULONG size, CK_BYTE* signature,
                  CK_ULONG* signature_size) {
  RETURN_IF_ERROR(CheckHasBegun(session.signing));
  ASSIGN_OR_RETURN(const bool has_room,
                   HasRoom(signature, signature_size, session.signing->signature_size()));
  if (!has_room) return absl::OkStatus();
  ASSIGN_OR_RETURN(Operation operation, TakeWith(session.signing, data, size));
  return operation.Sign(*session.server, {signature, *signature_size});
}

absl::Status SignUpdate(Session& session, CK_BYTE* data, CK_ULONG size) {
  ASSIGN_OR_RETURN(session.signing, TakeWith(session.signing, data, size));
  return absl::OkStatus();
}

absl::Status SignFinal(Session& session, CK_BYTE* signature, CK_ULONG* signature_size) {
  return Sign(session, nullptr, 0, signature, signature_size);
}

absl::Status VerifyInit(Session& session, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key) {
  return Begin(session.verifying, CKF_VERIFY, mechanism, key);
}

absl::Status Verify(Session& session, CK_BYTE* data, CK_ULONG size, CK_BYTE* signature,
                    CK_ULONG signature_size) {
  ASSIGN_OR_RETURN(Operation operation, TakeWith(session.verifying, data, size));
  RETURN_IF_ERROR(CheckGiven(signature));
  return operation.Verify(*session.server, {signature, signature_size});
}

absl::Status VerifyUpdate(Session& session, CK_BYTE* data, CK_ULONG size) {
  ASSIGN_OR_RETURN(session.verifying, TakeWith(session.verifying, data, size));
  return absl::OkStatus();
}

absl::Status VerifyFinal(Session& session, CK_BYTE* signature, CK_ULONG signature_size) {
  return Verify(session, nullptr, 0, signature, signature_size);
}

}  // namespace pathseal::pkcs11
