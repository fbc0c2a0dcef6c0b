#include "crypto/scheme/key_table.h"

#include <array>
#include <vector>

#include "crypto/scheme/internal.h"

namespace pathseal::crypto {
namespace {

// In field multiplications. Half of an entry's cost is that of the fresh memory under it.
constexpr size_t kDoubling = 8, kAddition = 10, kTableEntry = 16;

// Of an addition that waits for no doubling, which on a prime curve is affine.
size_t StepCost(const Curve& curve) { return curve.is_binary() ? kAddition : 7; }

TableShape ShapeOf(const Curve& curve, TableLayout layout) {
  Require(layout.window >= kMinWindow && layout.window <= kMaxWindow,
          "a table's window is out of range");
  const TableShape shape = curve.ShapeOf(layout);
  Require(shape.IsSound(curve.order_bits), "a comb has too many teeth for its curve");
  return shape;
}

}  // namespace

size_t KeyTableBytes(const Curve& curve, TableLayout layout) {
  return ShapeOf(curve, layout).words() * sizeof(uint64_t);
}

size_t KeyTableBuildCost(const Curve& curve, TableLayout layout) {
  const TableShape shape = ShapeOf(curve, layout);
  return curve.part_bits * kDoubling + shape.rows * (shape.columns + 2) * kTableEntry;
}

size_t VerifyCost(const Curve& curve, TableLayout layout) {
  const size_t generator = curve.parts * ShapeOf(curve, kGeneratorLayout).rows * StepCost(curve);
  if (layout.window == 0)
    return generator + curve.part_bits * kDoubling + (curve.order_bits / 5 + 16) * kAddition;
  const TableShape shape = ShapeOf(curve, layout);
  return generator + (shape.passes - 1) * kDoubling +
         curve.parts * shape.passes * shape.rows * (layout.combs > 0 ? kAddition : StepCost(curve));
}

void BuildKeyTablesVartime(Backend backend, TableLayout layout,
                           std::span<const PublicKey* const> keys,
                           std::span<uint64_t* const> storage) {
  Require(keys.size() == storage.size(), "each key needs room for its table");
  if (keys.empty()) return;
  const Curve& curve = keys[0]->curve();
  ShapeOf(curve, layout);
  std::vector<TableJob> jobs(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    Require(&keys[i]->curve() == &curve, "tables that are built together must share a curve");
    jobs[i] = {&keys[i]->point(), storage[i]};
  }
  curve.kernels(backend).build_tables_vartime(layout, jobs);
}

std::vector<uint64_t> BuildKeyTableVartime(Backend backend, TableLayout layout,
                                           const PublicKey& key) {
  std::vector<uint64_t> table(ShapeOf(key.curve(), layout).words());
  BuildKeyTablesVartime(backend, layout, std::array{&key}, std::array{table.data()});
  return table;
}

}  // namespace pathseal::crypto
