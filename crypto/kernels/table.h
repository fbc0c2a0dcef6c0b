// The boundary between the schemes and the arithmetic: whole-batch operations on plain integers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "crypto/base/integer.h"

namespace pathseal::crypto {

// An affine point; never infinity.
struct Point {
  Integer x, y;
  bool operator==(const Point&) const = default;
};

enum class Membership { kInGroup, kOffCurve, kOutsideSubgroup };

// The kind of a key's table. The default is no table.
struct TableLayout {
  int window = 0;  // Scalar bits per addition.
  // With 0, each window of a scalar has its own row, and nothing is doubled. Otherwise there are
  // only so many rows, which are far smaller and quicker to build.
  int combs = 0;

  bool operator==(const TableLayout&) const = default;
};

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

struct TableJob {
  const Point* key;
  uint64_t* table;  // The result.
};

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

// Of the generator's table for verification.
inline constexpr TableLayout kGeneratorLayout = {.window = 13};

// A table covers one part of a scalar: the whole, or on a curve with an endomorphism either half.
// A part is read in `passes`, with a doubling between them and one addition from each row.
// Row i has `window` teeth: the points 2^(passes * j) * Q, from j = window * i on. An entry sums
// them all: the last as it is, and each other one negated unless its bit of the column is set.
// With one pass, those are the odd multiples of the first tooth below 2^window.
// Entries are two coordinates, in the back end's own form.
struct TableShape {
  constexpr TableShape(size_t field_bits, size_t part_bits, TableLayout layout)
      : window(layout.window),
        rows(layout.combs > 0 ? layout.combs : (part_bits + window - 1) / window),
        passes((part_bits + rows * window - 1) / (rows * window)),
        columns(size_t{1} << (window - 1)),
        entry_words(2 * ((field_bits + 63) / 64)) {}

  // Whether an entry and twice a tooth, as multiples of their row's first tooth, sum to under n.
  constexpr bool IsSound(size_t order_bits) const { return (window - 1) * passes + 2 < order_bits; }

  constexpr size_t row_words() const { return columns * entry_words; }
  constexpr size_t words() const { return rows * row_words(); }

  size_t window, rows, passes, columns, entry_words;
};

}  // namespace pathseal::crypto
