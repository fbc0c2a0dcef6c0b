// Trace, square root, half-trace and repeated squaring, which are all linear. One lane only.
// The tables are indexed by their operand, so all this is for public values.

// Bit i is the trace of z^i, by Newton's identities for the power sums of f's roots.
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

// The sum of a, a^2, a^4 and so on, which is 0 or 1.
PATHSEAL_INLINE bool TraceVartime(const Fp& a) {
  const Words words = ToWords(a);
  uint64_t terms = 0;
  PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) terms ^= words[i] & kTraces[i];
  return __builtin_parityll(terms) != 0;
}

inline Fp Monomial(size_t exponent) { return Fp::FromWords(Splat(PowerOfTwo(exponent))); }

// A linear map, as its images of every value of each four bits.
class NibbleTable {
 public:
  // Whole vector registers, so that an entry takes few reads.
  using Chunk = uint64_t __attribute__((vector_size(32), aligned(32)));
  using Entry = std::array<Chunk, (kWords + 3) / 4>;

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

  // Adds the image of kCount `bits`, which stand at `first` in the map's input.
  template <size_t kCount>
  PATHSEAL_INLINE void AddImageVartime(uint64_t bits, size_t first, Entry& sum) const {
    // Four entries at a time, since one long chain of additions would set the pace.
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

// Never freed, since other threads may still verify while the process exits.
inline const NibbleTable& NewSquaringTable(size_t times) {
  const Fp image_of_z = SquaredTimes(Monomial(1), times);
  std::vector<Fp> images = {One<Fp>()};
  while (images.size() < kFieldBits) images.push_back(images.back() * image_of_z);
  return *new NibbleTable(images);
}

// Multi-squaring (Taverne et al., section 2.2). Only the three longest runs of an inversion are
// worth a table's room in the cache.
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

// For `a` of half the length. If all of f's terms but 1 are odd, then z*f is z plus a square, whose
// root is as sparse as f.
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

// With a = e^2 + z*o^2 for its even and odd bits, the root is e + sqrt(z)*o.
inline Fp SquareRoot(const Fp& a) {
  Words even{}, odd{};
  PATHSEAL_UNROLL for (size_t i = 0; i < kWords; ++i) {
    even[i / 2] |= EvenBits(ToWord(a.limbs[i])) << 32 * (i % 2);
    odd[i / 2] |= EvenBits(ToWord(a.limbs[i]) >> 1) << 32 * (i % 2);
  }
  return Fp::FromWords(even) + TimesRootOfZ(odd);
}

// The half-traces of the first word's bits, and then of the other words' odd bits.
inline const NibbleTable& NewHalfTraceTable() {
  std::vector<Fp> images;
  for (size_t bit = 0; bit < 64 * kWords; bit += bit < 63 ? 1 : 2) {
    Fp sum = Monomial(bit);
    for (size_t i = 0; i < kFieldBits / 2; ++i) sum = SquaredTimes(sum, 2) + Monomial(bit);
    images.push_back(sum);
  }
  return *new NibbleTable(images);
}

// A solution of s^2 + s = c, if c has trace 0; the other is s + 1. It is the half-trace, whose
// even bits need no table: e^2 is e + (e^2 + e), and e solves the second (Taverne et al., 2.4).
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
