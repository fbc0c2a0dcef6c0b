// Trace, square root, half-trace and repeated squaring in a binary field of odd degree m, with the
// polynomial f. Modulo 2, (a + b)^2 = a^2 + b^2, so all four are linear: the image of an element is
// the sum of the images of its bits, which can be worked out ahead.
//
// Tables of those images are indexed by the operand, so this file is for public values only.
//
// Needs: element.inc with one lane; EvenBits and KeepApart (portable.inc or pclmul.inc).
// Defines: TraceVartime, SquareRoot, SolveQuadraticVartime, InvertVartime and ByTablesVartime.

// Bit i is the trace of z^i. That is the sum of the i-th powers of f's roots, which Newton's
// identities give from f's coefficients and the sums before it. The trace of 1 is 1, as m is odd.
constexpr Integer kTraces = [] {
  Integer traces = {1};
  for (size_t i = 1; i < kFieldBits; ++i) {
    uint64_t trace = 0;
    for (const size_t term : Parameters::kTerms) {
      const size_t gap = kFieldBits - term;
      if (gap <= i) trace ^= gap == i ? i % 2 : crypto::BitsAt(traces, i - gap, 1);
    }
    traces[i / 64] |= trace << i % 64;
  }
  return traces;
}();

// The trace a + a^2 + a^4 + ... + a^(2^(m-1)), which is 0 or 1. Being linear, it is the parity of
// a's bits under kTraces.
PATHSEAL_INLINE bool TraceVartime(const Fp& a) {
  const Words words = ToWords(a);
  uint64_t terms = 0;
  PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) terms ^= words[i] & kTraces[i];
  return __builtin_parityll(terms) != 0;
}

inline Fp Monomial(size_t exponent) { return Fp::FromWords(Splat(PowerOfTwo(exponent))); }

// A linear map as a table. Row i has the images of all 16 values of the input's bits 4i to 4i + 3,
// so applying the map takes one entry from each row.
class NibbleTable {
 public:
  // Whole vector registers, so that an entry takes few reads.
  using Chunk = uint64_t __attribute__((vector_size(32), aligned(32)));
  using Entry = std::array<Chunk, (kWords + 3) / 4>;

  // images[i] is the image of bit i of the input.
  explicit NibbleTable(std::vector<Fp> images) : rows_((images.size() + 63) / 64 * 16) {
    images.resize(4 * rows_.size(), Fp{});
    for (size_t bit = 0; bit < images.size(); ++bit) {
      Entry image{};
      std::memcpy(image.data(), ToWords(images[bit]).data(), sizeof(Words));
      for (size_t value = 0; value < 16; ++value) {
        if ((value >> bit % 4) % 2 == 1) Add(image, rows_[bit / 4][value]);
      }
    }
  }

  // Adds to `sum` the image of the low kCount `bits`, taken as the input's bits from `first` on.
  // `first` is a multiple of 4.
  template <size_t kCount>
  PATHSEAL_INLINE void AddImageVartime(uint64_t bits, size_t first, Entry& sum) const {
    // Entries are summed in fours first. In one long chain, each addition would wait for the last.
    static_assert(kCount % 16 == 0);
    PATHSEAL_UNROLL for (size_t i = 0; i < kCount; i += 16) {
      Entry part{};
      PATHSEAL_UNROLL for (size_t j = i; j < i + 16; j += 4)
          Add(rows_[(first + j) / 4][bits >> j & 15], part);
      PATHSEAL_UNROLL for (Chunk& chunk : part) KeepApart(chunk);
      Add(part, sum);
    }
  }

  PATHSEAL_INLINE static Fp ToField(const Entry& entry) {
    Words words;
    PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) words[i] = entry[i / 4][i % 4];
    return Fp::FromWords(words);
  }

 private:
  PATHSEAL_INLINE static void Add(const Entry& a, Entry& sum) {
    PATHSEAL_UNROLL for (size_t i = 0; i < sum.size(); ++i) sum[i] ^= a[i];
  }

  std::vector<std::array<Entry, 16>> rows_;
};

// The map a -> a^(2^times). It respects products, so the image of z^i is that of z to the power i.
// Never freed, since other threads may still verify while the process exits.
inline const NibbleTable& NewSquaringTable(size_t times) {
  const Fp image_of_z = SquaredTimes(Monomial(1), times);
  std::vector<Fp> images = {One<Fp>()};
  while (images.size() < kFieldBits) images.push_back(images.back() * image_of_z);
  return *new NibbleTable(images);
}

