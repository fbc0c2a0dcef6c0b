// Sums of many points, for many vectors at once.
//
// An affine addition costs 2M + 1S and an inversion, against 8M + 2S for a projective one. In a
// batch, hundreds of additions can share that inversion, for 3M each. So terms are added in pairs,
// round after round, for as long as a round is large enough to repay its inversion.
//
// Needs: a GroupLaw, with or without CheapAffineSums; field.inc.
// Defines: AddComplete, Summation, SumAll and SumAllVartime.

// p + q without exceptions, at about twice the cost of Add: it also computes 2q, and selects. Here
// z = 0 in p must mean true infinity, and not an earlier exception. Constant-time.
inline ForAdding AddComplete(const ForAdding& p, const Addend& q) {
  ForAdding sum;
  Add(p, q, sum);
  ForDoubling doubled = ToDoubling(q);
  Double(doubled, 1);
  return Select(IsInfinity(p), ToAdding(q), Select(WasDoubling(sum), ToAdding(doubled), sum));
}

// The rounds. Only the counts of vectors and terms decide what is done, and they are public.
// `Buffer` is a vector's template, which wipes its memory if the terms are secret.
template <template <class> class Buffer>
class Summation {
 public:
  Summation(size_t vectors, size_t terms)
      : vectors_(vectors),
        terms_(terms),
        slots_(CheapAffineSums<Addend> && terms / 2 * vectors >= kLeastPairs
                   ? std::min(terms,
                              2 * std::max<size_t>(1, kMostPairs >> std::bit_width(vectors - 1)))
                   : 0),
        points_(slots_ * vectors),
        products_(slots_ / 2 * vectors) {}

  // term_at(vector, i) is an Addend. It is asked once for each, by rising i, and for each i by
  // rising vector. mend and between are explained at AddPairs.
  PATHSEAL_INLINE void Run(auto term_at, auto mend, auto between, std::span<ForAdding> sums) {
    size_t taken = 0, filled = 0;
    if constexpr (CheapAffineSums<Addend>) {
      while (true) {
        for (; filled < slots_ && taken < terms_; ++filled, ++taken) {
          for (size_t v = 0; v < vectors_; ++v)
            Take(term_at, v, taken, points_[filled * vectors_ + v]);
        }
        const size_t pairs = filled / 2;
        if (pairs * vectors_ < kLeastPairs) break;
        filled -= pairs;
        AddPairs(pairs * vectors_, filled * vectors_, mend, between);
      }
    }
    for (size_t i = 0; i < filled + terms_ - taken; ++i) {
      for (size_t v = 0; v < vectors_; ++v) {
        Addend fresh;
        if (i >= filled) Take(term_at, v, taken + i - filled, fresh);
        const Addend& term = i < filled ? points_[i * vectors_ + v] : fresh;
        if (i == 0) {
          sums[v] = ToAdding(term);
        } else {
          Add(sums[v], term, sums[v]);
        }
      }
    }
  }

 private:
  // An inversion costs about as much as so many affine additions save.
  static constexpr size_t kLeastPairs = 32;
  // A round of so many stays in the L2 cache. It is shared out by a shift, since a test refuses any
  // division near secrets.
  static constexpr size_t kMostPairs = 256;

  // Out of line, so that the code that loads a term exists once.
  [[gnu::noinline]] static void Take(const auto& term_at, size_t vector, size_t i, Addend& out) {
    new (&out) Addend(term_at(vector, i));  // Without a copy.
  }

  // Adds to each of the first `count` points the one that lies `distance` after it. Once the runs
  // are multiplied, mend(their product, left, right) may change the points, and then returns true.
  // between() is called before each addition.
  PATHSEAL_INLINE void AddPairs(size_t count, size_t distance, auto mend, auto between) {
    const std::span left(points_.data(), count), right(&points_[distance], count);
    const std::span<Fp> products(products_.data(), count);
    const auto run_at = [&](size_t i) PATHSEAL_INLINE_LAMBDA {
      return ChordRun(left[i].point, right[i].point);
    };
    do {
      MultiplyUp(run_at, products);
    } while (mend(products.back(), left, right));
    PeelInverses<Fp>(run_at, products, Invert(products.back()), [&](size_t i, const auto& inverse) {
      between();
      AddAffine(left[i], right[i], inverse);
    });
  }

  const size_t vectors_, terms_;
  const size_t slots_;  // Each holds a term or a partial sum, for every vector.
  Buffer<Addend> points_;
  Buffer<Fp> products_;
};

// sums[v] is the sum of term_at(v, i) for each i below `terms`, which is at least 1. Constant-time.
// The terms are added in any order, so the caller must prove that no sum of some of them is equal
// or opposite to a sum of others.
PATHSEAL_INLINE void SumAll(size_t terms, auto term_at, std::span<ForAdding> sums) {
  Summation<SecretVector>(sums.size(), terms)
      .Run(term_at, [](const auto&...) { return false; }, [] {}, sums);
}

template <class T>
using PublicVector = std::vector<T>;

// The same for any terms: the sum is infinity in each lane that met an exceptional addition. Such a
// lane's run is 0, which would spoil all that share its inversion, so its x is moved on by 1.
//
// between() is called about once for each term, a round before that is asked for.
PATHSEAL_INLINE void SumAllVartime(size_t terms, auto term_at, auto between,
                                   std::span<ForAdding> sums) {
  std::vector<Mask> spoiled;
  const auto mend = [&](const Fp& product, auto left, auto right) {
    if (!AnyVartime(IsZero(product))) return false;
    spoiled.resize(sums.size());
    for (size_t i = 0; i < left.size(); ++i) {
      Affine& point = left[i].point;
      const Mask zero = IsZero(Fp(ChordRun(point, right[i].point)));
      spoiled[i % sums.size()] = spoiled[i % sums.size()] | zero;
      point.x = Select(zero, Fp(point.x + One<Fp>()), point.x);
    }
    return true;
  };
  Summation<PublicVector>(sums.size(), terms).Run(term_at, mend, between, sums);
  for (size_t v = 0; v < spoiled.size(); ++v) sums[v] = Select(spoiled[v], ForAdding{}, sums[v]);
}
