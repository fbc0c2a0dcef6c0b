#include <arpa/inet.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "bgpsec/mrt/reader.h"
#include "bgpsec/mrt/writer.h"
#include "bgpsec/testing/reference.h"

namespace pathseal::bgpsec::mrt {
namespace {

using reference::BigEndian;
using reference::FromHex;
using reference::Mentions;
using reference::Origin;
using reference::SignedPath;
using Lines = std::vector<std::string>;

// Hands out `dump` in pieces of an odd size, and then `end`.
Reader ReaderOf(std::string_view dump, const absl::Status& end = absl::OkStatus()) {
  return Reader([dump, end](std::span<uint8_t> out) mutable -> absl::StatusOr<size_t> {
    if (dump.empty() && !end.ok()) return end;
    const size_t size = std::min({dump.size(), out.size(), size_t{1021}});
    std::copy_n(dump.begin(), size, out.begin());
    dump.remove_prefix(size);
    return size;
  });
}

std::string AsPathOf(const Entry& entry) {
  return AsPathToText(entry.GetAsPath().value_or(AsPath()));
}

// A line for each route and each error.
Lines Read(Reader reader) {
  Lines lines;
  for (auto next = reader.Next(); !next.ok() || *next != nullptr; next = reader.Next()) {
    if (!next.ok()) {
      lines.emplace_back(next.status().message());
      continue;
    }
    const Entry& entry = **next;
    const ParsedRoute route = ParseRoute(entry.route);
    if (route.prefix) EXPECT_EQ(*route.prefix, entry.prefix);
    lines.push_back(absl::StrCat(entry.peer_as, ">", entry.local_as, " ", entry.prefix.ToText(),
                                 " [", AsPathOf(entry), "] ",
                                 route.state == PathState::kValid ? "signed" : route.detail));
  }
  return lines;
}

std::string Record(uint16_t type, uint16_t subtype, const std::string& body) {
  return BigEndian(1'700'000'000, 4) + BigEndian(type, 2) + BigEndian(subtype, 2) +
         BigEndian(body.size(), 4) + body;
}

std::string MessageBody(size_t asn_size, const std::string& message) {
  return BigEndian(20, asn_size) + BigEndian(30, asn_size) + FromHex("00000001c0000201c0000202") +
         message;
}

// AS20 on IPv4 with two octets, and AS65556 on IPv6.
std::string PeerIndex() {
  return Record(13, 1,
                FromHex("0000000100000002"
                        "0000000001c00002010014"
                        "0300000002") +
                    std::string(16, '\x20') + BigEndian(65556, 4));
}

std::string RibEntry(uint16_t peer, const std::string& attributes,
                     const std::string& path_id = "") {
  return BigEndian(peer, 2) + BigEndian(0, 4) + path_id + BigEndian(attributes.size(), 2) +
         attributes;
}

std::string Rib(uint16_t subtype, const std::string& nlri, const Lines& entries) {
  return Record(13, subtype,
                BigEndian(0, 4) + nlri + BigEndian(entries.size(), 2) + absl::StrJoin(entries, ""));
}

class MrtTest : public testing::Test {
 protected:
  const reference::Router peer_{20};
  const SignedPath v4_ = SignedPath().Extend(peer_, 30, 2);
  const SignedPath v6_ = SignedPath(2, FromHex("2020010db8")).Extend(peer_, 30);
  const std::string record_ = Record(16, 4, MessageBody(4, v4_.Update()));
  const std::string line_ = "20>30 192.0.2.0/24 [20 20] signed";
};

TEST_F(MrtTest, ReadsEverySubtypeOfMessage) {
  const std::string add_path =
      reference::Update(Origin() + v4_.MpReach(BigEndian(9, 4)) + v4_.PathAttribute());
  for (const int subtype : {1, 4, 6, 7, 8, 9, 10, 11}) {
    const bool as4 = subtype == 4 || subtype == 7 || subtype == 9 || subtype == 11;
    const bool local = subtype == 6 || subtype == 7 || subtype >= 10;
    const std::string body = MessageBody(as4 ? 4 : 2, subtype >= 8 ? add_path : v4_.Update());
    const std::string dump =
        Record(16, subtype, body) + Record(17, subtype, BigEndian(5, 4) + body);
    EXPECT_EQ(Read(ReaderOf(dump)), Lines(2, (local ? "30>20" : "20>30") + line_.substr(5)))
        << subtype;
  }
}

TEST_F(MrtTest, ReadsEachPrefixOfAnOrdinaryUpdate) {
  const std::string paths = FromHex(
      "400206020200145ba0"
      "c01106020100010000");
  const std::string keepalive = std::string(16, '\xff') + FromHex("001304");
  const std::string dump =
      Record(16, 5, "state") + Record(16, 4, MessageBody(4, keepalive)) +
      Record(16, 4, MessageBody(4, reference::Update("", "", v4_.nlri))) +
      Record(
          16, 1,
          MessageBody(2, reference::Update(Origin() + paths + v6_.MpReach(), FromHex("080a00"))));
  EXPECT_EQ(Read(ReaderOf(dump)), (Lines{"20>30 10.0.0.0/8 [20 65536] no BGPsec_PATH",
                                         "20>30 0.0.0.0/0 [20 65536] no BGPsec_PATH",
                                         "20>30 2001:db8::/32 [20 65536] no BGPsec_PATH"}));
}

TEST_F(MrtTest, ReadsRibEntriesWithEitherFormOfMpReach) {
  const std::string path = Origin() + v6_.PathAttribute(), id = BigEndian(1, 4);
  const std::string abbreviated = reference::Attribute(0x80, 14, "\x10" + std::string(16, 'n'));
  const std::string dump =
      PeerIndex() +
      Rib(4, v6_.nlri, {RibEntry(0, path + v6_.MpReach()), RibEntry(1, path + abbreviated)}) +
      Rib(10, v6_.nlri, {RibEntry(0, path + abbreviated, id)}) +
      Rib(6, FromHex("000201") + v6_.nlri, {RibEntry(0, path)}) +
      Rib(12, FromHex("000201") + id + v6_.nlri, {RibEntry(0, path)}) +
      Rib(2, v4_.nlri,
          {RibEntry(0, Origin() + FromHex("400304c0000201") + v4_.PathAttribute()),
           RibEntry(0, Origin() + FromHex("400200") + v4_.PathAttribute())});
  const std::string line = "20>0 2001:db8::/32 [20] signed";
  EXPECT_EQ(Read(ReaderOf(dump)),
            (Lines{line, "65556>0 2001:db8::/32 [20] signed", line, line, line,
                   "20>0 192.0.2.0/24 [20 20] signed",
                   "20>0 192.0.2.0/24 [20 20] the UPDATE has both BGPsec_PATH and AS_PATH"}));
}

TEST_F(MrtTest, CountsWhatItCannotRead) {
  const std::string dump = Record(11, 0, "OSPF") + PeerIndex() + Rib(6, FromHex("000180"), {});
  Reader reader = ReaderOf(dump);
  EXPECT_EQ(reader.Next().value(), nullptr);
  EXPECT_EQ(reader.remarks().unsupported, 2u);
  EXPECT_TRUE(LooksLikeMrt(AsBytes(dump)));
  EXPECT_FALSE(LooksLikeMrt(AsBytes("ffffffffffffffffffffffffffffffff")));
  EXPECT_FALSE(LooksLikeMrt(AsBytes(std::string("a\0\r\0\n\0\r\0\n\0b\0", 12))));  // UTF-16.
}

TEST_F(MrtTest, ReportsDamageWithItsOffsetAndGoesOn) {
  const std::string at = absl::StrCat("damaged MRT record at offset ", record_.size(), ": ");
  std::string too_long = record_;
  too_long[9] = 1;
  std::string swallowing = record_;
  swallowing[11] = static_cast<char>(swallowing[11] + 20);
  for (const std::string& damage :
       {Record(16, 4, "short"), Record(16, 4, MessageBody(4, v4_.Update() + "x")), too_long,
        swallowing, std::string(5000, 'x'), Rib(2, v4_.nlri, {RibEntry(0, Origin())})}) {
    const Lines lines = Read(ReaderOf(absl::StrCat(record_, damage, record_, record_)));
    ASSERT_EQ(lines.size(), 4u) << absl::StrJoin(lines, "\n");
    EXPECT_PRED2(Mentions, lines[1], at);
    EXPECT_EQ(std::ranges::count(lines, line_), 3);
  }
  for (size_t size = 1; size < record_.size(); ++size) {
    const Lines lines = Read(ReaderOf(record_ + record_.substr(0, size)));
    ASSERT_EQ(lines.size(), 2u);
    EXPECT_PRED2(Mentions, lines[1], at + "it is cut short");
  }
  EXPECT_EQ(Read(ReaderOf(record_, absl::DataLossError("bad gzip"))),
            (Lines{line_, at + "bad gzip"}));

  const Lines lines =
      Read(ReaderOf(PeerIndex() + Rib(2, v4_.nlri, {RibEntry(2, ""), RibEntry(0, "")})));
  ASSERT_EQ(lines.size(), 2u);
  EXPECT_PRED2(Mentions, lines[0], "peer 2");
  EXPECT_EQ(lines[1], "20>0 192.0.2.0/24 [] no BGPsec_PATH");
}

TEST_F(MrtTest, DamageNeverReachesEarlierRecords) {
  const std::string tail =
      PeerIndex() +
      Rib(4, v6_.nlri, {RibEntry(1, Origin() + v6_.MpReach() + v6_.PathAttribute())}) + record_;
  std::mt19937 random(2);
  for (int round = 0; round < 3000; ++round) {
    ASSERT_EQ(Read(ReaderOf(record_ + reference::Mutate(tail, random))).at(0), line_);
  }
}

TEST_F(MrtTest, WritesWhatItReads) {
  std::string dump;
  const std::string address(16, '\x20');
  AppendMessageRecord(dump, {.peer_as = 20, .local_as = 30}, AsBytes(v4_.Update()));
  AppendMessageRecord(dump, {7, 20, 30, AsBytes(address)}, AsBytes(v4_.Update()));
  EXPECT_EQ(Read(ReaderOf(dump)), Lines(2, line_));
  EXPECT_EQ(dump.substr(4, 20), record_.substr(4, 20));
}

std::string OutputOf(const std::string& command) {
  std::string output, piece(1 << 16, '\0');
  FILE* pipe = popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor)
  while (const size_t size = fread(piece.data(), 1, piece.size(), pipe))
    output.append(piece, 0, size);
  EXPECT_EQ(pclose(pipe), 0) << command;
  return output;
}

// bgpdump shortens even a single group of zeros in an IPv6 address, which RFC 5952 forbids.
std::string Canonical(std::string_view text) {
  const size_t slash = std::min(text.find('/'), text.size());
  std::array<uint8_t, 16> address;
  if (inet_pton(AF_INET6, std::string(text.substr(0, slash)).c_str(), address.data()) != 1) {
    return std::string(text);
  }
  return absl::StrCat(AddressToText(address), text.substr(slash));
}

TEST(BgpdumpTest, AgreesOnRealDumps) {
  const std::string data = reference::PublicDataFolder(),
                    bgpdump = reference::FindProgram("bgpdump");
  if (data.empty() || bgpdump.empty()) GTEST_SKIP() << "needs PATHSEAL_TEST_DATA and bgpdump";
  for (const char* name : {"rib.20140523.0600.slice.gz", "rib6.20151101.0600.slice.gz",
                           "ris.rrc06.updates.1427846400.gz"}) {
    const std::string file = absl::StrCat(" '", data, "/mrt/", name, "'");
    const std::string dump = OutputOf("gzip -dc" + file);
    Reader reader = ReaderOf(dump);
    size_t routes = 0;
    for (const std::string_view line :
         absl::StrSplit(OutputOf(absl::StrCat(bgpdump, " -v -m", file)), '\n')) {
      const std::vector<std::string_view> theirs = absl::StrSplit(line, '|');
      if (theirs.size() < 9 || (theirs[2] != "A" && theirs[2] != "B")) continue;
      const Entry* entry = reader.Next().value();
      ASSERT_NE(entry, nullptr) << line;
      ASSERT_EQ(
          absl::StrCat(
              entry->time, "|", AddressToText(entry->peer_address), "|", entry->peer_as, "|",
              entry->prefix.ToText(), "|", AsPathOf(*entry), "|",
              AddressToText(entry->next_hop.first(std::min<size_t>(entry->next_hop.size(), 16)))),
          absl::StrJoin(std::initializer_list<std::string_view>{theirs[1], Canonical(theirs[3]),
                                                                theirs[4], Canonical(theirs[5]),
                                                                theirs[6], Canonical(theirs[8])},
                        "|"));
      ++routes;
    }
    EXPECT_EQ(reader.Next().value(), nullptr);
    EXPECT_GT(routes, 1000u);
    RecordProperty(name, routes);
  }
}

}  // namespace
}  // namespace pathseal::bgpsec::mrt
