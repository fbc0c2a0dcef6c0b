// The boundary between the schemes and the arithmetic: whole-batch operations on plain integers.
#pragma once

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

// Needs e < n, and r and s in [1, n-1].
struct VerifyJob {
  Integer e, r, s;
  const Point* key;
  const uint64_t* table;
  bool valid;  // The result.
};

struct TableJob {
  const Point* key;
  uint64_t* table;  // The result.
};

// Both are secret.
struct NonceValues {
  Integer k_inverse, r;
};

// Needs e < n.
struct SignJob {
  Integer e;
  const NonceValues* nonce;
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
  // Whether a point with coordinates below p lies in the group.
  bool (*contains_vartime)(const Point& point);
  // Sets point.y from point.x < p; false if there is no such point.
  bool (*decompress_vartime)(bool y_is_odd, Point& point);
  void (*build_tables_vartime)(int window, std::span<const TableJob> jobs);
  // Every job has a table of that window, or none if it is 0.
  void (*verify_vartime)(int window, std::span<VerifyJob> jobs);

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

// The window of the generator's table for verification.
inline constexpr int kGeneratorWindow = 13;

// A key's table has a row for each `window` bits of a scalar. Row i holds the odd multiples
// of 2^(window * i) * Q below 2^window, each as x then y in the back end's Montgomery form.
struct TableShape {
  constexpr TableShape(size_t field_bits, size_t order_bits, int window)
      : rows((order_bits + window - 1) / window),
        columns(size_t{1} << (window - 1)),
        entry_words(2 * ((field_bits + 63) / 64)) {}

  constexpr size_t row_words() const { return columns * entry_words; }
  constexpr size_t words() const { return rows * row_words(); }

  size_t rows, columns, entry_words;
};

}  // namespace pathseal::crypto
