// What the rest of the program knows about a curve.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string_view>

#include "crypto/base/backend.h"
#include "crypto/base/integer.h"
#include "crypto/curves/parameters.h"
#include "crypto/kernels/table.h"

namespace pathseal::crypto {

// Private keys on weaker curves are only for old systems.
inline constexpr size_t kLeastStrongBits = 112;

// There is one object per curve, so curves compare by address.
struct Curve {
  std::string_view name;
  std::span<const std::string_view> aliases;
  std::string_view oid;  // In dotted form; empty if it has none.
  Scheme scheme;
  bool always_low_s;
  Integer p;                      // The field's size.
  std::span<const size_t> terms;  // Of a binary field's polynomial, below the highest.
  Integer a, b;                   // The equation's coefficients.
  Point generator;
  Integer n;  // The group's order.
  uint64_t cofactor;
  size_t field_bits;
  size_t order_bits;
  size_t parts, part_bits;  // Of a scalar; see kPartsOf.
  std::array<const KernelTable*, kBackends.size()> kernel_tables;

  bool is_binary() const { return !terms.empty(); }
  size_t field_bytes() const { return (field_bits + 7) / 8; }
  size_t order_bytes() const { return (order_bits + 7) / 8; }
  size_t security_bits() const { return order_bits / 2; }
  bool is_weak() const { return security_bits() < kLeastStrongBits; }

  TableShape ShapeOf(TableLayout layout) const { return {field_bits, part_bits, layout}; }

  // The code path that runs under this ceiling.
  Backend BackendUnder(Backend ceiling) const {
    return is_binary() && ceiling == Backend::kAvx2 ? Backend::kScalar : ceiling;
  }

  const KernelTable& kernels(Backend backend) const {
    return *kernel_tables[static_cast<size_t>(backend)];
  }
};

// The curve that a parameter file describes. curve_of.cc defines it.
template <class Parameters>
const Curve& CurveOf();

}  // namespace pathseal::crypto
