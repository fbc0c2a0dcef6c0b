// Crafts signatures whose checks compute chosen sums, and verifies them with chosen tables.
#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <tuple>

#include "crypto/scheme/verify.h"
#include "tests/differential/fixture.h"

namespace pathseal::crypto {

struct Case {
  std::string key, digest, signature;
  Verdict verdict;
};

inline constexpr TableLayout kNoTable, kRows = {.window = 4}, kComb = {.window = 4, .combs = 4};

class VerificationFixture : public Differential {
 protected:
  Case Checked(Case c) const {
    EXPECT_EQ(oracle_.Verify(c.key, c.digest, c.signature), c.verdict == Verdict::kValid)
        << "the test is wrong";
    return c;
  }

  // A signature whose check compares the abscissa of u1*G + u2*key with x.
  Case Crafted(const std::string& key, const Big& u1, const Big& u2, const Big& x,
               bool valid) const {
    const Oracle::Signed made = oracle_.Craft(u1, u2, x);
    const Verdict verdict = valid ? Verdict::kValid : Verdict::kInvalid;
    return Checked({key, made.digest, made.signature,
                    made.has_a_zero ? Verdict::kMalformedSignature : verdict});
  }

  // The same, with the right x if there is one.
  Case Crafted(const Big& d, const Big& u1, const Big& u2) const {
    const std::string sum = oracle_.Multiply(u1 + u2 * d);
    const bool finite = sum.size() > 1;
    return Crafted(oracle_.Multiply(d), u1, u2, finite ? Oracle::XOf(sum) % n_ : 1, finite);
  }

  // The same sum, and a wrong x.
  Case Miscrafted(const Big& d, const Big& u1, const Big& u2) const {
    return Crafted(oracle_.Multiply(d), u1, u2, 2, false);
  }

  // Verifies in batches of `batch_size`. Each case takes the next of `layouts`. A lone one without
  // a table is verified in shares too.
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
        ASSERT_EQ(verdicts[i - first], cases[i].verdict)
            << "case " << i << ", window " << items[i].table.layout.window << ", combs "
            << items[i].table.layout.combs << ", batches of " << batch_size;
        if (verdicts.size() == 1 && items[i].table.layout == kNoTable)
          ASSERT_EQ(VerifyInSharesVartime(backend_, items[i], InTurn), cases[i].verdict)
              << "case " << i << ", in shares";
      }
    }
  }

 private:
  static void InTurn(absl::FunctionRef<void(size_t)> task) {
    task(1);
    task(0);
  }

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

}  // namespace pathseal::crypto
