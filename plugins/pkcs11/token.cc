#include "plugins/pkcs11/token.h"

#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "absl/strings/str_split.h"
#include "base/status.h"
#include "plugins/host.h"

namespace pathseal::pkcs11 {
namespace {

using plugins::Refusal;

// The stored keys that may have an object for this template.
absl::StatusOr<std::vector<blocking::Key>> CandidatesFor(blocking::Client& server,
                                                         const Attributes& wanted) {
  using Keys = std::vector<blocking::Key>;
  const CK_OBJECT_CLASS kind = wanted.Number(CKA_CLASS).value_or(CKO_PUBLIC_KEY);
  if (wanted.Flag(CKA_TOKEN) == false ||
      (kind != CKO_PUBLIC_KEY && kind != CKO_PRIVATE_KEY && kind != CKO_CERTIFICATE))
    return Keys();
  const std::optional<std::string_view> label = wanted.Get(CKA_LABEL);
  if (!label) return ListKeys(server);
  const absl::StatusOr<blocking::Key> key = GetKey(server, label->substr(0, label->find(' ')));
  if (key.ok()) return Keys{*key};
  if (absl::IsNotFound(key.status()) || absl::IsInvalidArgument(key.status())) return Keys();
  if (!absl::IsPermissionDenied(key.status())) return key.status();
  plugins::Say("C_FindObjectsInit", key.status().message());
  return Keys();
}

// It spares a search by CKA_ID the objects of every other key.
bool MayMatch(const blocking::KeyVersion& version, std::optional<std::string_view> id) {
  if (id == IdOf(version)) return version.state != blocking::KeyVersion::kRetired;
  const bool has_issuers = version.certificates.size() > 1;
  return version.state == blocking::KeyVersion::kActive && (!id || has_issuers);
}

}  // namespace

// It is never destroyed: the host's threads may outlast its exit handlers.
Token& Token::Get() {
  static Token* const token = new Token;
  return *token;
}

absl::Status Token::Initialize() {
  const std::lock_guard lock(mutex_);
  if (server_ != nullptr && initialized_by_ == getpid())
    return Refusal(CKR_CRYPTOKI_ALREADY_INITIALIZED);
  if (server_ == nullptr) {
    const char* patterns = secure_getenv("PATHSEAL_KEYS");
    shown_ = absl::StrSplit(patterns != nullptr ? patterns : "", absl::ByAnyChar(", "),
                            absl::SkipEmpty());
    server_ = std::make_shared<blocking::Client>();
  }
  initialized_by_ = getpid();
  return absl::OkStatus();
}

absl::Status Token::Finalize() {
  RETURN_IF_ERROR(CheckIsInitialized());
  CloseAllSessions();
  const std::lock_guard lock(mutex_);
  server_ = nullptr;
  objects_.clear();
  stored_.clear();
  return absl::OkStatus();
}

absl::Status Token::CheckIsInitializedLocked() const {
  return server_ != nullptr
             ? absl::OkStatus()
             : Refusal(CKR_CRYPTOKI_NOT_INITIALIZED, "C_Initialize has not been called");
}

absl::Status Token::CheckIsInitialized() {
  const std::lock_guard lock(mutex_);
  return CheckIsInitializedLocked();
}

absl::StatusOr<CK_SESSION_HANDLE> Token::OpenSession(CK_FLAGS flags) {
  const std::lock_guard lock(mutex_);
  RETURN_IF_ERROR(CheckIsInitializedLocked());
  ++last_handle_;
  sessions_.emplace(last_handle_, std::make_shared<Session>(last_handle_, flags, server_));
  return last_handle_;
}

absl::StatusOr<SessionHandle> Token::FindSession(CK_SESSION_HANDLE handle) {
  const std::lock_guard lock(mutex_);
  RETURN_IF_ERROR(CheckIsInitializedLocked());
  const auto found = sessions_.find(handle);
  if (found == sessions_.end())
    return Refusal(CKR_SESSION_HANDLE_INVALID, "there is no session ", handle);
  return found->second;
}

void Token::CloseSession(CK_SESSION_HANDLE handle) {
  const std::lock_guard lock(mutex_);
  sessions_.erase(handle);
  if (objects_.size() > stored_.size())
    absl::erase_if(objects_, [&](const auto& entry) { return entry.second.session == handle; });
  is_logged_in_ &= !sessions_.empty();
}

void Token::CloseAllSessions() {
  const std::lock_guard lock(mutex_);
  sessions_.clear();
  absl::erase_if(objects_, [](const auto& entry) { return entry.second.session != 0; });
  is_logged_in_ = false;
}

void Token::SetLoggedIn(bool is_logged_in) {
  const std::lock_guard lock(mutex_);
  is_logged_in_ = is_logged_in;
}

bool Token::IsLoggedIn() {
  const std::lock_guard lock(mutex_);
  return is_logged_in_;
}

CK_OBJECT_HANDLE Token::Keep(Object object, const Session& session) {
  const ObjectHandle kept = std::make_shared<Object>(std::move(object));
  const bool is_stored = !kept->key_name.empty();
  const std::lock_guard lock(mutex_);
  CK_OBJECT_HANDLE handle = ++last_handle_;
  if (is_stored)
    handle = stored_.try_emplace({kept->key_name, kept->ski, kept->part}, handle).first->second;
  objects_[handle] = {kept, is_stored ? 0 : session.handle};
  return handle;
}

absl::StatusOr<ObjectHandle> Token::FindObject(CK_OBJECT_HANDLE handle, CK_RV otherwise) {
  const std::lock_guard lock(mutex_);
  const auto found = objects_.find(handle);
  if (found == objects_.end()) return Refusal(otherwise, "there is no object ", handle);
  return found->second.object;
}

void Token::Forget(CK_OBJECT_HANDLE handle) {
  const std::lock_guard lock(mutex_);
  if (const auto node = objects_.extract(handle)) {
    const Object& object = *node.mapped().object;
    stored_.erase({object.key_name, object.ski, object.part});
  }
}

bool Token::Shows(const std::string& name) {
  const std::lock_guard lock(mutex_);
  return shown_.empty() || std::ranges::any_of(shown_, [&](const std::string& pattern) {
           return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
         });
}

absl::StatusOr<std::deque<CK_OBJECT_HANDLE>> Token::Search(const Session& session,
                                                           const Attributes& wanted) {
  ASSIGN_OR_RETURN(const std::vector<blocking::Key> keys, CandidatesFor(*session.server, wanted));
  const std::optional<std::string_view> id = wanted.Get(CKA_ID);
  std::deque<CK_OBJECT_HANDLE> found;
  for (const blocking::Key& key : keys) {
    if (!Shows(key.name)) continue;
    for (const blocking::KeyVersion& version : key.versions) {
      if (!MayMatch(version, id)) continue;
      ASSIGN_OR_RETURN(std::vector<Object> objects, ObjectsOf(key, version));
      for (Object& object : objects) {
        if (object.attributes.Matches(wanted)) found.push_back(Keep(std::move(object), session));
      }
    }
  }
  const std::lock_guard lock(mutex_);
  for (const auto& [handle, kept] : objects_) {
    if (kept.session != 0 && kept.object->attributes.Matches(wanted)) found.push_back(handle);
  }
  return found;
}

}  // namespace pathseal::pkcs11
