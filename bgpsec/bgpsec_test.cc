#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "bgpsec/as_path.h"
#include "bgpsec/asn.h"
#include "bgpsec/extend.h"
#include "bgpsec/route.h"
#include "bgpsec/testing/reference.h"
#include "bgpsec/update.h"

namespace pathseal::bgpsec {
namespace {

using enum PathState;
using reference::BigEndian;
using reference::FromHex;
using reference::Mentions;
using reference::Origin;
using reference::Router;
using reference::SignedPath;

constexpr Session kSession = {.local_as = 30, .peer_as = 20};

Route FieldsOf(const SignedPath& path, const std::string& value) {
  return {.afi = path.afi, .nlri = AsBytes(path.nlri), .bgpsec_path = AsBytes(value)};
}

// Whether a route ends in `state`, with a detail that mentions `cause`.
testing::AssertionResult Ends(const ParsedRoute& route, PathState state, std::string_view cause) {
  if (route.state == state && Mentions(route.detail, cause)) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "state " << static_cast<int>(route.state) << ": " << route.detail;
}

class RouteTest : public testing::Test {
 protected:
  static ParsedRoute OfUpdate(const std::string& update, const Session& session = kSession) {
    return ReceiveRoute({.update = AsBytes(update)}, session);
  }
  static ParsedRoute OfAttributes(const std::string& attributes, std::string_view nlri = "") {
    return OfUpdate(reference::Update(attributes, nlri));
  }
  ParsedRoute OfValue(const std::string& value) const {
    return ReceiveRoute(FieldsOf(path_, value), kSession);
  }
  static PathState StateOn(const SignedPath& path, const Session& session) {
    return OfUpdate(path.Update(), session).state;
  }

