// Masks and plain integers, one per lane. Constant-time unless named Vartime.
//
// Needs: Lanes (lanes/contract.inc), and the curve's Parameters.
// Defines: Mask, Words, Rows, kFieldBits and kWords; Splat, Split, Equal, IsOdd, Select and
//   AnyVartime; Load, LoadWords, WordsAt, StoreLane, LaneOf, BitsAt, Subtract and IsLess.

#include "crypto/field/lanes/contract.inc"

// The same value in every lane.
PATHSEAL_INLINE constexpr Word Splat(uint64_t value) { return Word{} + value; }

PATHSEAL_INLINE std::array<uint64_t, kLanes> Split(Word word) {
  return __builtin_bit_cast(std::array<uint64_t, kLanes>, word);
}

// All ones or all zeros in each lane. It has no conversion to bool, so an accidental branch
// fails to compile.
struct Mask {
  Word bits;
};

PATHSEAL_INLINE Mask operator&(Mask a, Mask b) { return {a.bits & b.bits}; }
PATHSEAL_INLINE Mask operator|(Mask a, Mask b) { return {a.bits | b.bits}; }
PATHSEAL_INLINE Mask operator^(Mask a, Mask b) { return {a.bits ^ b.bits}; }
PATHSEAL_INLINE Mask operator~(Mask a) { return {~a.bits}; }

PATHSEAL_INLINE Mask Equal(Word a, Word b) { return {EqualBits(a, b)}; }
PATHSEAL_INLINE Mask IsOdd(Word a) { return Equal(a & 1, Splat(1)); }
PATHSEAL_INLINE Word Select(Mask mask, Word a, Word b) { return Blend(mask.bits, a, b); }

// Whether any lane is set. This is how a mask reaches a branch, so the mask must be public.
PATHSEAL_INLINE bool AnyVartime(Mask mask) {
  uint64_t any = 0;
  for (const uint64_t lane : Split(mask.bits)) any |= lane;
  return any != 0;
}

template <size_t N>
PATHSEAL_INLINE std::array<Word, N> Select(Mask mask, const std::array<Word, N>& a,
                                           const std::array<Word, N>& b) {
  std::array<Word, N> out;
  PATHSEAL_UNROLL for (size_t i = 0; i < N; ++i) out[i] = Select(mask, a[i], b[i]);
  return out;
}

// An integer per lane, as wide as the curve's field and order, least significant word first.
constexpr size_t kFieldBits = kFieldBitsOf<Parameters>;
constexpr size_t kWords = (kFieldBits + 63) / 64;
static_assert(kWords == (BitLengthVartime(Parameters::kN) + 63) / 64);
using Words = std::array<Word, kWords>;

PATHSEAL_INLINE Words Splat(const Integer& value) {
  Words out;
  PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) out[i] = Splat(value[i]);
  return out;
}

// An address for each lane. Addresses are public.
using Rows = std::array<const uint64_t*, kLanes>;
// Lane i of the result is the first kCount words of rows[i]. They are read four at a time, and the
// last read steps back so as not to pass the end.
template <size_t kCount>
  requires(kCount >= 4)
PATHSEAL_INLINE std::array<Word, kCount> LoadWords(const Rows& rows) {
  std::array<Word, kCount> out;
  PATHSEAL_UNROLL for (size_t i = 0; i < kCount; i += 4) {
    const size_t first = std::min(i, kCount - 4);
    const std::array<Word, 4> four = LoadFour(rows, first);
    PATHSEAL_UNROLL for (size_t j = 0; j < 4; ++j) out[first + j] = four[j];
  }
  return out;
}

template <size_t kCount>
PATHSEAL_INLINE Words WordsAt(const std::array<Word, kCount>& all, size_t first) {
  Words out;
  PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) out[i] = all[first + i];
  return out;
}

// Each row must be an Integer, since at least four words are read.
PATHSEAL_INLINE Words Load(const Rows& rows) {
  return WordsAt(LoadWords<std::max<size_t>(kWords, 4)>(rows), 0);
}

PATHSEAL_INLINE void StoreLane(const Words& words, size_t lane, uint64_t* out) {
  PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) {
    std::memcpy(out + i, reinterpret_cast<const char*>(&words[i]) + 8 * lane, 8);
  }
}

PATHSEAL_INLINE Integer LaneOf(const Words& words, size_t lane) {
  Integer out{};
  StoreLane(words, lane, out.data());
  return out;
}

// Bits [start, start + count) of each lane, for count < 64. The positions are public.
PATHSEAL_INLINE Word BitsAt(const Words& words, size_t start, size_t count) {
  const size_t i = start / 64, shift = start % 64;
  Word bits = i < kWords ? words[i] >> shift : Word{};
  if (shift + count > 64 && i + 1 < kWords) bits |= words[i + 1] << (64 - shift);
  return bits & ((uint64_t{1} << count) - 1);
}

// out = a - b; returns where a < b.
PATHSEAL_INLINE Mask Subtract(const Words& a, const Words& b, Words& out) {
  Word borrow{};
  PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) {
    out[i] = a[i] - b[i] - borrow;
    borrow = ((~a[i] & b[i]) | (~(a[i] ^ b[i]) & out[i])) >> 63;
  }
  return IsOdd(borrow);
}

PATHSEAL_INLINE Mask IsLess(const Words& a, const Words& b) {
  Words difference;
  return Subtract(a, b, difference);
}