// A Squarer for InvertWith that does many squarings by one pass over a table (Taverne et al.,
// section 2.2). An inversion squares in runs of about m/2, m/4, m/8 and so on. Only those first
// three are worth a table's room in the cache.
struct ByTablesVartime {
  template <size_t kTimes>
  static Fp Apply(const Fp& a) {
    if (kTimes < (kFieldBits - 1) / 8) return SquaredTimes(a, kTimes);
    static const NibbleTable& table = NewSquaringTable(kTimes);
    return Image(table, ToWords(a));
  }

 private:
  [[gnu::noinline]] static Fp Image(const NibbleTable& table, const Words& words) {
    NibbleTable::Entry sum{};
    for (size_t i = 0; i < kWords; ++i) table.AddImageVartime<64>(words[i], 64 * i, sum);
    return NibbleTable::ToField(sum);
  }
};

inline Fp InvertVartime(const Fp& a) { return InvertWith<ByTablesVartime>(a); }

// a*sqrt(z), for an `a` of at most 32 * kWords bits.
//
// If all exponents in f but 0 are odd, then z*f = 0 makes z a sum of even powers. Halving their
// exponents gives sqrt(z) with as few terms as f, so the product is a few shifts, and fits the
// words. For any other f it is a full product with sqrt(z) = z^(2^(m-1)).
PATHSEAL_INLINE Fp TimesRootOfZ(const Words& a) {
  constexpr auto kIsEven = [](size_t term) { return term % 2 == 0; };
  if constexpr (std::ranges::count_if(Parameters::kTerms, kIsEven) > 1) {
    static const Fp kRootOfZ = SquaredTimes(Monomial(1), kFieldBits - 1);
    return kRootOfZ * Fp::FromWords(a);
  } else {
    Words sum{};
    PATHSEAL_UNROLL for (const size_t term : Parameters::kTerms) {
      const size_t shift = ((term == 0 ? kFieldBits : term) + 1) / 2;
      PATHSEAL_UNROLL for (size_t i = shift / 64; i < kWords; ++i) {
        sum[i] ^= a[i - shift / 64] << shift % 64;
        if (i + 1 < kWords && shift % 64 != 0) sum[i + 1] ^= a[i - shift / 64] >> (64 - shift % 64);
      }
    }
    return Fp::FromWords(sum);
  }
}

// Pack a's even bits into e and its odd bits into o. Then a = e^2 + z*o^2, so its root is
// e + sqrt(z)*o.
inline Fp SquareRoot(const Fp& a) {
  Words even{}, odd{};
  PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) {
    even[i / 2] |= EvenBits(ToWord(a.limbs[i])) << 32 * (i % 2);
    odd[i / 2] |= EvenBits(ToWord(a.limbs[i]) >> 1) << 32 * (i % 2);
  }
  return Fp::FromWords(even) + TimesRootOfZ(odd);
}

// The half-trace H(c) = c + c^4 + c^16 + ... + c^(2^(m-1)), for which H(c)^2 + H(c) = c + trace(c).
// The table's input is all 64 bits of c's first word, and then the 32 odd bits of each other word.
inline const NibbleTable& NewHalfTraceTable() {
  std::vector<Fp> images;
  for (size_t bit = 0; bit < 64 * kWords; bit += bit < 63 ? 1 : 2) {
    Fp sum = Monomial(bit);
    for (size_t i = 0; i < kFieldBits / 2; ++i) sum = SquaredTimes(sum, 2) + Monomial(bit);
    images.push_back(sum);
  }
  return *new NibbleTable(images);
}

// A solution of s^2 + s = c, if c has trace 0; the other is s + 1. With trace 1 there is none, and
// the result means nothing.
//
// The half-trace is a solution, and most even bits need no table (Taverne et al., section 2.4). A
// word's even bits are a square e^2 = (e^2 + e) + e. The part in brackets has the solution e, which
// goes to `roots`. The remaining e lies in a lower word, and joins what is still to be solved.
PATHSEAL_INLINE Fp SolveQuadraticVartime(const Fp& c) {
  static const NibbleTable& table = NewHalfTraceTable();
  Words rest = ToWords(c), roots{};
  NibbleTable::Entry sum{};
  PATHSEAL_UNROLL for (size_t i = kWords - 1; i > 0; --i) {
    const uint64_t root = EvenBits(rest[i]) << 32 * (i % 2);
    rest[i / 2] ^= root;
    roots[i / 2] ^= root;
    table.AddImageVartime<32>(EvenBits(rest[i] >> 1), 32 * (i + 1), sum);
  }
  table.AddImageVartime<64>(rest[0], 0, sum);
  return Fp::FromWords(roots) + NibbleTable::ToField(sum);
}
