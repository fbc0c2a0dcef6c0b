// What the rest of the program knows about a curve.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string_view>

#include "crypto/base/backend.h"
#include "crypto/base/integer.h"
#include "crypto/kernels/table.h"

namespace pathseal::crypto {

// There is one object per curve, so curves compare by address.
struct Curve {
  std::string_view name;
  std::span<const std::string_view> aliases;
  std::string_view oid;  // In dotted form.
  Integer p;             // The field's size.
  Integer n;             // The group's order.
  size_t field_bits;
  size_t order_bits;
  std::array<const KernelTable*, kBackends.size()> kernel_tables;

  size_t field_bytes() const { return (field_bits + 7) / 8; }
  size_t order_bytes() const { return (order_bits + 7) / 8; }
  size_t security_bits() const { return order_bits / 2; }
  bool is_weak() const { return security_bits() < 112; }

  const KernelTable& kernels(Backend backend) const {
    return *kernel_tables[static_cast<size_t>(backend)];
  }
};

// The curve that a parameter file describes. The prime_curve build rule defines it.
template <class Parameters>
const Curve& CurveOf();

}  // namespace pathseal::crypto
