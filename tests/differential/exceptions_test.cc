// Verifications that meet a doubling or infinity on the way, or an abscissa out of range.
#include "tests/differential/verification.h"

namespace pathseal::crypto {
namespace {

// A multiple of G plus a multiple of the key.
struct Term {
  Big g, q;
};

class Exceptions : public VerificationFixture {
 protected:
  // What each part of `u` is worth, as in SplitOdd.
  std::vector<Big> OddParts(const Big& u) const {
    const auto is_odd = [](const Big& part) { return part % 2 == 1; };
    if (curve_.parts == 1) return {is_odd(u) ? u : u - n_};
    const Big &a = glv_a_, &b = glv_b_;
    for (int corner = 0;; ++corner) {
      const Big c0 = u * (a - b) / n_ + corner % 2, c1 = u * b / n_ + corner / 2;
      const std::vector<Big> parts = {u - c0 * a - c1 * b, c1 * (a - b) - c0 * b};
      if (std::ranges::all_of(parts, is_odd)) return parts;
    }
  }

  // The multiples that the kernels add up for `u`, as in AppendStepsVartime but without doublings.
  std::vector<Big> Steps(const Big& u, TableLayout layout) const {
    const TableShape shape = curve_.ShapeOf(layout);
    const size_t length = shape.rows * shape.window * shape.passes;
    const std::vector<Big> parts = OddParts(u);
    std::vector<Big> steps;
    for (size_t pass = shape.passes; pass-- > 0;) {
      for (size_t part = 0; part < parts.size(); ++part) {
        const Big bits = (parts[part] + (Big(1) << length)) >> 1;
        for (size_t row = 0; row < shape.rows; ++row) {
          Big entry;
          for (size_t tooth = 0; tooth < shape.window; ++tooth) {
            const size_t bit = (row * shape.window + tooth) * shape.passes + pass;
            entry = entry + (Big(BN_is_bit_set(bits.get(), bit) ? 1 : -1) << bit);
          }
          steps.push_back(part == 0 ? entry : entry * lambda_);
        }
      }
    }
    return steps;
  }

  void AppendSteps(const Big& u, TableLayout layout, Big Term::* of, std::vector<Term>& terms) {
    for (const Big& step : Steps(u, layout)) terms.emplace_back().*of = step;
  }

  // Adds the cases whose keys make `a` equal to `b`, and opposite to it.
  void AddCollisions(const Term& a, const Term& b) {
    for (const int sign : {1, -1}) {
      const Big d = (b.g * sign - a.g) * Inverse(a.q - b.q * sign, n_) % n_;
      cases_.insert(cases_.end(), {Crafted(d, u1_, u2_), Miscrafted(d, u1_, u2_)});
    }
  }

  static Term Sum(const std::vector<Term>& steps, size_t first, size_t end, size_t stride) {
    Term sum;
    for (size_t i = first; i < end; i += stride) sum = {sum.g + steps[i].g, sum.q + steps[i].q};
    return sum;
  }

