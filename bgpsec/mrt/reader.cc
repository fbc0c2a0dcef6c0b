#include "bgpsec/mrt/reader.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/byte_reader.h"
#include "base/status.h"
#include "bgpsec/mrt/format.h"

namespace pathseal::bgpsec::mrt {
namespace {

constexpr size_t kReadSize = 256 << 10;
// A RIB record of 1,000 peers with signed paths has under 1 MiB.
constexpr size_t kMaxBodySize = 16 << 20;

struct Header {
  uint32_t time;
  uint16_t type, subtype;
  size_t body_size;

  size_t record_size() const { return kHeaderSize + body_size; }
};

// Empty unless `bytes` start with what could be a header.
std::optional<Header> ParseHeader(ByteView bytes) {
  static constexpr std::array kTypes = {kOspfV2, kTableDump, kTableDumpV2, kBgp4mp,  kBgp4mpEt,
                                        kIsis,   kIsisEt,    kOspfV3,      kOspfV3Et};
  ByteReader reader(bytes);
  const Header header{.time = reader.U32(),
                      .type = reader.U16(),
                      .subtype = reader.U16(),
                      .body_size = reader.U32()};
  if (!reader.ok() || std::ranges::count(kTypes, header.type) == 0 || header.subtype > UINT8_MAX ||
      header.body_size > kMaxBodySize) {
    return std::nullopt;
  }
  return header;
}

absl::Status CutShort() { return absl::DataLossError("its fields run past its length"); }

// RFC 6396 keeps only the next hop of MP_REACH_NLRI in a RIB entry, but many dumps hold it whole.
// The whole form starts with the high byte of an AFI, which is zero.
absl::StatusOr<ByteView> RibNextHop(const Attributes& attributes) {
  if (!attributes.mp_reach) return attributes.next_hop.value_or(ByteView());
  const ByteView value = *attributes.mp_reach;
  if (!value.empty() && value[0] == value.size() - 1) return value.subspan(1);
  ASSIGN_OR_RETURN(const MpReach reach, ParseMpReach(value));
  return reach.next_hop;
}

// Whether a RIB record's entries fill it exactly.
bool FillsRecord(ByteView entries, bool has_ids) {
  ByteReader reader(entries);
  for (size_t count = reader.U16(); count > 0 && reader.ok(); --count) {
    reader.Bytes(2 + 4 + (has_ids ? 4 : 0));
    reader.Bytes(reader.U16());
  }
  return reader.ok() && reader.empty();
}

// Fills in what a RIB entry's attributes say. A signed route's UPDATE goes into `updates`.
absl::Status ReadRibAttributes(ByteView bytes, Entry& entry, std::deque<std::string>& updates) {
  ASSIGN_OR_RETURN(const Attributes attributes, ParseAttributes(bytes));
  ASSIGN_OR_RETURN(const ByteView next_hop, RibNextHop(attributes));
  entry.attributes = attributes;
  entry.next_hop = next_hop;
  entry.route.update = {};
  if (attributes.bgpsec_path) {
    ASSIGN_OR_RETURN(std::string update, BuildUpdate(entry.prefix, entry.next_hop, bytes));
    entry.route.update = AsBytes(updates.emplace_back(std::move(update)));
  }
  return absl::OkStatus();
}

}  // namespace

bool LooksLikeMrt(ByteView start) {
  // UTF-16's mark would be a time after 2105, and the characters behind it can pass for a type.
  return ParseHeader(start).has_value() && start[0] < 0xfe;
}

absl::StatusOr<const Entry*> Reader::Next() {
  while (next_ == entries_.size()) {
    if (ended_) return nullptr;
    entries_.clear();
    rebuilt_updates_.clear();
    next_ = 0;
    const uint64_t offset = offset_;
    if (const absl::Status status = ReadRecord(); !status.ok()) {
      return absl::DataLossError(
          absl::StrCat("damaged MRT record at offset ", offset, ": ", status.message()));
    }
  }
  Entry& entry = entries_[next_++];
  entry.FinishRoute();
  return &entry;
}

// At least `count` unread bytes, unless the dump ends before. Ends the life of earlier views.
ByteView Reader::Peek(size_t count) {
  while (end_ - begin_ < count && !drained_) {
    if (begin_ + count > buffer_.size()) {
      buffer_.erase(buffer_.begin(), buffer_.begin() + begin_);
      end_ -= std::exchange(begin_, 0);
      // The slack keeps a search for the next record from moving the buffer at every step.
      buffer_.resize(count + count / 2 + kReadSize);
    }
    const absl::StatusOr<size_t> size = read_(std::span(buffer_).subspan(end_));
    read_error_ = size.status();
    end_ += size.value_or(0);
    drained_ = size.value_or(0) == 0;
  }
  return ByteView(buffer_).subspan(begin_, end_ - begin_);
}

void Reader::Skip(size_t count) {
  begin_ += count;
  offset_ += count;
}

// MRT has no marker. A record's length is trusted where it leads to another or to the end.
bool Reader::EndsAtARecord(size_t size) {
  const ByteView bytes = Peek(size + kHeaderSize);
  return bytes.size() == size || (bytes.size() > size && ParseHeader(bytes.subspan(size)));
}

// Searches for the next record, and returns `cause` with the outcome.
absl::Status Reader::SkipDamage(std::string_view cause) {
  for (Skip(1); Peek(kHeaderSize).size() >= kHeaderSize; Skip(1)) {
    const std::optional<Header> header = ParseHeader(Peek(kHeaderSize));
    if (header && header->body_size > 0 && EndsAtARecord(header->record_size())) {
      return absl::DataLossError(absl::StrCat(cause, "; the next record is at offset ", offset_));
    }
  }
  ended_ = true;
  return absl::DataLossError(
      absl::StrCat(cause, read_error_.ok() ? "" : ": ", read_error_.message()));
}

absl::Status Reader::ReadRecord() {
  if (Peek(kHeaderSize).empty()) {
    ended_ = true;
    return read_error_;
  }
  const std::optional<Header> header = ParseHeader(Peek(kHeaderSize));
  const size_t size = header ? header->record_size() : kHeaderSize;
  if (const size_t left = Peek(size).size(); left < size) {
    return SkipDamage(absl::StrFormat("it is cut short after %d of %d bytes", left, size));
  }
  if (!header) return SkipDamage("it has no MRT header");

  const auto read = [&] {
    return ReadBody(header->type, header->subtype,
                    Peek(size).subspan(kHeaderSize, header->body_size),
                    {.offset = offset_, .time = header->time});
  };
  absl::Status status = read();
  if (!status.ok()) {
    // If its length is at fault, it may have swallowed good records. Looking ahead moves the
    // buffer, so the entries that were sound must be read again.
    entries_.clear();
    if (!EndsAtARecord(size)) return SkipDamage(status.message());
    status = read();
  }
  Skip(size);
  return status;
}

absl::Status Reader::ReadBody(uint16_t type, uint16_t subtype, ByteView body, const Entry& entry) {
  switch (type) {
    case kTableDump:
      return ReadFirstFormat(subtype, body, entry);
    case kTableDumpV2:
      return subtype == kPeerIndexTable ? ReadPeerIndex(body) : ReadRib(subtype, body, entry);
    case kBgp4mp:
      return ReadMessage(subtype, body, entry);
    case kBgp4mpEt:  // Microseconds come first.
      return body.size() < 4 ? CutShort() : ReadMessage(subtype, body.subspan(4), entry);
    default:
      ++remarks_.unsupported;
      return absl::OkStatus();
  }
}

// RFC 6396, section 4.2. Some producers have two more subtypes, with AS numbers of four bytes.
absl::Status Reader::ReadFirstFormat(uint16_t subtype, ByteView body, Entry entry) {
  if (subtype < 1 || subtype > 4) {
    ++remarks_.unsupported;
    return absl::OkStatus();
  }
  const uint16_t afi = subtype % 2 == 1 ? kAfiIpv4 : kAfiIpv6;
  entry.asn_size = subtype > 2 ? 4 : 2;
  ByteReader reader(body);
  reader.U32();  // The view and the sequence number.
  const ByteView address = reader.Bytes(AddressSize(afi));
  std::string nlri(1, reader.U8());
  reader.Bytes(1 + 4);  // A status, and when the route was learnt.
  entry.peer_address = reader.Bytes(AddressSize(afi));
  entry.peer_as = entry.asn_size == 4 ? reader.U32() : reader.U16();
  const ByteView attributes = reader.Bytes(reader.U16());
  if (!reader.ok()) return CutShort();
  if (!reader.empty()) return absl::DataLossError("bytes follow its attributes");
  ByteView list = AsBytes(nlri += AsString(address));
  ASSIGN_OR_RETURN(entry.prefix, Prefix::Consume(afi, kSafiUnicast, /*add_path=*/false, list));
  RETURN_IF_ERROR(ReadRibAttributes(attributes, entry, rebuilt_updates_));
  entries_.push_back(entry);
  return absl::OkStatus();
}

absl::Status Reader::ReadPeerIndex(ByteView body) {
  constexpr uint8_t kIpv6Peer = 1, kAs4Peer = 2;
  peers_.reset();  // Those of an earlier dump must not stand in for damaged ones.
  ByteReader reader(body);
  reader.U32();                // The collector's identifier.
  reader.Bytes(reader.U16());  // The view's name.
  std::vector<Peer> peers(reader.U16());
  for (Peer& peer : peers) {
    const uint8_t type = reader.U8();
    reader.U32();  // The peer's identifier.
    peer.address = AsString(reader.Bytes((type & kIpv6Peer) != 0 ? 16 : 4));
    peer.asn = (type & kAs4Peer) != 0 ? reader.U32() : reader.U16();
  }
  if (!reader.ok()) return CutShort();
  peers_ = std::move(peers);
  return absl::OkStatus();
}

absl::Status Reader::ReadRib(uint16_t subtype, ByteView body, Entry entry) {
  if (subtype == kGeoPeerTable) return absl::OkStatus();
  const bool add_path = subtype >= kRibIpv4UnicastAddPath;
  const uint32_t family = subtype - (add_path ? kRibIpv4UnicastAddPath : kRibIpv4Unicast);
  ByteReader reader(body);
  reader.U32();  // The sequence number.
  const bool generic = subtype == kRibGeneric || subtype == kRibGenericAddPath;
  const uint32_t afi = generic ? reader.U16() : kAfiIpv4 + family / 2;
  const uint32_t safi = generic ? reader.U8() : kSafiUnicast + family % 2;
  if (!reader.ok()) return CutShort();
  if (!IsPrefixFamily(afi, safi)) {
    ++remarks_.unsupported;
    return absl::OkStatus();
  }
  if (!peers_) return absl::DataLossError("no PEER_INDEX_TABLE comes before it");

  // A generic record has its path identifier in the NLRI, the others one in each entry.
  ByteView rest = reader.rest();
  ASSIGN_OR_RETURN(entry.prefix, Prefix::Consume(afi, safi, add_path && generic, rest));

  bool has_ids = add_path && !generic;
  if (!add_path && add_path_ != false && !FillsRecord(rest, false) && FillsRecord(rest, true)) {
    has_ids = true;
    remarks_.unstated_ids += !add_path_.has_value();
  }

  absl::Status first_error;  // One bad entry does not cost the others.
  reader = ByteReader(rest);
  for (size_t count = reader.U16(); count > 0; --count) {
    const size_t peer = reader.U16();
    reader.U32();  // When the route was learnt.
    if (has_ids) reader.U32();
    const ByteView attributes = reader.Bytes(reader.U16());
    if (!reader.ok()) break;
    absl::Status status =
        peer < peers_->size()
            ? ReadRibAttributes(attributes, entry, rebuilt_updates_)
            : absl::DataLossError(absl::StrCat("peer ", peer, " is not in the PEER_INDEX_TABLE"));
    if (status.ok()) {
      entry.peer_as = (*peers_)[peer].asn;
      entry.peer_address = AsBytes((*peers_)[peer].address);
      entries_.push_back(entry);
    }
    first_error.Update(std::move(status));
  }
  if (!reader.ok()) return CutShort();
  if (!reader.empty()) return absl::DataLossError("bytes follow its last entry");
  return first_error;
}

absl::Status Reader::ReadMessage(uint16_t subtype, ByteView body, Entry entry) {
  const auto is = [subtype](auto... subtypes) { return ((subtype == subtypes) || ...); };
  const bool as4 = is(kStateChangeAs4, kMessageAs4, kMessageAs4Local, kMessageAs4AddPath,
                      kMessageAs4LocalAddPath);
  if (!as4 && !is(kStateChange, kMessage, kMessageLocal, kMessageAddPath, kMessageLocalAddPath)) {
    ++remarks_.unsupported;
    return absl::OkStatus();
  }

  ByteReader reader(body);
  entry.asn_size = as4 ? 4 : 2;
  entry.peer_as = as4 ? reader.U32() : reader.U16();
  entry.local_as = as4 ? reader.U32() : reader.U16();
  reader.U16();  // The interface index.
  const uint16_t afi = reader.U16();
  entry.peer_address = reader.Bytes(AddressSize(afi));
  const ByteView local_address = reader.Bytes(AddressSize(afi));
  if (is(kStateChange, kStateChangeAs4)) {
    // Only the end of an established session counts: a second connection may fail beside it.
    constexpr uint16_t kEstablished = 6;
    if (reader.U16() == kEstablished) sessions_.erase(AsString(entry.peer_address));
    return absl::OkStatus();
  }
  const ByteView message = reader.rest();
  if (message.size() < kMessageHeaderSize) return CutShort();
  if (!IsPrefixFamily(afi, kSafiUnicast)) {
    return absl::DataLossError(absl::StrCat("its peer has the unknown address family ", afi));
  }
  constexpr size_t kMostSessions = 65'536;
  if (sessions_.size() > kMostSessions) sessions_.clear();
  auto& sides = sessions_[AsString(entry.peer_address)];
  const bool is_local =
      is(kMessageLocal, kMessageAs4Local, kMessageLocalAddPath, kMessageAs4LocalAddPath);
  if (is_local) {
    std::swap(entry.peer_as, entry.local_as);
    entry.peer_address = local_address;
  }
  // Other messages hold no route, unless a wrong length has made them swallow the next records.
  const uint8_t type = message[kMessageHeaderSize - 1];
  if (type != kUpdateMessage && LoadU16(&message[kMessageHeaderSize - 3]) == message.size()) {
    if (type == kOpenMessage) sides[is_local].Open(message);
    return absl::OkStatus();
  }
  return sides[is_local].ReadUpdate(message, sides[!is_local],
                                    subtype >= kMessageAddPath ? true : add_path_, entry, entries_,
                                    remarks_);
}

}  // namespace pathseal::bgpsec::mrt
