// Verification and the parsing of points and signatures, against OpenSSL.
#include <algorithm>
#include <deque>
#include <map>
#include <tuple>

#include "crypto/scheme/verify.h"
#include "tests/differential/fixture.h"

namespace pathseal::crypto {
namespace {

struct Case {
  std::string key, digest, signature;
  bool valid;
};

constexpr TableLayout kNoTable, kRows = {.window = 4}, kComb = {.window = 6, .combs = 1};

// A multiple of G plus a multiple of the key.
struct Term {
  Big g, q;
};

class Verification : public Differential {
 protected:
  Case Checked(Case c) const {
    EXPECT_EQ(oracle_.Verify(c.key, c.digest, c.signature), c.valid) << "the test is wrong";
    return c;
  }

  // A signature with this r whose check computes u1*G + u2*key.
  Case Crafted(const std::string& key, const Big& u1, const Big& u2, const Big& r,
               bool valid) const {
    const Big s = r * Inverse(u2, oracle_.n()) % oracle_.n();
    return Checked({key, ScalarBytes(u1 * s % oracle_.n()), Oracle::Der(r, s), valid});
  }

  // The same, with the right r if there is one.
  Case Crafted(const Big& d, const Big& u1, const Big& u2) const {
    const std::string sum = oracle_.Multiply(u1 + u2 * d);
    const bool finite = sum.size() > 1;
    return Crafted(oracle_.Multiply(d), u1, u2, finite ? Oracle::XOf(sum) % oracle_.n() : 1,
                   finite);
  }

  // Verifies in batches of `batch_size`. Each case takes the next of `layouts`.
  void ExpectVerdicts(const std::vector<Case>& cases, const std::vector<TableLayout>& layouts,
                      size_t batch_size) {
    std::deque<PublicKey> keys;
    std::vector<VerifyItem> items;
    items.reserve(cases.size());
    for (const Case& c : cases) {
      items.push_back({&keys.emplace_back(Public(c.key)),
                       {nullptr, layouts[items.size() % layouts.size()]},
                       AsBytes(c.digest),
                       AsBytes(c.signature)});
    }
    for (const TableLayout layout : layouts) AttachTables(layout, items);
    for (size_t first = 0; first < items.size(); first += batch_size) {
      std::vector<Verdict> verdicts(std::min(batch_size, items.size() - first));
      VerifyBatchVartime(backend_, std::span(items).subspan(first, verdicts.size()), verdicts);
      for (size_t i = first; i < first + verdicts.size(); ++i) {
        ASSERT_EQ(verdicts[i - first], cases[i].valid ? Verdict::kValid : Verdict::kInvalid)
            << "case " << i << ", window " << items[i].table.layout.window << ", combs "
            << items[i].table.layout.combs << ", batches of " << batch_size;
      }
    }
  }

  // The table entries that the kernels add up for `u`, as in AppendStepsVartime.
  void AppendSteps(const Big& u, int window, Big Term::* part, std::vector<Term>& steps) const {
    const bool odd = u % 2 == 1;
    const size_t rows = TableShape(curve_.field_bits, curve_.order_bits, {window}).rows;
    const Big bits = ((odd ? u : oracle_.n() - u) >> 1) + (Big(1) << (window * rows - 1));
    for (size_t shift = 0; shift < window * rows; shift += window) {
      const Big digit = (bits >> shift) % (1 << window) * 2 + 1 - (1 << window);
      steps.emplace_back().*part = (digit << shift) * (odd ? 1 : -1);
    }
  }

  // Adds the two cases whose keys make `a` equal to `b`, and opposite to it.
  void AddCollisions(const Big& u1, const Big& u2, const Term& a, const Term& b,
                     std::vector<Case>& cases) const {
    for (const int sign : {1, -1}) {
      const Big d = (b.g * sign - a.g) * Inverse(a.q - b.q * sign, oracle_.n()) % oracle_.n();
      cases.push_back(Crafted(d, u1, u2));
      cases.push_back(cases.back());
      cases.back().digest.back() ^= 1;
      cases.back().valid = false;
    }
  }

