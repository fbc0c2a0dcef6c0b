// The set of keys, and the merging of several.
#include "rpki/key_set.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>
#include <vector>

#include "rpki/merger.h"
#include "rpki/testing.h"

namespace pathseal::rpki {
namespace {

class KeySetTest : public testing::Test {
 protected:
  // One of 40,000, which make dozens of chunks. Pairs of them share an AS and an SKI.
  RouterKey AnyKey() {
    RouterKey key = pair_[random_() % 2];
    key.ski = pair_[random_() % 2].ski;
    key.asn = 1 + random_() % 10'000;
    return key;
  }

  // Adds or removes each of `count` keys, in both.
  void Change(size_t count, std::set<RouterKey>& model, KeySet& set) {
    std::set<RouterKey> chosen;
    while (chosen.size() < count) chosen.insert(AnyKey());
    KeyChange change;
    for (const RouterKey& key : chosen) {
      (model.erase(key) > 0 ? change.removed : change.added).push_back(key);
    }
    model.insert(change.added.begin(), change.added.end());
    const KeySet before = std::exchange(set, set.With(change));
    const KeyChange found = set.ChangeSince(before, count).value();
    ASSERT_TRUE(found.added == change.added && found.removed == change.removed);
  }

  const Router a_{64496}, b_{65546};
  const std::vector<RouterKey> pair_ = KeysOf({a_, b_});
  std::mt19937 random_{14};
};

TEST_F(KeySetTest, FindsByAsAndSki) {
  const Router second(a_.asn);
  const KeySet set(KeysOf({a_, second, b_, Under(7, a_), b_}));
  EXPECT_EQ(set.size(), 4u);
  for (const Router& router : {a_, second, b_, Under(7, a_)}) {
    const std::span found = set.Find(router.asn, AsBytes(router.ski));
    EXPECT_TRUE(std::ranges::equal(found, KeysOf({router})));
  }
  EXPECT_TRUE(set.Find(a_.asn, AsBytes(b_.ski)).empty());
  EXPECT_TRUE(set.Find(b_.asn, AsBytes(a_.ski)).empty());
  EXPECT_TRUE(set.Find(8, AsBytes(a_.ski)).empty());
}

TEST_F(KeySetTest, ItsIdDependsOnTheKeysAlone) {
  std::vector<RouterKey> keys;
  for (const reference::ExampleKey& key : reference::Rfc8608Keys()) {
    keys.push_back(RouterKey::Create(key.asn, AsBytes(key.ski), AsBytes(key.spki)).value());
  }
  // SHA-256 of its one chunk's SHA-256, over AS, SKI and point of each key. Worked out apart.
  const std::string id =
      reference::FromHex("7ca6211897b26c63e947ce072667e3bd9e6a699fde9124b770ae46d4054bc767");
  EXPECT_EQ(AsString(KeySet(keys).id()), id);
  EXPECT_EQ(AsString(KeySet({keys[1], keys[0], keys[1]}).id()), id);
  ++keys[0].asn;
  EXPECT_NE(AsString(KeySet(keys).id()), id);
}

TEST_F(KeySetTest, PagesAndTellsWhatChanged) {
  std::vector<RouterKey> keys(KeySet::kMaxKeysPerMessage + 1, KeysOf({a_})[0]);
  for (uint32_t i = 0; i < keys.size(); ++i) keys[i].asn = i;
  const KeySet set(keys), later({keys.begin() + 1000, keys.end()});
  const KeyPage first = set.Page(0, "").value();
  EXPECT_EQ(first.keys.size(), 1000u);
  EXPECT_EQ(set.Page(2, first.next_token)->keys[0], keys[1000]);
  EXPECT_EQ(later.Page(2, first.next_token)->keys[0], keys[1000]);
  EXPECT_EQ(set.Page(INT32_MAX, "")->keys.size(), KeySet::kMaxKeysPerMessage);
  EXPECT_EQ(set.Page(7001, first.next_token)->next_token, "");
  EXPECT_FALSE(set.Page(-1, "").ok());
  EXPECT_FALSE(set.Page(1, "abcd").ok());

  const KeyChange change =
      KeySet({keys[0], keys[2], keys[4]}).ChangeSince(KeySet({keys[1], keys[2]})).value();
  EXPECT_EQ(change.added, (std::vector{keys[0], keys[4]}));
  EXPECT_EQ(change.removed, std::vector{keys[1]});
  EXPECT_EQ(later.ChangeSince(set)->removed.size(), 1000u);
  EXPECT_FALSE(set.ChangeSince(KeySet()).has_value());
}

TEST_F(KeySetTest, ChangesGiveTheSetThatABuildWould) {
  std::set<RouterKey> model;
  KeySet set;
  for (const size_t count : {0, 1, 6000, 1, 20, 6000, 3, 6000}) {
    Change(count, model, set);
    ASSERT_TRUE(std::ranges::equal(set.keys(), model));
    ASSERT_EQ(set, KeySet({model.begin(), model.end()}));
    for (int i = 0; i < 300; ++i) {
      const RouterKey key = AnyKey();
      ASSERT_EQ(set.Contains(key), model.contains(key));
    }
  }
  EXPECT_EQ(set.With({.removed = {model.begin(), model.end()}}), KeySet());

  // A change of one key copies its own chunk, and perhaps the next.
  const KeySet before = set;
  Change(1, model, set);
  const auto moved = std::ranges::count_if(before.keys(), [&](const RouterKey& key) {
    return set.Find(key.asn, key.ski).data() != before.Find(key.asn, key.ski).data();
  });
  EXPECT_LT(moved, model.size() / 3);
}

TEST_F(KeySetTest, MergingFollowsEverySource) {
  Merger merger;
  Offers offers{.listed = std::vector<KeySet>(2),
                .filters = {std::make_shared<Slurm>()},
                .asserted = std::vector<KeySet>(1)};
  std::set<RouterKey> first, second, asserted;
  uint32_t filtered = 0;
  for (const size_t count : {3000, 1, 40, 9000, 0, 2}) {
    Change(count, first, offers.listed[0]);
    Change(count / 2, second, offers.listed[1]);
    Change(count / 20, asserted, offers.asserted[0]);
    if (count == 0) {
      filtered = first.begin()->asn;
      offers.filters = {std::make_shared<Slurm>(Slurm{.filters = {{filtered, std::nullopt}}})};
    }
    std::set<RouterKey> wanted = first;
    wanted.insert(second.begin(), second.end());
    std::erase_if(wanted, [&](const RouterKey& key) { return key.asn == filtered; });
    wanted.insert(asserted.begin(), asserted.end());
    ASSERT_TRUE(std::ranges::equal(merger.Update(offers).keys(), wanted)) << count;
  }
}

}  // namespace
}  // namespace pathseal::rpki
