// Signs routes: with a key that the host has given, or else with the server's key of that SKI.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "bgpsec/extend.h"
#include "client/blocking/client.h"
#include "crypto/scheme/keys.h"
#include "plugins/shared_lock.h"
#include "plugins/srx/api.h"

namespace pathseal::srx {

// Thread-safe.
class Signer {
 public:
  // `data` is a private key as ParseKeyFile takes it.
  absl::Status Add(uint32_t asn, ByteView ski, ByteView data);
  bool Remove(uint32_t asn, ByteView ski);
  void RemoveAll();

  // Reads the variables that name the server. Without this, the first call that needs it does.
  void FindServer();

  // Sets `data.signature`.
  absl::Status Sign(Signing& data);

 private:
  using KeyName = std::pair<uint32_t, std::string>;  // An AS and an SKI.

  std::shared_ptr<blocking::Client> Server();
  absl::StatusOr<std::string> NameOnServer(const KeyName& key);
  absl::StatusOr<std::string> SignOnServer(const KeyName& key, const bgpsec::Route& route,
                                           const bgpsec::Target& target);

  plugins::SharedLock lock_;  // Never held while the server is asked.
  // Ordinary memory, since a router that becomes a daemon must keep them through its fork.
  std::map<KeyName, crypto::PrivateKey> keys_;
  std::shared_ptr<blocking::Client> server_;
  std::map<KeyName, std::string> names_;  // Of the server's router keys.
  blocking::Deadline listed_ = blocking::Deadline::min();
};

}  // namespace pathseal::srx
