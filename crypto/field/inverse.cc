#include "crypto/field/inverse.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "crypto/field/constants.h"

namespace pathseal::crypto {
namespace {

using Int128 = __int128;

// One round takes this many divsteps, and shifts out one digit of as many bits.
constexpr int kSteps = 62;
constexpr uint64_t kDigitMask = (uint64_t{1} << kSteps) - 1;

// Digits lie in [0, 2^62), but for the top one in use, which carries the sign.
using Digits = std::array<int64_t, 10>;

// Maps (f, g) to 2^62 times their values a round later. Each row's magnitudes sum to at most 2^62.
struct Transition {
  int64_t ff, fg, gf, gg;
};

// A divstep is one step of a binary GCD: (d, f, g) -> (1 - d, g, (g - f)/2) if d > 0 and g is odd,
// and otherwise (1 + d, f, (g + (g mod 2) f)/2). It starts from d = 1/2; `state` is the integer
// -d - 1/2, which is negative when d > 0. Each step looks only at g's lowest bit, so the low digits
// of f and g decide a whole round. All three are secret, so masks take the place of branches.
Transition TakeSteps(int64_t& state, uint64_t f, uint64_t g) {
  uint64_t ff = 1, fg = 0, gf = 0, gg = 1;
#pragma unroll 2
  for (int step = 0; step < kSteps; ++step) {
    const uint64_t positive = Opaque(state >> 63);
    const uint64_t odd = Opaque(-(g & 1));
    const uint64_t swap = positive & odd;
    g += ((f ^ positive) - positive) & odd;
    gf += ((ff ^ positive) - positive) & odd;
    gg += ((fg ^ positive) - positive) & odd;
    f += g & swap;
    ff = (ff + (gf & swap)) << 1;
    fg = (fg + (gg & swap)) << 1;
    g >>= 1;
    state = static_cast<int64_t>(state ^ swap) - 1;
  }
  return {static_cast<int64_t>(ff), static_cast<int64_t>(fg), static_cast<int64_t>(gf),
          static_cast<int64_t>(gg)};
}

// The same round, for public numbers. Steps on an even g only halve it, so a run of them is one
// shift. Once `state` is not negative, state + 1 steps follow without a swap. Together they add the
// one multiple of f that clears so many of g's bits.
Transition TakeStepsVartime(int64_t& state, uint64_t f, uint64_t g) {
  uint64_t ff = 1, fg = 0, gf = 0, gg = 1;
  for (int64_t left = kSteps;;) {
    const int halvings = std::countr_zero(g | uint64_t{1} << left);
    g >>= halvings;
    ff <<= halvings;
    fg <<= halvings;
    state -= halvings;
    left -= halvings;
    if (left == 0) break;
    if (state < 0) {
      state = ~state;
      g = -std::exchange(f, g);
      gf = -std::exchange(ff, gf);
      gg = -std::exchange(fg, gg);
    }
    // An odd f is its own inverse modulo 8, and one step of Newton's makes that 64.
    const uint64_t bits = std::min<int64_t>({left, state + 1, 6});
    const uint64_t times = -g * f * (2 - f * f) & ((uint64_t{1} << bits) - 1);
    g += times * f;
    gf += times * ff;
    gg += times * fg;
  }
  return {static_cast<int64_t>(ff), static_cast<int64_t>(fg), static_cast<int64_t>(gf),
          static_cast<int64_t>(gg)};
}

// (a, b) = (t * (a, b) + m * (ka, kb)) / 2^62. The caller makes the division exact.
[[gnu::always_inline]] inline void Apply(const Transition& t, Digits& a, Digits& b, const Digits& m,
                                         int64_t ka, int64_t kb, size_t count) {
  Int128 next_a = 0, next_b = 0;
  for (size_t i = 0; i < count; ++i) {
    next_a += Int128{t.ff} * a[i] + Int128{t.fg} * b[i] + Int128{ka} * m[i];
    next_b += Int128{t.gf} * a[i] + Int128{t.gg} * b[i] + Int128{kb} * m[i];
    if (i > 0) {
      a[i - 1] = static_cast<int64_t>(next_a & kDigitMask);
      b[i - 1] = static_cast<int64_t>(next_b & kDigitMask);
    }
    next_a >>= kSteps;
    next_b >>= kSteps;
  }
  a[count - 1] = static_cast<int64_t>(next_a);
  b[count - 1] = static_cast<int64_t>(next_b);
}

Digits ToDigits(const Integer& a) {
  Digits out;
#pragma unroll
  for (size_t i = 0; i < out.size(); ++i)
    out[i] = static_cast<int64_t>(BitsAt(a, kSteps * i, kSteps));
  return out;
}

// The value of the first `count` digits, in two's complement.
Integer FromDigits(const Digits& a, size_t count) {
  Integer out;
  Int128 pending = a[0];
  for (size_t i = 0; i < kMaxWords; ++i) {
    // Digit i + 1 starts 2(i + 1) bits below the end of word i.
    if (i + 1 < count) pending += Int128{a[i + 1]} * (Int128{1} << (kSteps - 2 * i));
    out[i] = static_cast<uint64_t>(pending);
    pending >>= 64;
  }
  return out;
}

template <auto take_steps>
Integer InvertBy(const Integer& a, const Integer& m) {
  const size_t bits = BitLengthVartime(m);
  const size_t count = (bits + 5) / kSteps + 1;
  // The proven bound on divsteps that start from d = 1/2 (Bernstein, Wuille and others).
  const size_t rounds = (45907 * bits + 26313) / 19929 / kSteps + 1;
  const Digits modulus = ToDigits(m);
  const uint64_t factor = NegatedInverse(m[0]);

  // Throughout, f = u*a and g = v*a mod m. At the end f = 1 or -1.
  Digits f = modulus, g = ToDigits(a), u{}, v{1};
  int64_t state = -1;
  for (size_t round = 0; round < rounds; ++round) {
    const Transition t = take_steps(state, f[0], g[0]);
    // The multiple of m, at most 2^61 in magnitude, that clears a low digit. So a round adds at
    // most m/2 to |u| and |v|, and 22 rounds leave them below 16m.
    const auto clearing = [&](uint64_t of_u, uint64_t of_v) {
      return static_cast<int64_t>((of_u * u[0] + of_v * v[0]) * factor << 2) >> 2;
    };
    Apply(t, u, v, modulus, clearing(t.ff, t.fg), clearing(t.gf, t.gg), count);
    Apply(t, f, g, modulus, 0, 0, count);
  }

  const Integer offset = Multiple(m, 16);
  const Integer signed_u = FromDigits(u, count);
  Integer out = SelectWords(static_cast<uint64_t>(f[count - 1]) >> 63, Difference(offset, signed_u),
                            Sum(offset, signed_u));
  for (uint64_t times = 16; times > 0; times /= 2) out = ReduceOnce(out, Multiple(m, times));
  return out;
}

}  // namespace

Integer InvertModulo(const Integer& a, const Integer& m) { return InvertBy<TakeSteps>(a, m); }

Integer InvertModuloVartime(const Integer& a, const Integer& m) {
  return InvertBy<TakeStepsVartime>(a, m);
}

}  // namespace pathseal::crypto
