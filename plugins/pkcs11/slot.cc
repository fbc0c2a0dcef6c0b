// The module, its one slot and token, and sessions. None of this asks the server.
#include <algorithm>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/version.h"
#include "plugins/pkcs11/functions.h"

namespace pathseal::pkcs11 {
namespace {

using plugins::Refusal;

constexpr CK_SLOT_ID kSlot = 0;

absl::Status CheckSlot(CK_SLOT_ID slot) {
  RETURN_IF_ERROR(Token::Get().CheckIsInitialized());
  return slot == kSlot ? absl::OkStatus()
                       : Refusal(CKR_SLOT_ID_INVALID, "the only slot is ", kSlot);
}

void SetText(std::span<CK_UTF8CHAR> field, std::string_view text) {
  std::ranges::fill(field, ' ');
  std::ranges::copy(text, field.begin());
}

CK_VERSION OurVersion() {
  const std::vector<std::string_view> parts = absl::StrSplit(kVersion, '.');
  int major = 0, minor = 0;
  const bool is_read =
      absl::SimpleAtoi(parts.at(0), &major) && absl::SimpleAtoi(parts.at(1), &minor);
  return is_read ? CK_VERSION{static_cast<CK_BYTE>(major), static_cast<CK_BYTE>(minor)}
                 : CK_VERSION{};
}

}  // namespace

absl::Status Initialize(void* arguments) {
  const auto* given = static_cast<const CK_C_INITIALIZE_ARGS*>(arguments);
  if (given != nullptr && given->CreateMutex != nullptr && (given->flags & CKF_OS_LOCKING_OK) == 0)
    return Refusal(CKR_CANT_LOCK,
                   "the module takes the system's locks, so it needs CKF_OS_LOCKING_OK");
  return Token::Get().Initialize();
}

absl::Status Finalize(void*) { return Token::Get().Finalize(); }

absl::Status GetInfo(CK_INFO* info) {
  RETURN_IF_ERROR(CheckSlot(kSlot));
  RETURN_IF_ERROR(CheckGiven(info));
  *info = {.cryptokiVersion = {2, 40}, .libraryVersion = OurVersion()};
  SetText(info->manufacturerID, "Pathseal");
  SetText(info->libraryDescription, "The keys of a Pathseal server");
  return absl::OkStatus();
}

absl::Status GetSlotList(CK_BBOOL, CK_SLOT_ID* slots, CK_ULONG* count) {
  RETURN_IF_ERROR(CheckSlot(kSlot));
  ASSIGN_OR_RETURN(const bool has_room, HasRoom(slots, count, 1));
  if (has_room) *slots = kSlot;
  return absl::OkStatus();
}

absl::Status GetSlotInfo(CK_SLOT_ID slot, CK_SLOT_INFO* info) {
  RETURN_IF_ERROR(CheckSlot(slot));
  RETURN_IF_ERROR(CheckGiven(info));
  *info = {.flags = CKF_TOKEN_PRESENT, .firmwareVersion = OurVersion()};
  SetText(info->slotDescription, "Pathseal");
  SetText(info->manufacturerID, "Pathseal");
  return absl::OkStatus();
}

absl::Status GetTokenInfo(CK_SLOT_ID slot, CK_TOKEN_INFO* info) {
  RETURN_IF_ERROR(CheckSlot(slot));
  RETURN_IF_ERROR(CheckGiven(info));
  *info = {.flags = CKF_TOKEN_INITIALIZED | CKF_USER_PIN_INITIALIZED,
           .ulMaxPinLen = 255,
           .firmwareVersion = OurVersion()};
  for (CK_ULONG* figure :
       {&info->ulSessionCount, &info->ulRwSessionCount, &info->ulTotalPublicMemory,
        &info->ulFreePublicMemory, &info->ulTotalPrivateMemory, &info->ulFreePrivateMemory})
    *figure = CK_UNAVAILABLE_INFORMATION;
  SetText(info->label, "pathseal");
  SetText(info->manufacturerID, "Pathseal");
  SetText(info->model, "pathseald");
  SetText(info->serialNumber, "1");
  SetText(info->utcTime, "");
  return absl::OkStatus();
}

absl::Status GetMechanismList(CK_SLOT_ID slot, CK_MECHANISM_TYPE* types, CK_ULONG* count) {
  RETURN_IF_ERROR(CheckSlot(slot));
  ASSIGN_OR_RETURN(const bool has_room, HasRoom(types, count, AllMechanisms().size()));
  if (has_room) std::ranges::transform(AllMechanisms(), types, &Mechanism::type);
  return absl::OkStatus();
}

absl::Status GetMechanismInfo(CK_SLOT_ID slot, CK_MECHANISM_TYPE type, CK_MECHANISM_INFO* info) {
  RETURN_IF_ERROR(CheckSlot(slot));
  RETURN_IF_ERROR(CheckGiven(info));
  const auto found = std::ranges::find(AllMechanisms(), type, &Mechanism::type);
  if (found == AllMechanisms().end()) return Refusal(CKR_MECHANISM_INVALID);
  constexpr CK_FLAGS kCurves =
      CKF_EC_F_P | CKF_EC_F_2M | CKF_EC_NAMEDCURVE | CKF_EC_UNCOMPRESS | CKF_EC_COMPRESS;
  *info = {.ulMinKeySize = 160, .ulMaxKeySize = 571, .flags = found->uses | kCurves};
  return absl::OkStatus();
}

absl::Status OpenSession(CK_SLOT_ID slot, CK_FLAGS flags, void*, CK_NOTIFY,
                         CK_SESSION_HANDLE* handle) {
  RETURN_IF_ERROR(CheckSlot(slot));
  RETURN_IF_ERROR(CheckGiven(handle));
  if ((flags & CKF_SERIAL_SESSION) == 0)
    return Refusal(CKR_SESSION_PARALLEL_NOT_SUPPORTED, "a session needs CKF_SERIAL_SESSION");
  ASSIGN_OR_RETURN(*handle, Token::Get().OpenSession(flags));
  return absl::OkStatus();
}

absl::Status CloseAllSessions(CK_SLOT_ID slot) {
  RETURN_IF_ERROR(CheckSlot(slot));
  Token::Get().CloseAllSessions();
  return absl::OkStatus();
}

absl::Status CloseSession(Session& session) {
  Token::Get().CloseSession(session.handle);
  return absl::OkStatus();
}

absl::Status GetSessionInfo(Session& session, CK_SESSION_INFO* info) {
  RETURN_IF_ERROR(CheckGiven(info));
  const bool may_write = (session.flags & CKF_RW_SESSION) != 0;
  const CK_STATE state = Token::Get().IsLoggedIn()
                             ? (may_write ? CKS_RW_USER_FUNCTIONS : CKS_RO_USER_FUNCTIONS)
                             : (may_write ? CKS_RW_PUBLIC_SESSION : CKS_RO_PUBLIC_SESSION);
  *info = {.slotID = kSlot, .state = state, .flags = session.flags};
  return absl::OkStatus();
}

// Any PIN will do: the server's access rules decide.
absl::Status Login(Session&, CK_USER_TYPE, CK_UTF8CHAR*, CK_ULONG) {
  Token::Get().SetLoggedIn(true);
  return absl::OkStatus();
}

absl::Status Logout(Session&) {
  Token::Get().SetLoggedIn(false);
  return absl::OkStatus();
}

}  // namespace pathseal::pkcs11