  const Router origin_{10}, peer_{20};
  const SignedPath first_ = SignedPath().Extend(origin_, 20);
  const SignedPath path_ = first_.Extend(peer_, 30);
  const std::string signed_ = path_.MpReach() + path_.PathAttribute();
};

TEST(AsnTest, ReadsEverySpelling) {
  for (const char* text : {"65546", "AS65546", " as 65546 ", "1.10", "AS1.10", "065546"}) {
    EXPECT_EQ(ParseAsn(text).value_or(0), 65546u) << text;
  }
  EXPECT_EQ(ParseAsn("4294967295").value_or(0), UINT32_MAX);
  for (const char* text :
       {"", "AS", "-1", "+1", "4294967296", "1.65536", "1.", "1.2.3", "7.00", "1e3"}) {
    EXPECT_FALSE(ParseAsn(text).ok()) << text;
  }
}

TEST(AsnTest, DoesNotTakeASpreadsheetsNumberForAsdot) {
  for (const char* text : {"64496.0", "174.0", "64.496"}) {
    EXPECT_PRED2(Mentions, ParseAsn(text).status().message(), "spreadsheet");
  }
  EXPECT_EQ(ParseAsn("1.0").value(), 65'536u);
  EXPECT_EQ(ParseAsn("AS65000.0").value(), 4'259'840'000u);
  EXPECT_EQ(ParseAsn("65000.100").value(), 4'259'840'100u);
}

TEST(PrefixTest, TextAndWireAgree) {
  for (const char* text :
       {"0.0.0.0/0", "192.0.2.128/25", "192.0.2.1/32", "::/0", "2001:db8::/29"}) {
    const Prefix prefix = Prefix::FromText(text).value();
    EXPECT_EQ(prefix.ToText(), text);
    EXPECT_EQ(Prefix::FromNlri(prefix.afi(), 1, prefix.nlri()).value(), prefix);
  }
  for (const char* text :
       {"", "192.0.2.0", "192.0.2.0/33", "192.0.2/24", "::/129", "::/-1", "/8"}) {
    EXPECT_FALSE(Prefix::FromText(text).ok()) << text;
  }
  EXPECT_PRED2(Mentions, Prefix::FromText("192.0.2.1/24").status().message(), "is 192.0.2.0/24");
}

TEST(PrefixTest, ClearsTrailingBits) {
  EXPECT_EQ(Prefix::FromNlri(1, 1, AsBytes(FromHex("17c00003")))->ToText(), "192.0.2.0/23");
  EXPECT_EQ(AsString(Prefix::FromNlri(2, 1, AsBytes(FromHex("01ff")))->nlri()), FromHex("0180"));
}

TEST(HopReaderTest, GivesTheDigestsOfRfc8608) {
  for (const reference::Example& example : reference::Rfc8608Examples()) {
    const ParsedRoute route =
        ReceiveRoute({.update = AsBytes(example.update)}, {.local_as = 65537, .peer_as = 65536});
    ASSERT_TRUE(Ends(route, kValid, ""));
    EXPECT_EQ(route.prefix->ToText(), example.prefix);
    EXPECT_EQ(AsPathToText(ReconstructAsPath(route.path)), "65536 64496");
    std::vector<uint8_t> scratch(HopReader::ScratchSize(route.path));
    HopReader hops(route.path, *route.prefix, 65537, scratch);
    EXPECT_EQ(AsString(hops.Next().ComputeDigest().view()), example.newest_digest);
    EXPECT_EQ(AsString(hops.Next().ComputeDigest().view()), example.origin_digest);
    EXPECT_TRUE(hops.done());
  }
}

TEST(HopReaderTest, FollowsFigure9OnAnyPath) {
  std::mt19937 random(1);
  SignedPath path(2, FromHex("80") + std::string(16, 'x'));
  for (int hops = 1; hops <= 20; ++hops) {
    const size_t size = random() % 80;
    path.segments.push_back(BigEndian(random(), 2) + BigEndian(hops, 4));
    path.signatures.push_back(std::string(20, 'k') + BigEndian(size, 2) + std::string(size, 's'));
    const std::string value = path.Value();
    const ParsedRoute route = ParseRoute(FieldsOf(path, value));
    std::vector<uint8_t> scratch(HopReader::ScratchSize(route.path));
    HopReader reader(route.path, *route.prefix, 0, scratch);
    for (int i = 0; i < hops; ++i) {
      const Hop hop = reader.Next();
      EXPECT_EQ(AsString(hop.signed_octets), path.SignedOctets(i, /*target=*/i));
      EXPECT_EQ(AsString(hop.signature), path.signatures[i].substr(22));
    }
    EXPECT_TRUE(reader.done());
  }
}

TEST_F(RouteTest, ChecksBothBlocks) {
  const std::string secure = path_.SecurePath(), block = path_.Block();
  EXPECT_TRUE(Ends(OfValue(secure + block + path_.Block(2)), kValid, ""));
  EXPECT_TRUE(Ends(OfValue(secure + path_.Block(251) + block), kValid, ""));
  EXPECT_TRUE(Ends(OfValue(secure + path_.Block(2) + path_.Block(3)), kUnsigned, "suite"));
  EXPECT_TRUE(Ends(OfValue(secure), kMalformed, "no Signature_Block"));
  EXPECT_TRUE(Ends(OfValue(secure + block + block), kMalformed, "both"));
  EXPECT_TRUE(Ends(OfValue(secure + block + path_.Block(0)), kMalformed, "reserved"));
  EXPECT_TRUE(Ends(OfValue(secure + path_.Block(255)), kMalformed, "reserved"));
  EXPECT_TRUE(Ends(OfValue(secure + block + first_.Block(2)), kMalformed, "1 signatures for 2"));
  EXPECT_TRUE(Ends(OfValue(first_.SecurePath() + block), kMalformed, "2 signatures for 1"));
  EXPECT_TRUE(
      Ends(OfValue(secure + block + path_.Block(2) + path_.Block(3)), kMalformed, "follow"));
  EXPECT_TRUE(Ends(OfValue(secure + FromHex("000201")), kMalformed, "length"));
  EXPECT_TRUE(Ends(OfValue(FromHex("0002000301")), kMalformed, "Secure_Path length"));
}

TEST_F(RouteTest, ChecksTheUpdate) {
  const std::string as_path = reference::Attribute(0x40, 2, FromHex("020100000014"));
  EXPECT_TRUE(Ends(OfAttributes(Origin() + signed_), kValid, ""));
  EXPECT_TRUE(Ends(OfAttributes(Origin() + signed_ + FromHex("c0630100")), kValid, ""));
  EXPECT_TRUE(Ends(OfAttributes(Origin() + signed_ + as_path), kMalformed, "AS_PATH"));
  EXPECT_TRUE(Ends(OfAttributes(Origin() + signed_ + FromHex("400200")), kMalformed, "AS_PATH"));
  EXPECT_TRUE(Ends(OfAttributes(signed_), kMalformed, "ORIGIN is missing"));
  EXPECT_TRUE(Ends(OfAttributes(FromHex("40010103") + signed_), kMalformed, "undefined"));
  EXPECT_TRUE(Ends(OfAttributes(FromHex("400100") + signed_), kMalformed, "0 bytes"));
  EXPECT_TRUE(Ends(OfAttributes(Origin() + signed_ + FromHex("40630100")), kMalformed, "unknown"));
  EXPECT_TRUE(
      Ends(OfAttributes(Origin() + signed_ + reference::Attribute(0x80, 33, "junk")), kValid, ""));
  EXPECT_TRUE(Ends(OfAttributes(Origin() + signed_ + path_.MpReach()), kMalformed, "twice"));
  EXPECT_TRUE(
      Ends(OfAttributes(Origin() + path_.MpReach() + reference::Attribute(0xd0, 33, path_.Value())),
           kMalformed, "non-transitive"));
  EXPECT_TRUE(Ends(OfAttributes(Origin() + path_.PathAttribute(), path_.nlri), kMalformed,
                   "MP_REACH_NLRI"));
  EXPECT_TRUE(Ends(OfAttributes(Origin() + path_.MpReach(path_.nlri) + path_.PathAttribute()),
                   kMalformed, "several prefixes"));
  EXPECT_TRUE(Ends(OfUpdate(path_.Update() + "x"), kMalformed, "header says"));
}

std::string_view Cost(const ParsedRoute& route) {
  if (route.state != kMalformed) return route.resets_session ? "?" : "nothing";
  return route.resets_session ? "reset" : "withdraw";
}

TEST_F(RouteTest, EachAttributeCostsWhatRfc7606Says) {
  struct Case {
    uint8_t flags, type;
    size_t size;
    std::string_view outside, member = outside, own_as = member;
  };
  std::vector<Case> cases = {{0x40, 1, 9, "nothing"},  // A repeat.
                             {0x80, 3, 9, "nothing"},  // NEXT_HOP, beside MP_REACH_NLRI.
                             {0x80, 4, 4, "nothing"},
                             {0x80, 4, 3, "withdraw"},
                             {0xc0, 4, 4, "withdraw"},
                             {0x40, 5, 4, "nothing"},
                             {0x40, 5, 3, "nothing", "withdraw"},
                             {0x80, 5, 4, "nothing", "withdraw"},
                             {0x40, 6, 1, "nothing"},
                             {0xc0, 7, 5, "nothing"},
                             {0x40, 7, 8, "withdraw"},
                             {0x80, 9, 4, "nothing"},
                             {0x80, 9, 8, "nothing", "nothing", "withdraw"},
                             {0x80, 10, 8, "nothing"},
                             {0x80, 10, 0, "nothing", "nothing", "withdraw"},
                             {0x80, 14, 9, "reset"},
                             {0x80, 15, 3, "nothing"},
                             {0x80, 15, 2, "reset"},
                             {0xc0, 15, 3, "reset"},
                             {0x40, 17, 1, "nothing"},
                             {0xc0, 18, 1, "nothing"},
                             {0xc0, 99, 0, "nothing"},
                             {0x40, 99, 0, "reset"}};
  for (const auto& [type, unit] : {std::pair<uint8_t, size_t>(8, 4), {16, 8}, {25, 20}, {32, 12}}) {
    cases.insert(cases.end(), {{0xc0, type, 2 * unit, "nothing"},
                               {0xe0, type, unit, "nothing"},
                               {0xc0, type, 0, "withdraw"},
                               {0xc0, type, unit + unit / 2, "withdraw"},
                               {0x80, type, unit, "withdraw"},
                               {0x40, type, unit, "withdraw"}});
  }
  const SignedPath flagged = first_.Extend(peer_, 30, 1, 0x80);
  for (const Case& each : cases) {
    SCOPED_TRACE(testing::Message() << +each.flags << " " << +each.type << " " << each.size);
    const auto cost = [&](const SignedPath& path, const Session& session) {
      return Cost(OfUpdate(
          reference::Update(Origin() + path.MpReach() + path.PathAttribute() +
                            reference::Attribute(each.flags, each.type, std::string(each.size, 0))),
          session));
    };
    EXPECT_EQ(cost(path_, kSession), each.outside);
    EXPECT_EQ(cost(flagged, {.local_as = 30, .peer_as = 20, .peer_in_confederation = true}),
              each.member);
    EXPECT_EQ(cost(path_, {.local_as = 30, .peer_as = 30}), each.own_as);
  }
}

TEST_F(RouteTest, ResetsOnlyWhereTheRoutesCannotBeFound) {
  const std::string overrun = FromHex("c06305"), too_long = FromHex("21c000020000");
  EXPECT_EQ(Cost(OfAttributes(Origin() + signed_ + overrun)), "withdraw");
  EXPECT_EQ(Cost(OfAttributes(overrun, path_.nlri)), "withdraw");
  EXPECT_EQ(Cost(OfAttributes(signed_)), "withdraw");
  EXPECT_EQ(Cost(OfValue("junk")), "withdraw");
  EXPECT_EQ(Cost(OfAttributes(overrun)), "reset");
  EXPECT_EQ(Cost(OfAttributes(Origin() + FromHex("800e40000201"), path_.nlri)), "reset");
  EXPECT_EQ(Cost(OfAttributes(FromHex("40010103"))), "reset");
  EXPECT_EQ(Cost(OfAttributes(overrun, too_long)), "reset");
  EXPECT_EQ(Cost(OfAttributes(FromHex("40010103") + signed_ + FromHex("406300"))), "reset");
  EXPECT_EQ(Cost(OfUpdate(reference::Update(Origin() + signed_, "", too_long))), "reset");
  EXPECT_EQ(Cost(OfAttributes(reference::Attribute(0x80, 15, FromHex("000101") + too_long))),
            "reset");
  EXPECT_EQ(
      Cost(OfAttributes(Origin() + reference::Attribute(0x80, 14, FromHex("00010103c000020000")))),
      "reset");
  EXPECT_EQ(Cost(OfUpdate(path_.Update() + "x")), "reset");
}

TEST_F(RouteTest, AsZeroIsMalformedAndNeverExtended) {
  const std::string update = SignedPath().Extend(Router(0), 20).Extend(peer_, 30).Update();
  EXPECT_TRUE(Ends(OfUpdate(update), kMalformed, "AS 0"));
  EXPECT_PRED2(Mentions, PrepareToSign({.update = AsBytes(update)}).status().message(), "AS 0");
  const auto of_as_path = [&](const char* hex) {
    return OfAttributes(Origin() + path_.MpReach() + reference::Attribute(0x40, 2, FromHex(hex)));
  };
  EXPECT_TRUE(Ends(of_as_path("02020000001400000000"), kMalformed, "AS 0"));
  EXPECT_TRUE(Ends(of_as_path("020200140000"), kMalformed, "AS 0"));
  EXPECT_TRUE(Ends(of_as_path("02020014000a"), kUnsigned, ""));
  for (const char* broken : {"0200", "050100000014", "020300000014"}) {
    EXPECT_TRUE(Ends(of_as_path(broken), kMalformed, "segments")) << broken;
  }
}

TEST_F(RouteTest, TellsUnsignedFromEmptyFromMistaken) {
  const std::string as_path = FromHex("400206020100000014"), next_hop = FromHex("400304c0000201");
  EXPECT_TRUE(Ends(OfAttributes(Origin() + as_path + next_hop, path_.nlri + path_.nlri), kUnsigned,
                   "no BGPsec_PATH"));
  EXPECT_TRUE(
      Ends(OfAttributes(Origin() + next_hop, path_.nlri), kMalformed, "AS_PATH is missing"));
  EXPECT_TRUE(
      Ends(OfAttributes(Origin() + as_path, path_.nlri), kMalformed, "NEXT_HOP is missing"));
  EXPECT_TRUE(
      Ends(OfAttributes(Origin() + path_.MpReach() + reference::Attribute(0x90, 30, path_.Value())),
           kUnsigned, "33"));
  EXPECT_TRUE(Ends(OfValue(""), kUnsigned, ""));
  EXPECT_TRUE(Ends(OfAttributes(""), kNoRoute, ""));
  EXPECT_TRUE(Ends(OfUpdate(reference::Update("", "", path_.nlri)), kNoRoute, ""));
  EXPECT_TRUE(Ends(OfAttributes(Origin(), FromHex("21c0000200")), kMalformed, "33 bits"));
  EXPECT_TRUE(Ends(ParseRoute({}), kError, "either"));
  EXPECT_TRUE(Ends(ParseRoute({.update = AsBytes(path_.Update()), .afi = 1}), kError, "not both"));
  EXPECT_TRUE(Ends(OfUpdate(path_.Update(), {.local_as = 30}), kError, "peer_as"));
}

TEST_F(RouteTest, TakesAddPathAndExtendedMessages) {
  const std::string update =
      reference::Update(Origin() + path_.MpReach(BigEndian(7, 4)) + path_.PathAttribute() +
                        reference::Attribute(0xd0, 8, std::string(60'000, 'c')));
  const ParsedRoute route = ReceiveRoute({.update = AsBytes(update), .add_path = true}, kSession);
  ASSERT_TRUE(Ends(route, kValid, ""));
  EXPECT_EQ(route.prefix->ToText(), "192.0.2.0/24");
  EXPECT_EQ(OfUpdate(update).state, kMalformed);
}

TEST_F(RouteTest, ChecksThePeer) {
  EXPECT_TRUE(Ends(OfUpdate(path_.Update(), {.local_as = 30, .peer_as = 21}), kMalformed, "AS21"));
  EXPECT_EQ(StateOn(path_, {.local_as = 30, .skip_peer_check = true}), kValid);

  const SignedPath from_route_server = first_.Extend(peer_, 30, /*pcount=*/0);
  EXPECT_TRUE(Ends(OfUpdate(from_route_server.Update()), kMalformed, "pCount 0"));
  EXPECT_EQ(StateOn(from_route_server, {.local_as = 30, .peer_as = 20, .allow_pcount_zero = true}),
            kValid);
  EXPECT_EQ(StateOn(from_route_server, {.local_as = 30, .peer_as = 30}), kValid);
  EXPECT_EQ(StateOn(SignedPath().Extend(origin_, 20, 0).Extend(peer_, 30), kSession), kValid);

  // The checks come before the blocks are weighed.
  const std::string unsupported = path_.SecurePath() + path_.Block(2);
  EXPECT_EQ(ReceiveRoute(FieldsOf(path_, unsupported), {.local_as = 30, .peer_as = 21}).state,
            kMalformed);
}

TEST_F(RouteTest, ChecksConfederationFlags) {
  const SignedPath flagged = first_.Extend(peer_, 30, 1, 0x80);
  const Session member = {.local_as = 30, .peer_as = 20, .peer_in_confederation = true};
  EXPECT_EQ(StateOn(flagged, member), kValid);
  EXPECT_TRUE(Ends(OfUpdate(path_.Update(), member), kMalformed, "lacks"));
  EXPECT_TRUE(Ends(OfUpdate(flagged.Update()), kMalformed, "outside"));
  EXPECT_EQ(StateOn(SignedPath().Extend(origin_, 20, 1, 0x80).Extend(peer_, 30), kSession),
            kMalformed);
  EXPECT_EQ(StateOn(flagged, {.local_as = 30, .peer_as = 30, .confederation_id = 99}), kValid);
  EXPECT_EQ(StateOn(flagged, {.local_as = 30, .peer_as = 30}), kMalformed);
  EXPECT_EQ(StateOn(first_.Extend(peer_, 30, 1, 0x7f), kSession), kValid);  // Unassigned bits.
}

TEST_F(RouteTest, CountsItsOwnAsAsTheAsPathWould) {
  const auto with_pcount = [&](uint8_t pcount) {
    return SignedPath().Extend(Router(30), 20, pcount).Extend(peer_, 30);
  };
  EXPECT_TRUE(Ends(OfUpdate(with_pcount(1).Update()), kMalformed, "loop"));
  EXPECT_EQ(StateOn(with_pcount(0), kSession), kValid);
  EXPECT_EQ(StateOn(with_pcount(2), {.local_as = 30, .peer_as = 20, .allow_own_as = 2}), kValid);
  EXPECT_EQ(StateOn(with_pcount(3), {.local_as = 30, .peer_as = 20, .allow_own_as = 2}),
            kMalformed);
  EXPECT_EQ(StateOn(with_pcount(1), {.local_as = 30, .peer_as = 30}), kMalformed);
  EXPECT_EQ(StateOn(path_, {.local_as = 30, .peer_as = 20, .confederation_id = 10}), kMalformed);
}

TEST_F(RouteTest, NoTruncationPasses) {
  const std::string update = path_.Update(), value = path_.Value();
  for (size_t size = 1; size < update.size(); ++size) {
    std::string cut = update.substr(0, size);
    if (size >= 18) cut.replace(16, 2, BigEndian(size, 2));
    EXPECT_EQ(OfUpdate(cut).state, kMalformed) << size;
  }
  for (size_t size = 1; size < value.size(); ++size) {
    EXPECT_EQ(OfValue(value.substr(0, size)).state, kMalformed) << size;
  }
}

TEST_F(RouteTest, ReconstructsTheAsPath) {
  const std::string value = SignedPath()
                                .Extend(origin_, 20, 2)
                                .Extend(peer_, 99, 0)
                                .Extend(Router(99), 1, 0, 0x80)
                                .Extend(Router(1), 2, 1, 0x80)
                                .Extend(Router(2), 3, 2, 0x80)
                                .Value();
  EXPECT_EQ(AsPathToText(ReconstructAsPath(*Path::Parse(AsBytes(value)))), "(2 2 1) 10 10");

  const std::string long_value =
      SignedPath().Extend(origin_, 20, 200).Extend(peer_, 30, 200).Value();
  const AsPath long_path = ReconstructAsPath(*Path::Parse(AsBytes(long_value)));
  ASSERT_EQ(long_path.size(), 2u);
  EXPECT_EQ(long_path[0].asns, std::vector<uint32_t>(145, 20));
  EXPECT_EQ(long_path[1].asns.size(), 255u);
}

TEST(AsPathTest, MergesAs4Path) {
  const AsPath narrow = ParseAsPath(AsBytes(FromHex("0301000902030001"
                                                    "5ba05ba0"
                                                    "010200020003")),
                                    2)
                            .value();
  EXPECT_EQ(AsPathToText(narrow), "(9) 1 23456 23456 {2,3}");
  const AsPath wide = ParseAsPath(AsBytes(FromHex("02020001000000010001"
                                                  "01020000000200000003")))
                          .value();
  EXPECT_EQ(AsPathToText(MergeAs4Path(narrow, wide)), "(9) 1 65536 65537 {2,3}");
  EXPECT_EQ(MergeAs4Path(wide, narrow), wide);  // An AS4_PATH that is too long is ignored.
  for (const char* hex : {"02", "0200", "050100000001", "020200000001"}) {
    EXPECT_FALSE(ParseAsPath(AsBytes(FromHex(hex))).ok()) << hex;
  }
}

TEST_F(RouteTest, BuildsAnUpdateOfAnySize) {
  const Prefix prefix = Prefix::FromText("2001:db8::/32").value();
  const std::string update = BuildSignedUpdate(prefix, {}, AsBytes(path_.Value())).value();
  EXPECT_EQ(OfUpdate(update).prefix, prefix);
  EXPECT_EQ(OfUpdate(update).state, kValid);

  std::string longest(MaxPathSize(prefix), 'x');
  EXPECT_EQ(BuildSignedUpdate(prefix, {}, AsBytes(longest))->size(), kMaxMessageSize);
  EXPECT_FALSE(BuildSignedUpdate(prefix, {}, AsBytes(longest += 'x')).ok());
}

TEST_F(RouteTest, SignsOnlyWhatMayBeSigned) {
  const auto refusal = [](const std::string& update, bool originate) {
    return std::string(
        PrepareToSign({.update = AsBytes(update), .originate = originate}).status().message());
  };
  const std::string own = reference::Update(Origin() + FromHex("400200400304c0000201"), path_.nlri);
  const std::string learnt =
      reference::Update(Origin() + FromHex("400206020100000014400304c0000201"), path_.nlri);
  const std::string unsupported =
      reference::Update(Origin() + path_.MpReach() +
                        reference::Attribute(0x90, 33, path_.SecurePath() + path_.Block(2)));
  EXPECT_EQ(refusal(own, true), "");
  EXPECT_EQ(refusal(path_.Update(), false), "");
  for (const std::string& update : {own, learnt, unsupported}) {
    EXPECT_PRED2(Mentions, refusal(update, false), "never signed");
  }
  for (const std::string& update : {path_.Update(), learnt, unsupported}) {
    EXPECT_PRED2(Mentions, refusal(update, true), "already has a path");
  }
  EXPECT_PRED2(Mentions, refusal(reference::Update(Origin(), path_.nlri + path_.nlri), true),
               "one IPv4");
  EXPECT_PRED2(Mentions, refusal(reference::Update(""), true), "nothing");
}

TEST_F(RouteTest, RefusesBadExtensions) {
  const auto refusal = [](const SignedPath& path, const Target& target) {
    const std::string value = path.Value();
    return std::string(Extension::Create(PrepareToSign(FieldsOf(path, value)).value(), 30, target)
                           .status()
                           .message());
  };
  EXPECT_EQ(refusal(path_, {.asn = 40, .pcount = 255}), "");
  EXPECT_PRED2(Mentions, refusal(path_, {.asn = 40, .pcount = 256}), "255");
  EXPECT_PRED2(Mentions, refusal(path_, {}), "AS number");
  EXPECT_PRED2(Mentions, refusal(path_, {.asn = 30}), "iBGP");
  EXPECT_EQ(refusal(path_, {.asn = 30, .pcount = 0, .in_confederation = true}), "");
  EXPECT_PRED2(Mentions,
               refusal(SignedPath().Extend(origin_, 20, 1, 0x80).Extend(peer_, 30), {.asn = 40}),
               "confederation");

  const Router own(30);
  EXPECT_PRED2(Mentions, refusal(path_.Extend(own, 40), {.asn = 50}), "already AS30's");
  EXPECT_PRED2(Mentions,
               refusal(path_.Extend(own, 40, 1, 0x80), {.asn = 50, .in_confederation = true}),
               "already AS30's");
  EXPECT_EQ(refusal(path_.Extend(own, 30, 0, 0x80), {.asn = 50, .in_confederation = true}), "");
  EXPECT_EQ(refusal(path_.Extend(own, 30, 1, 0x80), {.asn = 50}), "");  // That hop is removed.

  SignedPath full = first_;
  full.signatures[0] = origin_.ski + BigEndian(65'400, 2) + std::string(65'400, 's');
  EXPECT_PRED2(Mentions, refusal(full, {.asn = 40}), "would not fit");
}

}  // namespace
}  // namespace pathseal::bgpsec
