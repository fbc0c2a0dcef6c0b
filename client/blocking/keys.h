// The stored keys, as a blocking client sees them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "client/blocking/client.h"

namespace pathseal::blocking {

// The messages Key and KeyVersion, as far as plug-ins need them. Enums have the API's numbers.
struct KeyVersion {
  enum State : int32_t { kActive = 1, kStaged = 2, kPrevious = 3, kRetired = 4 };

  std::string ski, public_key, id;
  State state = kRetired;
  std::vector<std::string> certificates;
};

struct Key {
  enum Purpose : int32_t { kSign = 1, kEcdh = 2, kBgpsec = 3, kVerify = 4 };

  std::string name, curve;
  Purpose purpose = kVerify;
  uint32_t asn = 0;
  std::vector<KeyVersion> versions;
};

absl::StatusOr<Key> GetKey(Client& client, std::string_view name);

// All that the caller may see.
absl::StatusOr<std::vector<Key>> ListKeys(Client& client);

absl::StatusOr<Key> CreateKey(Client& client, std::string_view name, std::string_view curve,
                              Key::Purpose purpose, std::string_view id);
absl::Status DeleteKey(Client& client, std::string_view name, std::string_view ski);

}  // namespace pathseal::blocking
