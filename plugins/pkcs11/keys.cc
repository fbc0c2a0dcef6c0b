// Finding, reading, making and destroying objects.
#include "plugins/pkcs11/functions.h"

namespace pathseal::pkcs11 {
namespace {

using plugins::Refusal;

absl::Status CheckIsSearching(const Session& session) {
  return session.found ? absl::OkStatus()
                       : Refusal(CKR_OPERATION_NOT_INITIALIZED, "no search has begun");
}

absl::Status CheckMayWrite(const Session& session) {
  return (session.flags & CKF_RW_SESSION) != 0
             ? absl::OkStatus()
             : Refusal(CKR_SESSION_READ_ONLY, "the session is read-only");
}

// Callers destroy a key's objects one by one. The others may follow once the key itself is gone.
absl::Status DestroyStored(const Session& session, const Object& object) {
  RETURN_IF_ERROR(CheckMayWrite(session));
  if (object.is_whole_key) return DeleteKey(*session.server, object.key_name, object.ski);
  const absl::Status status = GetKey(*session.server, object.key_name).status();
  if (status.ok())
    return Refusal(CKR_ACTION_PROHIBITED, "this object of ", object.key_name,
                   " goes only with its private key");
  return absl::IsNotFound(status) ? absl::OkStatus() : status;
}

}  // namespace

absl::Status FindObjectsInit(Session& session, CK_ATTRIBUTE* wanted, CK_ULONG count) {
  if (session.found) return Refusal(CKR_OPERATION_ACTIVE, "the last search has not ended");
  ASSIGN_OR_RETURN(const Attributes attributes, Attributes::Of(wanted, count));
  ASSIGN_OR_RETURN(session.found, Token::Get().Search(session, attributes));
  return absl::OkStatus();
}

absl::Status FindObjects(Session& session, CK_OBJECT_HANDLE* handles, CK_ULONG room,
                         CK_ULONG* count) {
  RETURN_IF_ERROR(CheckGiven(handles, count));
  RETURN_IF_ERROR(CheckIsSearching(session));
  for (*count = 0; *count < room && !session.found->empty(); session.found->pop_front())
    handles[(*count)++] = session.found->front();
  return absl::OkStatus();
}

absl::Status FindObjectsFinal(Session& session) {
  RETURN_IF_ERROR(CheckIsSearching(session));
  session.found.reset();
  return absl::OkStatus();
}

absl::Status GetAttributeValue(Session&, CK_OBJECT_HANDLE handle, CK_ATTRIBUTE* list,
                               CK_ULONG count) {
  if (count > 0) RETURN_IF_ERROR(CheckGiven(list));
  ASSIGN_OR_RETURN(const ObjectHandle object,
                   Token::Get().FindObject(handle, CKR_OBJECT_HANDLE_INVALID));
  return object->attributes.CopyTo({list, count});
}

absl::Status CreateObject(Session& session, CK_ATTRIBUTE* wanted, CK_ULONG count,
                          CK_OBJECT_HANDLE* handle) {
  RETURN_IF_ERROR(CheckGiven(handle));
  ASSIGN_OR_RETURN(const Attributes attributes, Attributes::Of(wanted, count));
  ASSIGN_OR_RETURN(Object object, PublicKeyFrom(attributes));
  *handle = Token::Get().Keep(std::move(object), session);
  return absl::OkStatus();
}

absl::Status DestroyObject(Session& session, CK_OBJECT_HANDLE handle) {
  ASSIGN_OR_RETURN(const ObjectHandle object,
                   Token::Get().FindObject(handle, CKR_OBJECT_HANDLE_INVALID));
  if (!object->key_name.empty()) RETURN_IF_ERROR(DestroyStored(session, *object));
  Token::Get().Forget(handle);
  return absl::OkStatus();
}

absl::Status GenerateKeyPair(Session& session, CK_MECHANISM* mechanism, CK_ATTRIBUTE* public_list,
                             CK_ULONG public_count, CK_ATTRIBUTE* private_list,
                             CK_ULONG private_count, CK_OBJECT_HANDLE* public_key,
                             CK_OBJECT_HANDLE* private_key) {
  RETURN_IF_ERROR(CheckGiven(public_key, private_key));
  RETURN_IF_ERROR(CheckMayWrite(session));
  ASSIGN_OR_RETURN(const Attributes public_half, Attributes::Of(public_list, public_count));
  ASSIGN_OR_RETURN(const Attributes private_half, Attributes::Of(private_list, private_count));
  ASSIGN_OR_RETURN(const blocking::Key key,
                   Generate(*session.server, mechanism, public_half, private_half));
  ASSIGN_OR_RETURN(std::vector<Object> objects, ObjectsOf(key, key.versions[0]));
  *private_key = Token::Get().Keep(std::move(objects.at(0)), session);
  *public_key = Token::Get().Keep(std::move(objects.at(1)), session);
  return absl::OkStatus();
}

absl::Status DeriveKey(Session& session, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key,
                       CK_ATTRIBUTE* wanted, CK_ULONG count, CK_OBJECT_HANDLE* secret) {
  RETURN_IF_ERROR(CheckGiven(secret));
  ASSIGN_OR_RETURN(const Attributes attributes, Attributes::Of(wanted, count));
  ASSIGN_OR_RETURN(const ObjectHandle own, Token::Get().FindObject(key, CKR_KEY_HANDLE_INVALID));
  ASSIGN_OR_RETURN(const SecretBytes shared, Agree(*session.server, mechanism, *own));
  ASSIGN_OR_RETURN(Object object, SecretFrom(attributes, shared));
  *secret = Token::Get().Keep(std::move(object), session);
  return absl::OkStatus();
}

}  // namespace pathseal::pkcs11
