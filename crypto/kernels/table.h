// The boundary between the schemes and the arithmetic: whole-batch operations on plain integers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "crypto/base/integer.h"
#include "crypto/group/types.h"

namespace pathseal::crypto {

// Asks whether (g*G + q*key)/divisor has an abscissa that is x modulo n.
// All four are below n; q and the divisor are not zero.
struct VerifyJob {
  Integer g, q, divisor, x;
  const Point* key;
  const uint64_t* table;
  bool valid;  // The result.
};

// A part of a verification's sum, in the back end's own coordinates.
using Share = std::array<Integer, 3>;

// Both are secret.
struct NonceValues {
  Integer scalar;  // 1/k. SM2 replaces it by k.
  Integer x;       // The abscissa of k*G, modulo n.
};

// s = (addend + r*d) * scale modulo n, from numbers below n.
struct SignJob {
  Integer addend, r;
  const Integer* scale;
  Integer s;  // The result.
};

struct EcdhJob {
  const Integer* d;
  const Point* peer;
  Integer* x;  // The result.
};

// One curve on one back end. Points must lie in the group of order n, and secret scalars in
// [1, n-1]. Entries not named vartime are constant-time in every scalar and every result.
struct KernelTable {
  // Both need coordinates below p. The second sets point.y, from x and SEC 1's bit for it.
  Membership (*membership_vartime)(const Point& point);
  Membership (*decompress_vartime)(bool y_bit, Point& point);
  void (*build_tables_vartime)(TableLayout layout, std::span<const TableJob> jobs);
  // Every job has a table of that layout.
  void (*verify_vartime)(TableLayout layout, std::span<VerifyJob> jobs);
  // One job without a table, as two shares that may run at once. Null where that gains nothing.
  Share (*share_vartime)(const VerifyJob& job, size_t which);
  void (*join_vartime)(const std::array<Share, 2>& shares, VerifyJob& job);

  void (*mul_base)(std::span<const Integer> k, std::span<Point> out);
  void (*make_nonces)(std::span<const Integer> k, std::span<NonceValues> out);
  void (*sign)(const Integer& d, std::span<SignJob> jobs);
  void (*ecdh)(std::span<const EcdhJob> jobs);
};

// The kernel files define these for each curve's parameters. Only tests link the last.
template <class Parameters>
const KernelTable& PortableKernels();
template <class Parameters>
const KernelTable& ScalarKernels();
template <class Parameters>
const KernelTable& Avx2Kernels();
template <class Parameters>
const KernelTable& VectorKernels();
template <class Parameters>
const KernelTable& EmulatedKernels();

}  // namespace pathseal::crypto
