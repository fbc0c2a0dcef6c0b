#include <gtest/gtest.h>

#include <deque>
#include <map>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/limits.h"
#include "bgpsec/testing/reference.h"
#include "engine/paths/sign.h"
#include "engine/paths/validate.h"
#include "rpki/key_set.h"

namespace pathseal::engine {
namespace {

using enum bgpsec::PathState;
using bgpsec::Route;
using bgpsec::Session;
using bgpsec::Target;
using reference::FromHex;
using reference::Mentions;
using reference::Router;
using reference::SignedPath;

constexpr uint32_t kRouters = 100, kLocal = 500, kStranger = 501;
constexpr Session kAnyPeer = {.local_as = kLocal, .skip_peer_check = true};

class PathsTest : public testing::Test {
 protected:
  void SetUp() override {
    const std::string name = testing::UnitTest::GetInstance()->current_test_info()->name();
    engine_ = Engine::Create({.keys_dir = testing::TempDir() + name,
                              .threads = 2,
                              .table_memory_bytes = 16 << 20,
                              .hop_cache_bytes = 1 << 20})
                  .value();
    for (uint32_t asn = 1; asn <= kRouters; ++asn) trusted_.push_back(KeyOf(router(asn)));
  }

  static const Router& router(uint32_t asn) {
    static auto& routers = *new std::map<uint32_t, Router>;
    return routers.try_emplace(asn, asn).first->second;
  }
  static rpki::RouterKey KeyOf(const Router& router) {
    return rpki::RouterKey::Create(router.asn, AsBytes(router.ski), AsBytes(router.spki)).value();
  }

  // Signed by each of `asns`, origin first, and last to kLocal. Those in `forged` sign to AS0.
  static SignedPath Through(const std::vector<uint32_t>& asns,
                            const std::vector<uint32_t>& forged = {},
                            SignedPath path = SignedPath()) {
    for (size_t i = 0; i < asns.size(); ++i) {
      const uint32_t target = i + 1 < asns.size() ? asns[i + 1] : kLocal;
      path = path.Extend(router(asns[i]), std::ranges::count(forged, asns[i]) > 0 ? 0 : target);
    }
    return path;
  }

  ByteView Keep(std::string bytes) { return AsBytes(kept_.emplace_back(std::move(bytes))); }
  Route RouteOf(const SignedPath& path) {
    return {.afi = path.afi,
            .nlri = Keep(path.nlri),
            .bgpsec_path = path.segments.empty() ? ByteView() : Keep(path.Value()),
            .originate = path.segments.empty()};
  }

  absl::StatusOr<ValidatePathsResult> Validate(const std::vector<Route>& routes,
                                               std::optional<Session> session = kAnyPeer,
                                               const Call& call = {}) {
    return ValidatePaths(engine_->verifier(), engine_->known_hops(), call,
                         rpki::KeySet(trusted_).finder(), {session, routes});
  }
  std::string Judge(const Route& route, const Session& session = kAnyPeer) {
    return Summary(Validate({route}, session).value().results.at(0));
  }
  static std::string Summary(const PathResult& result) {
    if (result.state != kNotValid) return result.state == kValid ? "valid" : result.detail;
    return absl::StrCat(result.fault == PathFault::kKeyNotFound ? "no key " : "bad ",
                        result.failing_as);
  }

  absl::StatusOr<SignPathsResult> Sign(uint32_t asn, const std::vector<Route>& routes,
                                       const std::vector<Target>& targets,
                                       NonceSource nonces = NonceSource::kUnspecified) {
    const std::string name = absl::StrCat("as", asn);
    if (!engine_->keys().Get(name).ok()) {
      engine_->keys()
          .Import({name, keystore::Purpose::kBgpsec, asn}, AsBytes(router(asn).PrivateKeyDer()))
          .value();
    }
    return SignPaths(*engine_, {}, {name, routes, targets, nonces});
  }
  SignedPath Forward(uint32_t asn, const SignedPath& path, const Target& target) {
    return path.Decode(AsString(Sign(asn, {RouteOf(path)}, {target}).value().paths.at(0)));
  }

