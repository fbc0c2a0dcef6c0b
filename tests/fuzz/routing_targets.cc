// What routers, collectors and RPKI caches send.
#include <algorithm>

#include "absl/log/check.h"
#include "bgpsec/as_path.h"
#include "bgpsec/extend.h"
#include "bgpsec/mrt/reader.h"
#include "bgpsec/mrt/writer.h"
#include "bgpsec/testing/reference.h"
#include "rpki/rtr/session.h"
#include "tests/fuzz/target.h"

namespace pathseal::fuzz {
namespace {

using reference::BigEndian;
using reference::FromHex;
using reference::Router;

reference::SignedPath TwoHops() {
  return reference::SignedPath()
      .Extend(Router(1), 2)
      .Extend(Router(2), 3, 2, bgpsec::kConfedSegmentFlag);
}

// A path that may be signed must still parse afterwards, and its new hop cover what was signed.
void Walk(const bgpsec::Route& route) {
  const bgpsec::ParsedRoute parsed =
      ReceiveRoute(route, {.local_as = 3, .peer_as = 2, .peer_in_confederation = true});
  AsPathToText(ReconstructAsPath(parsed.path));
  const auto outgoing = PrepareToSign(route);
  if (!outgoing.ok()) return;
  const auto extension = bgpsec::Extension::Create(*outgoing, 3, {.asn = 4});
  if (!extension.ok()) return;
  std::vector<uint8_t> scratch, value(extension->max_size());
  const crypto::Digest digest = extension->ComputeDigest(scratch);
  const bgpsec::Path path =
      bgpsec::Path::Parse(
          extension->Write(digest.view().first(bgpsec::kSkiSize), digest.view(), value))
          .value();
  scratch.resize(bgpsec::HopReader::ScratchSize(path));
  bgpsec::HopReader hops(path, outgoing->prefix, 4, scratch);
  CHECK_EQ(AsString(hops.Next().ComputeDigest().view()), AsString(digest.view()));
  while (!hops.done()) hops.Next().ComputeDigest();
}

Seeds PathSeeds() { return {TwoHops().Value(), TwoHops().Value() + TwoHops().Block(2)}; }

void Path(ByteView input) { Walk({.afi = 1, .nlri = AsBytes("\x08\x0a"), .bgpsec_path = input}); }

Seeds UpdateSeeds() {
  const std::string as_path =
      reference::Attribute(0x40, bgpsec::kAsPath, FromHex("0202 00015ba0 01010003"));
  const std::string as4_path =
      reference::Attribute(0xc0, bgpsec::kAs4Path, FromHex("0201 00010000"));
  Seeds seeds = {
      TwoHops().Update(),
      reference::Update(reference::Origin() + as_path + as4_path, "\x08\x0a", "\x08\x0b"),
      reference::Update(reference::Origin() + TwoHops().MpReach("path") +
                        TwoHops().PathAttribute())};
  for (const reference::Example& example : reference::Rfc8608Examples())
    seeds.push_back(example.update);
  return seeds;
}

void Update(ByteView input) {
  for (const bool add_path : {false, true}) Walk({.update = input, .add_path = add_path});
}

std::string Record(uint16_t type, uint16_t subtype, const std::string& body) {
  return BigEndian(0, 4) + BigEndian(type, 2) + BigEndian(subtype, 2) + BigEndian(body.size(), 4) +
         body;
}

Seeds MrtSeeds() {
  Seeds seeds;
  for (const std::string& update : UpdateSeeds()) {
    bgpsec::mrt::AppendMessageRecord(seeds.emplace_back(), {.peer_as = 2, .local_as = 3},
                                     AsBytes(update));
    seeds.back() += Record(16, 1, FromHex("0002 0003 0000 0001 00000000 00000000") + update);
  }
  const std::string attributes =
      reference::Origin() + TwoHops().MpReach() + TwoHops().PathAttribute();
  seeds.push_back(Record(13, 1, FromHex("00000000 0000 0001 02 00000000 c0000201 00000002")) +
                  Record(13, 2,
                         FromHex("00000000 18c00002 0001 0000 00000000") +
                             BigEndian(attributes.size(), 2) + attributes));
  return seeds;
}

void Mrt(ByteView input) {
  const size_t size = input.size();
  bgpsec::mrt::Reader reader([&](std::span<uint8_t> buffer) {
    const size_t count = std::min({buffer.size(), input.size(), size_t{97}});
    std::ranges::copy(std::exchange(input, input.subspan(count)).first(count), buffer.begin());
    return count;
  });
  for (size_t steps = 0;; ++steps) {
    CHECK_LE(steps, size + 1) << "the reader does not advance";
    const auto entry = reader.Next();
    if (!entry.ok()) continue;
    if (*entry == nullptr) return;
    CHECK_LT((*entry)->offset, size);
    if (const auto as_path = (*entry)->GetAsPath(); as_path.ok()) AsPathToText(*as_path);
    Walk((*entry)->route);
  }
}

std::string Pdu(uint8_t type, uint16_t word, const std::string& body = "") {
  return "\1" + BigEndian(type, 1) + BigEndian(word, 2) + BigEndian(8 + body.size(), 4) + body;
}

Seeds RtrSeeds() {
  const Router router(1);
  const std::string key = router.ski + BigEndian(router.asn, 4) + router.spki;
  const auto end = [](int serial) {
    return Pdu(7, 9, BigEndian(serial, 4) + FromHex("00000e10 00000258 00001c20"));
  };
  const std::string whole =
      Pdu(3, 9) + Pdu(4, 0, FromHex("01181800 c0000200 00000001")) + Pdu(9, 0x100, key) + end(1);
  const std::string notify = Pdu(0, 9, BigEndian(2, 4));
  return {whole + notify + Pdu(3, 9) + Pdu(9, 0, key) + end(2), whole + notify + Pdu(8, 0) + whole,
          Pdu(10, 2, FromHex("00000000 00000002") + "no")};
}

// How the stream is cut into pieces must make no difference.
void Rtr(ByteView input) {
  const auto outcome = [&](size_t piece) {
    rpki::rtr::Session session;
    absl::Status status;
    for (size_t at = 0; at < input.size() && status.ok(); at += piece) {
      status = session.Receive(input.subspan(at, std::min(piece, input.size() - at)));
    }
    const std::optional<rpki::rtr::Sync> sync = session.TakeSync();
    return std::pair(status.code(), sync && sync->keys ? sync->keys->usable.size() + 1 : 0);
  };
  CHECK(outcome(input.size()) == outcome(5));
}

}  // namespace

std::vector<Target> RoutingTargets() {
  return {{"path", PathSeeds, Path},
          {"update", UpdateSeeds, Update},
          {"mrt", MrtSeeds, Mrt},
          {"rtr", RtrSeeds, Rtr}};
}

}  // namespace pathseal::fuzz
