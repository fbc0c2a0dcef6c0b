// What is signed, and its digest. Hashing here lets a file have any size, and keeps it from the
// server.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "crypto/scheme/keys.h"
#include "pathseal/v1/crypto.pb.h"

namespace pathseal::cli {

class Message {
 public:
  // "-" is standard input.
  static Message InFile(std::string path) { return {std::move(path), std::nullopt}; }
  static Message InMemory(std::string bytes) { return {"", std::move(bytes)}; }

  // Of `prefix` and the message. A pipe can be hashed again only if it was short.
  absl::StatusOr<std::string> Hash(v1::Hash hash, ByteView prefix = {});

  // Once it has been hashed, if it is short.
  const std::optional<std::string>& bytes() const { return bytes_; }

 private:
  Message(std::string path, std::optional<std::string> bytes)
      : path_(std::move(path)), bytes_(std::move(bytes)) {}

  std::string path_;
  std::optional<std::string> bytes_;
  bool is_used_up_ = false;
};

// As the server chooses it.
v1::Hash DefaultHashOf(const crypto::PublicKey& key);

// What goes before the message: on SM2 the signer's Z, and otherwise nothing.
absl::StatusOr<std::string> PrefixOf(const crypto::PublicKey& key, std::string_view sm2_id,
                                     bool sm2_id_is_empty);

}  // namespace pathseal::cli
