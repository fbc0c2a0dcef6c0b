// The one token's state: its sessions, and the objects that callers have handles to.
#pragma once

#include <sys/types.h>

#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "client/blocking/client.h"
#include "plugins/pkcs11/objects.h"
#include "plugins/pkcs11/operations.h"

namespace pathseal::pkcs11 {

// As the standard says, one thread at a time uses a session.
struct Session {
  CK_SESSION_HANDLE handle;
  CK_FLAGS flags;
  std::shared_ptr<blocking::Client> server;
  std::optional<std::deque<CK_OBJECT_HANDLE>> found;  // During a search, what it has yet to return.
  std::optional<Operation> signing, verifying;
};
using SessionHandle = std::shared_ptr<Session>;

// Thread-safe. Its lock is never held while the server is asked. A child of a fork can go on
// with every handle.
class Token {
 public:
  static Token& Get();

  // A child of a fork may initialise it again without finalising it, and keeps the parent's
  // settings.
  absl::Status Initialize();
  absl::Status Finalize();
  absl::Status CheckIsInitialized();

  absl::StatusOr<CK_SESSION_HANDLE> OpenSession(CK_FLAGS flags);
  absl::StatusOr<SessionHandle> FindSession(CK_SESSION_HANDLE handle);
  void CloseSession(CK_SESSION_HANDLE handle);
  void CloseAllSessions();

  // It changes nothing but what callers are told.
  void SetLoggedIn(bool is_logged_in);
  bool IsLoggedIn();

  // An object of a stored key gets the same handle each time.
  CK_OBJECT_HANDLE Keep(Object object, const Session& session);
  absl::StatusOr<ObjectHandle> FindObject(CK_OBJECT_HANDLE handle, CK_RV otherwise);
  void Forget(CK_OBJECT_HANDLE handle);

  // Asks the server. Versions that are not active are found only by their CKA_ID.
  absl::StatusOr<std::deque<CK_OBJECT_HANDLE>> Search(const Session& session,
                                                      const Attributes& wanted);

 private:
  struct Kept {
    ObjectHandle object;
    CK_SESSION_HANDLE session;  // 0 for a stored key's.
  };

  Token() = default;
  absl::Status CheckIsInitializedLocked() const;
  bool Shows(const std::string& name);

  std::mutex mutex_;
  pid_t initialized_by_ = 0;
  std::shared_ptr<blocking::Client> server_;  // Null unless it is initialised.
  // Patterns of names, or none for all. Some hosts fail as a whole on one curve that they lack.
  std::vector<std::string> shown_;
  bool is_logged_in_ = false;
  CK_ULONG last_handle_ = 0;
  absl::flat_hash_map<CK_SESSION_HANDLE, SessionHandle> sessions_;
  absl::flat_hash_map<CK_OBJECT_HANDLE, Kept> objects_;
  absl::flat_hash_map<std::tuple<std::string, std::string, size_t>, CK_OBJECT_HANDLE>
      stored_;  // By name, SKI and part.
};

}  // namespace pathseal::pkcs11