  const Big u1_ = oracle_.RandomScalar(), u2_ = oracle_.RandomScalar();
  std::vector<Case> cases_;
};

TEST_P(Exceptions, ZeroAndExtremeDigits) {
  cases_ = {Crafted(1, 0, 1), Crafted(1, 1, 1), Crafted(-1, 1, 1), Crafted(-2, 2, 1)};
  const Big d = oracle_.RandomScalar();
  const std::vector<Big> edges = EdgeScalars();
  for (size_t i = 0; i < edges.size(); ++i)
    cases_.push_back(Crafted(d, edges[edges.size() - 1 - i], edges[i]));
  for (const TableLayout layout : {kNoTable, {5}, kComb, {8, 2}})
    ExpectVerdicts(cases_, {layout}, 16);
  cases_.resize(20);
  for (const TableLayout layout : {kNoTable, {5}, kComb}) ExpectVerdicts(cases_, {layout}, 1);
}

TEST_P(Exceptions, WithinTheSumAfterDoublings) {
  std::vector<Term> steps = {{0, u2_}};
  AppendSteps(u1_, kGeneratorLayout, &Term::g, steps);
  AddCollisions({u1_, 0}, {0, u2_});
  for (const size_t i : {size_t{1}, size_t{2}, steps.size() / 2, steps.size() - 1})
    AddCollisions(Sum(steps, 0, i, 1), steps[i]);
  for (const TableLayout layout : {kNoTable, kComb}) {
    for (const size_t size : {1, 9}) ExpectVerdicts(cases_, {layout}, size);
  }
}

// The last step of a comb adds a*Q to (u2 - a)*Q, which is a doubling if u2 = 2a.
TEST_P(Exceptions, WithinAComb) {
  size_t found = 0;
  for (int window = kMinWindow; window <= 8 && found < 2; ++window) {
    const TableLayout layout = {window, 1};
    for (int signs = 0; signs < 1 << window; ++signs) {
      Big a;
      for (int i = 0; i < window; ++i)
        a = a + (Big(signs >> i & 1 ? 1 : -1) << i * curve_.ShapeOf(layout).passes);
      if (curve_.parts == 2) a = a * lambda_;
      const Big u2 = a * 2 % n_, d = u2_;
      if (!(Steps(u2, layout).back() == a)) continue;
      ++found;
      ExpectVerdicts({Crafted(d, u1_, u2), Crafted(d, u1_, u2 + 2), Miscrafted(d, u1_, u2)},
                     {layout}, 3);
    }
  }
  // An order just above a power of two rules out every such u2, unless scalars are split.
  EXPECT_EQ(found > 0, curve_.parts == 2 || Big(1) << 63 < n_ >> (curve_.order_bits - 64));
}

// A small batch spreads each sum over 2, 4 or 8 lanes, where other partial sums meet.
TEST_P(Exceptions, WithinTheSumWithATable) {
  std::vector<Term> steps;
  AppendSteps(u1_, kGeneratorLayout, &Term::g, steps);
  const size_t first_of_key = steps.size();
  AppendSteps(u2_, kRows, &Term::q, steps);
  const size_t end = steps.size();
  AddCollisions({u1_, 0}, {0, u2_});
  for (const size_t spread : {1, 2, 4, 8}) {
    for (const size_t i : {first_of_key, end - 1})
      AddCollisions(Sum(steps, i % spread, i, spread), steps[i]);
    if (spread > 1) AddCollisions(Sum(steps, 0, end, spread), Sum(steps, 1, end, spread));
  }
  for (const size_t size : {1, 2, 4, 8}) ExpectVerdicts(cases_, {kRows}, size);
}

// A prime curve's steps are first added in affine pairs, the later half to the earlier, and all of
// a batch's pairs share one inversion. So an exception must not harm its neighbours.
TEST_P(Exceptions, WithinARoundOfAffineSums) {
  if (curve_.is_binary()) GTEST_SKIP() << "its sums are projective";
  std::vector<Term> steps;
  AppendSteps(u1_, kGeneratorLayout, &Term::g, steps);
  AppendSteps(u2_, kRows, &Term::q, steps);
  for (int round = 0; round < 3; ++round) {
    const size_t pairs = steps.size() / 2, distance = steps.size() - pairs;
    AddCollisions(steps[0], steps[distance]);
    cases_.push_back(Crafted(oracle_.RandomScalar(), u1_, u2_));
    for (size_t i = 0; i < pairs; ++i) steps[i] = Sum(steps, i, i + distance + 1, distance);
    steps.resize(distance);
  }
  for (const size_t size : {2, 8, 16}) ExpectVerdicts(cases_, {kRows}, size);
  // More than a kernel takes at once, so that slots are filled again between rounds.
  for (size_t i = 0; cases_.size() < 270; ++i) cases_.push_back(Case(cases_[i]));
  ExpectVerdicts(cases_, {kRows}, cases_.size());
}

TEST_P(Exceptions, AnAbscissaAndAnRThatDifferByAModulus) {
  const Big& p = oracle_.p();
  // Makes the check land on the first point whose x is at `x` or further in that direction.
  const auto add = [&](Big x, int direction, const Big& r_minus_x, bool valid) {
    while (!oracle_.PointWithX(x, false)) x = x + direction;
    const Big scale = Inverse(u2_, n_);
    cases_.push_back(
        Crafted(oracle_.Multiply(0 - u1_ * scale, scale, *oracle_.PointWithX(x, false)), u1_, u2_,
                x + r_minus_x, valid));
  };
  add(1, 1, 0, true);
  add(p - 1, -1, 0 - (p - 1) / n_ * n_, true);
  for (Big wraps = n_; wraps < p; wraps = wraps + n_) {
    add(wraps + 1, 1, 0 - wraps, true);
    add(wraps - 1, -1, n_ - wraps, true);
    add(wraps + 1, 1, 1 - wraps, false);
  }
  // r plus some multiple of n is x + p, which would be x if the field's size were ignored.
  add(1, 1, p % n_, false);
  for (const TableLayout layout : {kNoTable, kRows, kComb}) {
    for (const size_t size : {1, 8}) ExpectVerdicts(cases_, {layout}, size);
  }
}

// Which table the generator has depends on the process's past, so this runs in a child.
TEST_P(Exceptions, BeforeAndAfterTheGeneratorEarnsItsWideTable) {
  if (curve_.name != "secp160k1" || GetParam()->name.ends_with("emulated"))
    GTEST_SKIP() << "the code is shared, and earning takes long";
  const auto run = [&] {
    const Big d = oracle_.RandomScalar();
    for (const Big& u1 : EdgeScalars()) cases_.push_back(Crafted(d, u1, u2_));
    cases_.insert(cases_.end(), {Miscrafted(d, u1_, u2_), Crafted(d, 0, u2_)});
    for (size_t done = 0; done < 140'000; done += cases_.size())
      ExpectVerdicts(cases_, {{.window = 12}}, cases_.size());
    for (const TableLayout layout : {kNoTable, kComb, kRows}) ExpectVerdicts(cases_, {layout}, 1);
    _exit(HasFailure());
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
}

INSTANTIATE_TEST_SUITE_P(All, Exceptions, AllSubjects(), SubjectName);

}  // namespace
}  // namespace pathseal::crypto
