// Local exceptions to the RPKI's router keys (RFC 8416).
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "crypto/scheme/keys.h"
#include "rpki/key_set.h"

namespace pathseal::rpki {

struct Slurm {
  // A filter names an AS, an SKI or both.
  using Filter = std::pair<std::optional<uint32_t>, std::optional<crypto::Ski>>;

  bool Removes(const RouterKey& key) const {
    return !filters.empty() && (filters.contains(Filter(key.asn, std::nullopt)) ||
                                filters.contains(Filter(std::nullopt, key.ski)) ||
                                filters.contains(Filter(key.asn, key.ski)));
  }

  absl::flat_hash_set<Filter> filters;
  KeySet assertions;                   // No filter removes these.
  absl::flat_hash_set<uint32_t> asns;  // Every AS that a filter or an assertion names.
};

// RFC 8416, in UTF-8. Refuses a member that the RFC does not define.
absl::StatusOr<Slurm> ParseSlurm(std::string text);

}  // namespace pathseal::rpki
