// Points and their tables, as the group laws and their callers both see them.
#pragma once

#include <cstddef>
#include <cstdint>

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

struct TableJob {
  const Point* key;
  uint64_t* table;  // The result.
};

// Of the generator's table for verification.
inline constexpr TableLayout kGeneratorLayout = {.window = 13};

// The layout of a table of multiples of a point Q. A table covers one part of a scalar: the whole,
// or on a curve with an endomorphism either half. A part is read in `passes`, with a doubling
// between them. Each pass adds one entry from each row.
//
// Row i has `window` teeth: the points 2^(passes * j) * Q, from j = window * i on. An entry is a
// signed sum of them all. The last tooth is added. Each other one is added if its bit of the column
// is set, and otherwise subtracted. With one pass, the entries are the odd multiples of the first
// tooth below 2^window.
//
// An entry is two coordinates in the back end's own form, so tables do not pass between back ends.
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
