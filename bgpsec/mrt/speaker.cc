#include "bgpsec/mrt/speaker.h"

#include "base/byte_reader.h"
#include "base/status.h"

namespace pathseal::bgpsec::mrt {
namespace {

// Needs IsPrefixFamily.
size_t FamilyIndex(uint32_t afi, uint32_t safi) {
  return 2 * (afi - kAfiIpv4) + safi - kSafiUnicast;
}

// Whether a sane speaker could have meant this reading. That a signed UPDATE must have one prefix
// does not count: a second one would then pass for an identifier, and its route for valid.
bool CanRead(MpReach list, bool has_ids) {
  size_t defaults = 0;
  while (!list.nlri.empty()) {
    const absl::StatusOr<Prefix> prefix = Prefix::Consume(list.afi, list.safi, has_ids, list.nlri);
    if (!prefix.ok()) return false;
    defaults += prefix->length() == 0;
  }
  return has_ids || defaults <= 1;
}

}  // namespace

// RFC 4271, 5492 and 9072.
void Speaker::Open(ByteView message) {
  constexpr uint8_t kCapabilities = 2, kExtended = 255;
  *this = {};
  ByteReader reader(message);
  reader.Bytes(kMessageHeaderSize + 1);  // And the version.
  const uint16_t asn = reader.U16();
  reader.Bytes(2 + 4 + 1);  // The hold time, the identifier, and the length of the rest.
  if (!reader.ok()) return;
  has_opened_ = true;
  asn_ = asn;
  const bool is_extended = !reader.empty() && reader.rest()[0] == kExtended;
  if (is_extended) reader.Bytes(1 + 2);
  while (!reader.empty()) {
    const uint8_t type = reader.U8();
    ByteReader list(reader.Bytes(is_extended ? reader.U16() : reader.U8()));
    while (type == kCapabilities && !list.empty()) {
      const uint8_t code = list.U8();
      ReadCapability(code, list.Bytes(list.U8()));
    }
  }
}

void Speaker::ReadCapability(uint8_t code, ByteView value) {
  constexpr uint8_t kLongAsns = 65, kAddPath = 69, kReceives = 1, kSends = 2;
  if (code == kLongAsns && value.size() == 4) {
    has_long_asns_ = true;
    asn_ = LoadU32(value.data());
  }
  for (ByteReader reader(value); code == kAddPath && !reader.empty();) {
    const uint32_t afi = reader.U16(), safi = reader.U8(), offer = reader.U8();
    if (IsPrefixFamily(afi, safi))
      families_[FamilyIndex(afi, safi)] = {(offer & kSends) != 0, (offer & kReceives) != 0};
  }
}

size_t Speaker::AsnSize(const Speaker& receiver) const {
  if ((has_opened_ && !has_long_asns_) || (receiver.has_opened_ && !receiver.has_long_asns_))
    return 2;
  return has_opened_ && receiver.has_opened_ ? 4 : Entry::kUnknownSize;
}

bool Speaker::HasIds(const MpReach& list, const Speaker& receiver, Remarks& remarks) {
  const size_t index = FamilyIndex(list.afi, list.safi);
  Family& own = families_[index];
  const bool is_refused = (has_opened_ && !own.sends_ids) ||
                          (receiver.has_opened_ && !receiver.families_[index].receives_ids);
  const bool is_offered = !is_refused && (has_opened_ || receiver.has_opened_);
  const bool is_agreed = !is_refused && has_opened_ && receiver.has_opened_;
  const std::optional<bool> known = is_refused || is_agreed ? is_agreed : own.had_ids;

  bool has_ids = known.value_or(false);
  if (!known || !CanRead(list, has_ids)) {
    const bool without = CanRead(list, false), with = CanRead(list, true);
    if (with != without) {
      own.had_ids = has_ids = with;
    } else if (with) {
      // Identifiers are mostly small, and few lists start with a default route.
      has_ids = is_offered && list.nlri[0] == 0;
      remarks.ambiguous += !has_ids && (is_offered || list.nlri[0] == 0);
    }
  }
  remarks.unstated_ids += has_ids && !is_offered;
  return has_ids;
}

absl::Status Speaker::ReadUpdate(ByteView message, const Speaker& receiver,
                                 std::optional<bool> add_path, Entry entry,
                                 std::vector<Entry>& entries, Remarks& remarks) {
  ASSIGN_OR_RETURN(const Update update, ParseUpdate(message));
  constexpr size_t kEndOfRibSize = 3;
  remarks.withdrawals += !update.announces() &&
                         (!update.withdrawn.empty() ||
                          update.attributes.mp_unreach.value_or(ByteView()).size() > kEndOfRibSize);
  entry.attributes = update.attributes;
  const bool is_signed = update.attributes.bgpsec_path.has_value();
  const size_t first = entries.size();
  for (MpReach list : {update.classic_reach(), update.mp_reach}) {
    if (list.nlri.empty()) continue;
    if (!IsPrefixFamily(list.afi, list.safi)) {
      ++remarks.unsupported;
      continue;
    }
    const bool has_ids = add_path ? *add_path : HasIds(list, receiver, remarks);
    if (is_signed) entry.route = {.update = message, .add_path = has_ids};
    entry.next_hop = list.next_hop;
    while (!list.nlri.empty()) {
      const absl::StatusOr<Prefix> prefix =
          Prefix::Consume(list.afi, list.safi, has_ids, list.nlri);
      if (!prefix.ok()) {
        entries.resize(first);  // The list was misread from its start, if ADD-PATH is the cause.
        return prefix.status();
      }
      entry.prefix = *prefix;
      entries.push_back(entry);
    }
  }
  return absl::OkStatus();
}

}  // namespace pathseal::bgpsec::mrt