  std::unique_ptr<Engine> engine_;
  std::vector<rpki::RouterKey> trusted_;
  std::deque<std::string> kept_;
};

TEST_F(PathsTest, ValidatesTheExamplesOfRfc8608) {
  for (const reference::ExampleKey& key : reference::Rfc8608Keys()) {
    trusted_.push_back(
        rpki::RouterKey::Create(key.asn, AsBytes(key.ski), AsBytes(key.spki)).value());
  }
  for (const reference::Example& example : reference::Rfc8608Examples()) {
    const Route route = {.update = AsBytes(example.update)};
    EXPECT_EQ(Judge(route, {.local_as = 65537, .peer_as = 65536}), "valid");
    EXPECT_EQ(Judge(route, {.local_as = 65537, .peer_as = 65537}), "valid");
    EXPECT_EQ(Judge(route, {.local_as = 65538, .peer_as = 65536}), "bad 65536");
  }
}

TEST_F(PathsTest, VerifiesEachGoodHopOnceAndEachBadOneInEveryBatch) {
  const auto verifications = [&] {
    return engine_->stats().tables.hits + engine_->stats().tables.misses;
  };
  const SignedPath older = SignedPath().Extend(router(1), 2).Extend(router(2), 3);
  const Route good = RouteOf(older.Extend(router(3), kLocal));
  const Route forged = RouteOf(older.Extend(router(3), 0));
  for (const uint64_t expected : {4, 5, 6}) {
    const auto results = Validate({forged, good, good, forged}).value().results;
    for (size_t i = 0; i < 4; ++i) EXPECT_EQ(Summary(results[i]), i % 3 == 0 ? "bad 3" : "valid");
    EXPECT_EQ(verifications(), expected);
  }
  EXPECT_EQ(engine_->stats().hops.hops, 3U);
}

TEST_F(PathsTest, AKnownHopVouchesForNothingElse) {
  const SignedPath path = Through({1, 2});
  const Route route = RouteOf(path);
  ASSERT_EQ(Judge(route), "valid");
  EXPECT_EQ(Judge(route, {.local_as = kLocal + 1, .skip_peer_check = true}), "bad 2");
  const std::string value = path.Value();
  for (size_t at = 0; at < value.size(); ++at) {
    Route changed = route;
    changed.bgpsec_path = Keep(std::string(value).replace(at, 1, 1, value[at] ^ 1));
    EXPECT_NE(Judge(changed), "valid") << at;
  }
  trusted_[0].key = trusted_[2].key;  // Another key under the same AS and SKI.
  EXPECT_EQ(Judge(route), "bad 1");
  trusted_.erase(trusted_.begin());
  EXPECT_EQ(Judge(route), "no key 1");
}

TEST_F(PathsTest, NamesTheNewestHopThatFails) {
  EXPECT_EQ(Judge(RouteOf(Through({1, 2, 3, 4}, {1, 3}))), "bad 3");
  EXPECT_EQ(Judge(RouteOf(Through({kStranger, 2, 3}, {2}))), "bad 2");
  EXPECT_EQ(Judge(RouteOf(Through({1, kStranger, 3}, {1}))), "no key 501");

  Router borrowed = router(1);  // A trusted key, but not for this AS.
  borrowed.asn = 2;
  EXPECT_EQ(Judge(RouteOf(SignedPath().Extend(borrowed, kLocal))), "no key 2");

  SignedPath junk = Through({1});
  junk.signatures[0] = router(1).ski + FromHex("0000");
  EXPECT_EQ(Judge(RouteOf(junk)), "bad 1");
}

TEST_F(PathsTest, TriesEveryKeyOfAnAsAndSki) {
  for (uint32_t other = 2; other <= 4; ++other) {
    trusted_.push_back({1, trusted_[0].ski, trusted_[other].key});
  }
  Router signer = router(4);
  signer.asn = 1;
  signer.ski = router(1).ski;
  const auto results = Validate({RouteOf(Through({1, 2})), RouteOf(Through({1, 2}, {1})),
                                 RouteOf(SignedPath().Extend(signer, kLocal))})
                           ->results;
  EXPECT_EQ(Summary(results[0]), "valid");
  EXPECT_EQ(Summary(results[1]), "bad 1");
  EXPECT_EQ(Summary(results[2]), "valid");
}

TEST_F(PathsTest, EachRouteOfAMixedBatchGetsItsOwnVerdict) {
  std::mt19937 random(3);
  std::vector<Route> routes;
  std::vector<std::string> expected;
  HopTally hops;
  for (int i = 0; i < 60; ++i) {
    std::vector<uint32_t> asns(i < 50 ? 1 + random() % 10 : 20 + random() % 80);
    std::iota(asns.begin(), asns.end(), 1);
    std::shuffle(asns.begin(), asns.end(), random);
    const size_t bad = random() % asns.size();
    if (i % 3 == 2) asns[bad] = kStranger;
    routes.push_back(RouteOf(Through(asns, {i % 3 == 1 ? asns[bad] : 0})));
    expected.push_back(i % 3 == 0 ? "valid"
                                  : absl::StrCat(i % 3 == 1 ? "bad " : "no key ", asns[bad]));
    hops.valid += i % 3 == 0 ? asns.size() : asns.size() - bad - 1;
  }
  const ValidatePathsResult once = Validate(routes).value();
  EXPECT_EQ(std::tie(once.hops.valid, once.hops.bad_signature, once.hops.key_not_found),
            std::tuple(hops.valid, 20, 20));
  EXPECT_EQ(std::tie(once.tally.ok, once.tally.rejected, once.tally.errors), std::tuple(20, 40, 0));

  // More than one group, mostly of routes that fail at once.
  routes.insert(routes.begin() + 30, 4090, RouteOf(Through({kStranger})));
  expected.insert(expected.begin() + 30, 4090, "no key 501");
  const ValidatePathsResult result = Validate(routes).value();
  for (size_t i = 0; i < routes.size(); ++i)
    ASSERT_EQ(Summary(result.results[i]), expected[i]) << i;
}

TEST_F(PathsTest, NoMutationValidates) {
  const SignedPath path = Through({1, 2, 3}, {}, SignedPath(2, FromHex("2020010db8")));
  const std::string value = path.Value(), update = path.Update();
  std::vector<Route> routes;
  for (size_t bit = 0; bit < 8 * value.size(); bit += 3) {
    std::string flipped = value;
    flipped[bit / 8] = static_cast<char>(flipped[bit / 8] ^ 1 << bit % 8);
    routes.push_back({.afi = 2, .nlri = AsBytes(path.nlri), .bgpsec_path = Keep(flipped)});
  }
  routes.push_back({.afi = 1, .nlri = AsBytes(path.nlri), .bgpsec_path = AsBytes(value)});
  routes.push_back(
      {.afi = 2, .safi = 2, .nlri = AsBytes(path.nlri), .bgpsec_path = AsBytes(value)});
  routes.push_back({.afi = 2, .nlri = Keep(FromHex("1f20010db8")), .bgpsec_path = AsBytes(value)});
  EXPECT_EQ(Validate(routes)->tally.ok, 0u);

  // Much of an UPDATE is not signed, so some of these pass; but only with path and prefix intact.
  routes.clear();
  std::mt19937 random(4);
  for (int i = 0; i < 2000; ++i)
    routes.push_back({.update = Keep(reference::Mutate(update, random))});
  const ValidatePathsResult result = Validate(routes).value();
  for (size_t i = 0; i < routes.size(); ++i) {
    const std::string_view bytes = AsString(routes[i].update);
    if (result.results[i].state == kValid) {
      EXPECT_TRUE(Mentions(bytes, value) && Mentions(bytes, path.nlri)) << i;
    } else {
      EXPECT_NE(result.results[i].detail, "") << i;
    }
  }
}

TEST_F(PathsTest, IgnoresTrailingBitsAndUnsupportedBlocks) {
  const SignedPath path = Through({1, 2}, {}, SignedPath(1, FromHex("17c00002")));
  const Route route = {
      .afi = 1,
      .nlri = Keep(FromHex("17c00003")),
      .bgpsec_path = Keep(path.SecurePath() + Through({5, 6}).Block(2) + path.Block())};
  EXPECT_EQ(Judge(route), "valid");
  const SignPathsResult result = Sign(kLocal, {route}, {{.asn = 7}}).value();
  EXPECT_TRUE(
      path.Decode(AsString(result.paths[0])).IsValid({router(kLocal), router(2), router(1)}, 7));
}

TEST_F(PathsTest, ARouteMayBringItsOwnSession) {
  std::vector<Route> routes(3, RouteOf(Through({1})));
  EXPECT_TRUE(absl::IsInvalidArgument(Validate(routes, std::nullopt).status()));
  routes[0].session = {.local_as = kLocal, .peer_as = 1};
  routes[1].session = {.peer_as = 1};
  EXPECT_TRUE(absl::IsInvalidArgument(Validate(routes, Session{.local_as = kLocal}).status()));
  for (const std::optional<Session>& shared :
       {std::optional<Session>(), std::optional(Session{9, 1})}) {
    const std::vector<PathResult> results = Validate(routes, shared)->results;
    EXPECT_EQ(results[0].state, kValid);
    EXPECT_EQ(results[1].state, kError);
    EXPECT_EQ(results[2].state, shared ? kNotValid : kError);
  }
}

TEST_F(PathsTest, ValidationKeepsToLimitsAndDeadlines) {
  EXPECT_TRUE(Validate({})->results.empty());
  EXPECT_EQ(Validate(std::vector<Route>(kMaxBatchItems))->tally.errors, kMaxBatchItems);
  EXPECT_TRUE(absl::IsInvalidArgument(Validate(std::vector<Route>(kMaxBatchItems + 1)).status()));
  const std::vector<Route> routes(5000, RouteOf(Through({1, 2, 3})));
  EXPECT_TRUE(absl::IsCancelled(
      Validate(routes, kAnyPeer, {.is_cancelled = [] { return true; }}).status()));
}

TEST_F(PathsTest, SignsEachRouteToEachTarget) {
  const SignedPath own(2, FromHex("2020010db8")), learnt = Through({1, 2});
  Route unsigned_route = RouteOf(own);
  unsigned_route.originate = false;
  for (const NonceSource nonces :
       {NonceSource::kPooled, NonceSource::kHedged, NonceSource::kDeterministic}) {
    const SignPathsResult result =
        Sign(kLocal, {RouteOf(own), unsigned_route, RouteOf(learnt)}, {{7}, {0}, {8, 3}}, nonces)
            .value();
    ASSERT_EQ(result.paths.size(), 9u);
    for (const auto& [column, target] : {std::pair(0, 7), std::pair(2, 8)}) {
      EXPECT_TRUE(own.Decode(AsString(result.paths[column])).IsValid({router(kLocal)}, target));
      const SignedPath path = learnt.Decode(AsString(result.paths[6 + column]));
      EXPECT_TRUE(path.IsValid({router(kLocal), router(2), router(1)}, target));
      EXPECT_EQ(path.segments[0].substr(0, 2), FromHex(column == 0 ? "0100" : "0300"));
    }
    std::vector<uint32_t> failed;
    for (const ItemError& error : result.errors) {
      EXPECT_TRUE(absl::IsInvalidArgument(error.status) && result.paths[error.index].empty());
      failed.push_back(error.index);
    }
    EXPECT_EQ(failed, (std::vector<uint32_t>{1, 3, 4, 5, 7}));
    EXPECT_EQ(std::tie(result.tally.ok, result.tally.errors), std::tuple(4, 5));
  }
}

// AS1 is outside confederation 50, whose members are 51 and 52.
TEST_F(PathsTest, CrossesAConfederation) {
  const SignedPath outside = SignedPath().Extend(router(1), 50);
  EXPECT_EQ(Judge(RouteOf(outside), {.local_as = 51, .peer_as = 1, .confederation_id = 50}),
            "valid");
  EXPECT_EQ(Judge(RouteOf(outside), {.local_as = 51, .peer_as = 1}), "bad 1");

  const SignedPath entered =
      Forward(50, outside, {.asn = 51, .pcount = 0, .in_confederation = true});
  EXPECT_EQ(Judge(RouteOf(entered), {.local_as = 51, .peer_as = 51, .confederation_id = 50}),
            "valid");

  const SignedPath inside = Forward(51, entered, {.asn = 52, .in_confederation = true});
  EXPECT_TRUE(inside.IsValid({router(51), router(50), router(1)}, 52));
  EXPECT_EQ(
      Judge(RouteOf(inside),
            {.local_as = 52, .peer_as = 51, .peer_in_confederation = true, .confederation_id = 50}),
      "valid");

  const SignedPath left = Forward(50, inside, {.asn = 2});
  EXPECT_TRUE(left.IsValid({router(50), router(1)}, 2));
  EXPECT_EQ(Judge(RouteOf(left), {.local_as = 2, .peer_as = 50}), "valid");

  const SignedPath born_inside = Forward(51, SignedPath(), {.asn = 52, .in_confederation = true});
  EXPECT_TRUE(Forward(50, born_inside, {.asn = 2}).IsValid({router(50)}, 2));
}

TEST_F(PathsTest, SigningKeepsToItsLimits) {
  const auto refusal = [](const absl::StatusOr<SignPathsResult>& result) {
    return result.status().ToString();
  };
  const std::vector<Route> routes(257, RouteOf(SignedPath()));
  const std::vector<Target> targets(256, {.asn = 7});
  EXPECT_PRED2(Mentions, refusal(Sign(1, routes, targets)), "routes times targets");
  EXPECT_PRED2(Mentions, refusal(Sign(1, routes, {})), "INVALID_ARGUMENT");
  EXPECT_PRED2(Mentions, refusal(Sign(1, routes, {{7}}, static_cast<NonceSource>(9))),
               "INVALID_ARGUMENT");
  EXPECT_TRUE(Sign(1, {}, targets)->paths.empty());

  SignedPath large = Through({2});
  large.signatures[0] = router(2).ski + reference::BigEndian(60'000, 2) + std::string(60'000, 's');
  EXPECT_PRED2(Mentions, refusal(Sign(1, std::vector(3, RouteOf(large)), targets)), "32 MiB");

  ASSERT_TRUE(engine_->keys().Create({"plain", keystore::Purpose::kSign, 0}, "P-256").ok());
  EXPECT_PRED2(Mentions, refusal(SignPaths(*engine_, {}, {"plain", routes, targets})),
               "FAILED_PRECONDITION");
  EXPECT_PRED2(Mentions, refusal(SignPaths(*engine_, {}, {"absent", routes, targets})),
               "NOT_FOUND");
}

}  // namespace
}  // namespace pathseal::engine
