// What a back end's lanes must offer. A lane holds one 64-bit number, and each lane of a vector
// usually works on another item of a batch.
//
// Needs: one.inc, four.inc, avx512.inc or emulated.inc, from this folder.
// Defines: the concepts Lanes and LimbLanes. It asserts Lanes<Word>.

// Every operation is constant-time, and every operand may be secret but LoadFour's addresses.
template <class W>
concept Lanes = requires(W a, uint64_t number, std::array<const uint64_t*, kLanes> rows) {
  // Lane i lies at byte 8i, and kLaneNumbers holds i there.
  requires sizeof(W) == kLanes * sizeof(uint64_t) && std::has_single_bit(kLanes);
  { kLaneNumbers } -> std::convertible_to<W>;

  // Lane by lane, modulo 2^64. A plain number counts in every lane. W{} is zero.
  { a + a - a * number + number } -> std::same_as<W>;
  { (a & a) | (a ^ ~a) } -> std::same_as<W>;
  { a << number >> number } -> std::same_as<W>;  // By less than 64.

  // All ones in each lane where the operands are equal, and otherwise zero. The optimiser must not
  // see that this is a mask, or it could turn a selection into a branch or a masked access.
  { EqualBits(a, a) } -> std::same_as<W>;
  // Blend(mask, a, b): a in each lane where the mask is all ones, and b where it is zero.
  { Blend(a, a, a) } -> std::same_as<W>;
  // Permute(a, index): lane i of the result is lane (index[i] mod kLanes) of a.
  { Permute(a, a) } -> std::same_as<W>;
  // LoadFour(rows, offset): lane i of word j is rows[i][offset + j]. Rows need no more alignment
  // than a uint64_t.
  { LoadFour(rows, size_t{}) } -> std::same_as<std::array<W, 4>>;
};
static_assert(Lanes<Word>);

// Lanes that can multiply, as limbs.inc needs. They come with five constants:
//
//   kLimbBits            The bits of a limb that has been carried.
//   kOperandBits         MultiplyAdd silently ignores an operand's bits from this one on.
//   kTermBits            A product of carried limbs adds under 2^kTermBits to low and high in all.
//   kMostLimbsInlined    Products of coordinates are inlined up to this many limbs.
//   kColumnsInRegisters  How many of a product's columns the registers hold, beside a row's needs.
template <class W>
concept LimbLanes = Lanes<W> && requires(W a, W& low, W& high) {
  // Adds the product to low + high * 2^kLimbBits. It carries nothing, so the caller must leave
  // room in both. Constant-time.
  MultiplyAdd(a, a, low, high);
  // Changes no value. It may stop the compiler from reordering a product's rows, whose steps run
  // in parallel, into columns, whose steps wait for each other.
  KeepOrder(low);
  // The same address. It may stop the compiler from keeping what it has read there in registers,
  // which the columns need more.
  { Reread(&a) } -> std::same_as<const W*>;
};
