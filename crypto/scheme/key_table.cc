#include "crypto/scheme/key_table.h"

#include <vector>

#include "crypto/scheme/internal.h"

namespace pathseal::crypto {
namespace {

// In field multiplications. Most of an entry's cost is that of the fresh memory under it.
constexpr size_t kDoubling = 8, kAddition = 10, kTableEntry = 36;

TableShape ShapeOf(const Curve& curve, int window) {
  Require(window >= kMinWindow && window <= kMaxWindow, "a table's window is out of range");
  return {curve.field_bits, curve.order_bits, window};
}

}  // namespace

size_t KeyTableBytes(const Curve& curve, int window) {
  return ShapeOf(curve, window).words() * sizeof(uint64_t);
}

size_t KeyTableBuildCost(const Curve& curve, int window) {
  const TableShape shape = ShapeOf(curve, window);
  return curve.order_bits * kDoubling + shape.rows * (shape.columns + 2) * kTableEntry;
}

size_t VerifyCost(const Curve& curve, int window) {
  const size_t generator = ShapeOf(curve, kGeneratorWindow).rows * kAddition;
  if (window > 0) return generator + ShapeOf(curve, window).rows * kAddition;
  return generator + curve.order_bits * kDoubling + (curve.order_bits / 5 + 16) * kAddition;
}

void BuildKeyTablesVartime(Backend backend, int window, std::span<const PublicKey* const> keys,
                           std::span<uint64_t* const> storage) {
  Require(keys.size() == storage.size(), "each key needs room for its table");
  if (keys.empty()) return;
  const Curve& curve = keys[0]->curve();
  ShapeOf(curve, window);
  std::vector<TableJob> jobs(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    Require(&keys[i]->curve() == &curve, "tables that are built together must share a curve");
    jobs[i] = {&keys[i]->point(), storage[i]};
  }
  curve.kernels(backend).build_tables_vartime(window, jobs);
}

}  // namespace pathseal::crypto
