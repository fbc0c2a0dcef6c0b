// The functions of avx512.inc in plain C++, for tests.
//
// Needs: nothing but the prelude.
// Defines: eight.inc's names, and MultiplyAdd, KeepOrder, EqualBits, Permute and kMostLimbsInlined.
//   Together they are the LimbLanes of contract.inc.

#include "crypto/field/lanes/eight.inc"

constexpr size_t kMostLimbsInlined = 0;

[[gnu::noinline]] void MultiplyAdd(const Word& a, const Word& b, Word& low, Word& high) {
  constexpr uint64_t kMask = (uint64_t{1} << 52) - 1;
  for (size_t lane = 0; lane < kLanes; ++lane) {
    const Uint128 product = Uint128{a[lane] & kMask} * (b[lane] & kMask);
    low[lane] += static_cast<uint64_t>(product) & kMask;
    high[lane] += static_cast<uint64_t>(product >> 52);
  }
}

void KeepOrder(Word& /*a*/) {}

[[gnu::noinline]] Word EqualBits(Word a, Word b) { return Word(a == b); }

[[gnu::noinline]] Word Permute(Word a, Word index) {
  Word out{};
  for (size_t lane = 0; lane < kLanes; ++lane)
    out |= a[lane] & EqualBits(index % kLanes, Word{} + lane);
  return out;
}