  static Term Sum(const std::vector<Term>& steps, size_t first, size_t end, size_t stride) {
    Term sum;
    for (size_t i = first; i < end; i += stride) sum = {sum.g + steps[i].g, sum.q + steps[i].q};
    return sum;
  }

 private:
  void AttachTables(TableLayout layout, std::vector<VerifyItem>& items) {
    if (layout.window == 0) return;
    std::vector<const PublicKey*> keys;
    std::vector<uint64_t*> storage;
    for (VerifyItem& item : items) {
      if (item.table.layout != layout) continue;
      std::vector<uint64_t>& table = tables_[{item.key->ToSec1(), layout.window, layout.combs}];
      if (table.empty()) {
        table.resize(KeyTableBytes(curve_, layout) / sizeof(uint64_t));
        keys.push_back(item.key);
        storage.push_back(table.data());
      }
      item.table.words = table.data();
    }
    BuildKeyTablesVartime(backend_, layout, keys, storage);
  }

  std::map<std::tuple<std::string, int, int>, std::vector<uint64_t>> tables_;
};

TEST_P(Verification, EveryBatchSizeGivesExactVerdicts) {
  std::vector<Case> cases;
  for (size_t i = 0; i < kLargestBatch; ++i) {
    const Big d = oracle_.RandomScalar();
    const std::string digest = oracle_.RandomBytes(16 + 3 * i);
    Case c = {oracle_.Multiply(d), digest, oracle_.Sign(d, digest), i % 3 != 1};
    if (!c.valid) (i % 2 == 0 ? c.digest.front() : c.signature.back()) ^= 1;
    cases.push_back(Checked(c));
  }
  for (size_t size = 1; size <= kLargestBatch; ++size) {
    std::ranges::rotate(cases, cases.begin() + 1);
    const std::vector batch(cases.begin(), cases.begin() + size);
    for (const TableLayout layout : {kNoTable, kRows, kComb}) ExpectVerdicts(batch, {layout}, size);
    ExpectVerdicts(batch, {kNoTable, kRows, {4, 2}, {2}}, size);
  }
}

TEST_P(Verification, EveryLayoutAndALargeBatch) {
  const Big d = oracle_.RandomScalar();
  std::vector<Case> cases(11);
  for (Case& c : cases) c = Crafted(d, oracle_.RandomScalar(), oracle_.RandomScalar());
  cases[5].key = oracle_.Multiply(d + 1);
  cases[5].valid = false;
  for (int window = kMinWindow; window <= 10; ++window) {
    for (const int combs : {0, 1, 2, 3}) ExpectVerdicts(cases, {{window, combs}}, cases.size());
  }
  while (cases.size() < 530) cases.push_back(cases[cases.size() - 11]);
  ExpectVerdicts(cases, {TableLayout{10}}, cases.size());
  cases.resize(270);
  ExpectVerdicts(cases, {kNoTable}, cases.size());
}

TEST_P(Verification, ZeroAndExtremeDigits) {
  std::vector<Case> cases = {Crafted(1, 0, 1), Crafted(1, 1, 1), Crafted(-1, 1, 1)};
  const Big d = oracle_.RandomScalar();
  const std::vector<Big> edges = EdgeScalars();
  for (size_t i = 0; i < edges.size(); ++i)
    cases.push_back(Crafted(d, edges[edges.size() - 1 - i], edges[i]));
  for (const TableLayout layout : {kNoTable, {5}, kComb, {8, 2}}) {
    for (const size_t size : {1, 16}) ExpectVerdicts(cases, {layout}, size);
  }
}

TEST_P(Verification, DoublingAndInfinityWithinTheSumAfterDoublings) {
  const Big u1 = oracle_.RandomScalar(), u2 = oracle_.RandomScalar();
  std::vector<Term> steps = {{0, u2}};
  AppendSteps(u1, kGeneratorLayout.window, &Term::g, steps);
  std::vector<Case> cases;
  AddCollisions(u1, u2, {u1, 0}, {0, u2}, cases);
  for (const size_t i : {size_t{1}, size_t{2}, steps.size() / 2, steps.size() - 1}) {
    AddCollisions(u1, u2, Sum(steps, 0, i, 1), steps[i], cases);
  }
  for (const TableLayout layout : {kNoTable, kComb}) {
    for (const size_t size : {1, 9}) ExpectVerdicts(cases, {layout}, size);
  }
}

// The last step of a comb adds a*Q to (u2 - a)*Q, which is a doubling if u2 = n + 2a.
TEST_P(Verification, DoublingWithinAComb) {
  size_t found = 0;
  for (int window = kMinWindow; window <= 8; ++window) {
    const TableShape shape(curve_.field_bits, curve_.order_bits, {window, 1});
    for (size_t column = 0; column < shape.columns; ++column) {
      const auto bit = [&](int tooth) { return static_cast<int>(column >> tooth & 1); };
      Big u2 = oracle_.n();
      for (int i = 0; i < window; ++i) u2 = u2 + (Big(2) << i * shape.passes) * (2 * bit(i) - 1);
      bool has_that_step = true;
      for (int i = 0; i < window; ++i)
        has_that_step &= (u2 >> (i * shape.passes + 1)) % 2 == bit(i);
      if (!has_that_step) continue;
      ++found;
      const Big d = oracle_.RandomScalar(), u1 = oracle_.RandomScalar();
      std::vector<Case> cases = {Crafted(d, u1, u2), Crafted(d, u1, u2 + 2), Crafted(d, u1, u2)};
      cases.back().digest.back() ^= 1;
      cases.back().valid = false;
      ExpectVerdicts(cases, {{window, 1}}, cases.size());
    }
  }
  EXPECT_GT(found, 0u);
}

TEST_P(Verification, ManyCombsBuiltTogether) {
  std::vector<Case> cases(41);
  for (Case& c : cases) c = Crafted(oracle_.RandomScalar(), 1, oracle_.RandomScalar());
  ExpectVerdicts(cases, {{3, 2}}, cases.size());
}

// A small batch spreads each sum over 2, 4 or 8 lanes, where other partial sums meet.
TEST_P(Verification, DoublingAndInfinityWithinTheSumWithATable) {
  const Big u1 = oracle_.RandomScalar(), u2 = oracle_.RandomScalar();
  std::vector<Term> steps;
  AppendSteps(u1, kGeneratorLayout.window, &Term::g, steps);
  const size_t first_of_key = steps.size();
  AppendSteps(u2, kRows.window, &Term::q, steps);
  const size_t end = steps.size();
  std::vector<Case> cases;
  AddCollisions(u1, u2, {u1, 0}, {0, u2}, cases);
  for (const size_t spread : {1, 2, 4, 8}) {
    for (const size_t i : {first_of_key, end - 1})
      AddCollisions(u1, u2, Sum(steps, i % spread, i, spread), steps[i], cases);
    if (spread > 1)
      AddCollisions(u1, u2, Sum(steps, 0, end, spread), Sum(steps, 1, end, spread), cases);
  }
  for (const size_t size : {1, 2, 4, 8}) ExpectVerdicts(cases, {kRows}, size);
}

TEST_P(Verification, AnAbscissaAtOrAboveTheOrder) {
  const Big &n = oracle_.n(), &p = oracle_.p(), u1 = oracle_.RandomScalar(),
            u2 = oracle_.RandomScalar();
  std::vector<Case> cases;
  // Makes the check land on the first point whose x is at `x` or further in that direction.
  const auto add = [&](Big x, int direction, const Big& r_minus_x, bool valid) {
    while (!oracle_.PointWithX(x, false)) x = x + direction;
    const Big scale = Inverse(u2, n);
    cases.push_back(Crafted(oracle_.Multiply(0 - u1 * scale, scale, *oracle_.PointWithX(x, false)),
                            u1, u2, x + r_minus_x, valid));
  };
  add(n + 1, 1, 0 - n, true);
  add(p - 1, -1, 0 - n, true);
  add(n - 1, -1, 0, true);
  add(1, 1, 0, true);
  add(n + 1, 1, 1 - n, false);
  add(0, 1, p - n, false);  // r + n is x modulo p, but not below p.
  for (const TableLayout layout : {kNoTable, kRows, kComb}) {
    for (const size_t size : {1, 8}) ExpectVerdicts(cases, {layout}, size);
  }
}

TEST_P(Verification, AHighSIsValidUnlessRefused) {
  const Big d = oracle_.RandomScalar(), k = oracle_.RandomScalar(), &n = oracle_.n();
  const Big r = Oracle::XOf(oracle_.Multiply(k)) % n;
  const PublicKey key = Public(oracle_.Multiply(d));
  for (const int above_half : {0, 1}) {
    const Big s = (n >> 1) + above_half;
    const std::string digest = ScalarBytes((s * k - r * d) % n),
                      signature = ScalarBytes(r) + ScalarBytes(s);
    std::array<VerifyItem, 2> items;
    items.fill({&key, {}, AsBytes(digest), AsBytes(signature), SignatureEncoding::kP1363});
    items[1].require_low_s = true;
    std::array<Verdict, 2> verdicts;
    VerifyBatchVartime(backend_, items, verdicts);
    EXPECT_EQ(verdicts,
              (std::array{Verdict::kValid, above_half ? Verdict::kInvalid : Verdict::kValid}));
  }
}

// OpenSSL refuses any encoding but the one that it would write.
TEST_P(Verification, EveryChangeToADerSignatureIsJudgedAsOpenSslDoes) {
  const Case good = Crafted(7, oracle_.RandomScalar(), oracle_.RandomScalar());
  std::vector<std::string> signatures = {good.signature};
  for (size_t at = 0; at <= good.signature.size();
       at += at < 6 || at + 2 > good.signature.size() ? 1 : 5) {
    signatures.push_back(good.signature.substr(0, at));
    for (const char byte : {'\x00', '\x80', '\x81'}) {
      signatures.push_back(std::string(good.signature).replace(at, 1, 1, byte));
      signatures.push_back(std::string(good.signature).insert(at, 1, byte));
    }
  }
  const PublicKey key = Public(good.key);
  std::vector<VerifyItem> items(signatures.size());
  for (size_t i = 0; i < items.size(); ++i)
    items[i] = {&key, {}, AsBytes(good.digest), AsBytes(signatures[i])};
  std::vector<Verdict> verdicts(items.size());
  VerifyBatchVartime(backend_, items, verdicts);
  for (size_t i = 0; i < items.size(); ++i)
    EXPECT_EQ(verdicts[i] == Verdict::kValid, oracle_.Verify(good.key, good.digest, signatures[i]))
        << i;
}

TEST_P(Verification, KernelsCheckAndDecompressPoints) {
  const KernelTable& kernels = curve_.kernels(backend_);
  const size_t width = curve_.field_bytes();
  for (int i = 0; i < 24; ++i) {
    const Big x = i < 8 ? Big(i / 2) : i < 16 ? oracle_.p() - i + 7 : oracle_.RandomScalar();
    const std::optional<std::string> expected = oracle_.PointWithX(x, i % 2 == 1);
    Point point = {FromBigEndian(AsBytes(x.ToBytes(width)))};
    ASSERT_EQ(kernels.decompress_vartime(i % 2 == 1, point), expected.has_value()) << i;
    if (!expected) continue;
    EXPECT_EQ(point, Public(*expected).point());
    EXPECT_EQ(Public(static_cast<char>(2 + i % 2) + x.ToBytes(width)).ToSec1(), *expected);
    point.y[0] ^= 2;
    EXPECT_FALSE(kernels.contains_vartime(point));
  }
}

INSTANTIATE_TEST_SUITE_P(All, Verification, AllSubjects(), SubjectName);

}  // namespace
}  // namespace pathseal::crypto
