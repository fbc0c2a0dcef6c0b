// Precomputed multiples of a public key, which spare its verifications most doublings, or all.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "crypto/base/backend.h"
#include "crypto/curves/curve.h"
#include "crypto/scheme/keys.h"

namespace pathseal::crypto {

inline constexpr int kMinWindow = 2;
inline constexpr int kMaxWindow = 16;

// A view of a table, or of none. It serves only the key and the back end that it was built for.
struct KeyTable {
  const uint64_t* words = nullptr;
  TableLayout layout;
};

size_t KeyTableBytes(const Curve& curve, TableLayout layout);

// Estimates in field multiplications, for deciding when a table pays.
size_t KeyTableBuildCost(const Curve& curve, TableLayout layout);
size_t VerifyCost(const Curve& curve, TableLayout layout);

// Fills storage[i], of KeyTableBytes and best aligned to 64, for keys[i]. The keys share one
// curve. They also share the lanes, so eight narrow tables cost far less than eight calls.
void BuildKeyTablesVartime(Backend backend, TableLayout layout,
                           std::span<const PublicKey* const> keys,
                           std::span<uint64_t* const> storage);

// One table, in memory of its own.
std::vector<uint64_t> BuildKeyTableVartime(Backend backend, TableLayout layout,
                                           const PublicKey& key);

}  // namespace pathseal::crypto
