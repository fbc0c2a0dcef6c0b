#include "bgpsec/capture/stream.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/byte_reader.h"
#include "bgpsec/update.h"

namespace pathseal::bgpsec::capture {
namespace {

// A retransmission comes within a window, and well within a minute.
constexpr size_t kMostHeldBytes = 8 << 20, kPieceOverhead = 128;
constexpr uint32_t kLongestWaitSeconds = 60;

// Where the first message starts, or else where one still could. One more 0xff than a marker has
// belongs to the message before.
size_t FindMessage(ByteView bytes) {
  size_t at = 0;
  while (at + kMessageHeaderSize <= bytes.size() &&
         (bytes[at + kMarkerSize] == 0xff || !StartsMessage(bytes.subspan(at))))
    ++at;
  return at;
}

// Hands on the whole messages at the start of `bytes`, and returns the rest.
ByteView TakeMessages(ByteView bytes, Stream::Listener& listener) {
  while (StartsMessage(bytes) && bytes.size() >= LoadU16(&bytes[kMarkerSize])) {
    const size_t size = LoadU16(&bytes[kMarkerSize]);
    listener.OnMessage(bytes.first(size));
    bytes = bytes.subspan(size);
  }
  return bytes;
}

}  // namespace

bool StartsMessage(ByteView bytes) {
  constexpr uint8_t kRouteRefresh = 5;
  return bytes.size() >= kMessageHeaderSize &&
         std::ranges::all_of(bytes.first(kMarkerSize), [](uint8_t byte) { return byte == 0xff; }) &&
         LoadU16(&bytes[kMarkerSize]) >= kMessageHeaderSize && bytes[18] >= kOpenMessage &&
         bytes[18] <= kRouteRefresh;
}

bool HoldsUpdate(ByteView bytes) {
  while (true) {
    bytes = bytes.subspan(FindMessage(bytes));
    if (!StartsMessage(bytes)) return false;
    if (bytes[kMessageHeaderSize - 1] == kUpdateMessage) return true;
    bytes = bytes.subspan(kMessageHeaderSize);
  }
}

bool Stream::IsEndedBy(const Segment& segment) const {
  if (!origin_) return false;
  // A keepalive may repeat the byte before the stream's next.
  if ((segment.flags & Segment::kSyn) == 0)
    return has_syn_ && segment.size > 0 && PlaceOf(segment.sequence) < -1;
  // The capture may have its own SYN late.
  const int64_t place = PlaceOf(segment.sequence + 1);
  return has_syn_ ? place != 0
                  : place > first_ || place < first_ - static_cast<int64_t>(kMaxMessageSize);
}

void Stream::Add(const Segment& segment, uint32_t time, Listener& listener) {
  const bool is_syn = (segment.flags & Segment::kSyn) != 0;
  // The number of a bare ACK may be that of a keepalive, which is one too low.
  if (!origin_ && !is_syn && segment.size == 0) return;
  if (!origin_) {
    origin_ = segment.sequence + is_syn;
    has_syn_ = is_syn;
    is_searching_ = is_at_head_ = !is_syn;
  }
  if ((segment.flags & Segment::kReset) != 0) return;
  const int64_t place = PlaceOf(segment.sequence + is_syn);
  // A bare ACK may follow a FIN, which takes a number too.
  const bool is_bare = segment.size == 0 && (segment.flags & Segment::kFin) == 0;
  sent_ = std::max<int64_t>(sent_, place + static_cast<int64_t>(segment.size) - is_bare);
  if (segment.size > 0 && place < first_ && !has_syn_) {
    Hold(earlier_, place, segment.payload, segment.size);
    DropCovered(place);
    ConsumeEarlier(listener);
  }
  if (segment.size > 0 && place > next_) {
    if (ahead_.empty()) waiting_since_ = time;
    Hold(ahead_, place, segment.payload, segment.size);
  } else if (segment.size > 0) {
    Consume(place, segment.payload, segment.size, listener);
    ConsumeHeld(listener);
  }
  while (!ahead_.empty() && ahead_.begin()->first <= acknowledged_) SkipGap(listener);
  if (held_bytes_ > kMostHeldBytes ||
      (!ahead_.empty() && time > uint64_t{waiting_since_} + kLongestWaitSeconds))
    SkipGaps(listener);
}

void Stream::Acknowledge(uint32_t sequence, Listener& listener) {
  if (!origin_) return;
  acknowledged_ = std::max(acknowledged_, PlaceOf(sequence));
  sent_ = std::max(sent_, acknowledged_ - 1);  // A FIN takes a number too.
  while (!ahead_.empty() && ahead_.begin()->first <= acknowledged_) SkipGap(listener);
}

void Stream::Hold(std::map<int64_t, Piece>& pieces, int64_t place, ByteView bytes, size_t size) {
  const auto [piece, is_new] = pieces.try_emplace(place);
  if (!is_new && piece->second.bytes.size() >= bytes.size()) return;
  held_bytes_ += (is_new ? kPieceOverhead : 0) + bytes.size() - piece->second.bytes.size();
  piece->second = {std::string(AsString(bytes)), size};
}

Stream::Piece Stream::Release(std::map<int64_t, Piece>& pieces,
                              std::map<int64_t, Piece>::iterator piece) {
  held_bytes_ -= kPieceOverhead + piece->second.bytes.size();
  return std::move(pieces.extract(piece).mapped());
}

// Needs place <= next_. Bytes that come again are taken as they first came.
void Stream::Consume(int64_t place, ByteView bytes, size_t size, Listener& listener) {
  const size_t known = next_ - place;
  if (size <= known) return;
  next_ = place + static_cast<int64_t>(size);
  pending_ += AsString(bytes.subspan(std::min(known, bytes.size())));
  Frame(listener);
  if (bytes.size() == size) return;
  listener.OnLoss(absl::StrCat("a packet is cut after ", bytes.size(), " of its ", size,
                               " bytes of BGP; capture with -s 0"));
  pending_.clear();
  is_searching_ = true;
  is_at_head_ = false;
}

void Stream::ConsumeHeld(Listener& listener) {
  while (!ahead_.empty() && ahead_.begin()->first <= next_) {
    const int64_t place = ahead_.begin()->first;
    const Piece piece = Release(ahead_, ahead_.begin());
    Consume(place, AsBytes(piece.bytes), piece.size, listener);
  }
}

void Stream::SkipGap(Listener& listener) {
  const int64_t place = ahead_.empty() ? sent_ : ahead_.begin()->first;
  listener.OnLoss(
      absl::StrCat("there is a gap of ", place - next_, " bytes that the capture lacks"));
  next_ = place;
  pending_.clear();
  is_searching_ = true;
  is_at_head_ = false;
  ConsumeHeld(listener);
}

void Stream::SkipGaps(Listener& listener) {
  while (!ahead_.empty()) SkipGap(listener);
  if (earlier_.empty()) return;
  // They are read as a stream of their own, whose end is the gap before our start.
  Stream earlier;
  earlier.first_ = earlier.next_ = earlier_.begin()->first;
  while (!earlier_.empty()) {
    const int64_t place = earlier_.begin()->first;
    const Piece piece = Release(earlier_, earlier_.begin());
    earlier.Hold(earlier.ahead_, place, AsBytes(piece.bytes), piece.size);
  }
  earlier.sent_ = first_;
  earlier.ConsumeHeld(listener);
  earlier.End(listener);
}

// Of the earlier pieces around that new one, those that another holds whole. So the last piece
// always reaches furthest.
void Stream::DropCovered(int64_t place) {
  const auto end_of = [](auto piece) { return piece->first + std::ssize(piece->second.bytes); };
  auto piece = earlier_.find(place);
  if (piece != earlier_.begin() && end_of(std::prev(piece)) >= end_of(piece)) --piece;
  while (std::next(piece) != earlier_.end() && end_of(std::next(piece)) <= end_of(piece))
    Release(earlier_, std::next(piece));
}

// The first segment of a capture need not be the first of those that it has.
void Stream::ConsumeEarlier(Listener& listener) {
  while (!earlier_.empty()) {
    const auto last = std::prev(earlier_.end());
    const int64_t place = last->first;
    if (place < first_ && place + std::ssize(last->second.bytes) < first_) return;
    const Piece piece = Release(earlier_, last);
    if (place >= first_) continue;
    head_.insert(0, piece.bytes, 0, std::exchange(first_, place) - place);
    if (is_at_head_) {
      pending_.insert(0, std::exchange(head_, {}));
      Frame(listener);
    } else if (const size_t start = FindMessage(AsBytes(head_));
               StartsMessage(AsBytes(head_).subspan(start))) {
      if (!TakeMessages(AsBytes(head_).subspan(start), listener).empty())
        listener.OnLoss("a message at the capture's start is not whole");
      head_.resize(start);
    }
    head_.resize(std::min(head_.size(), kMaxMessageSize));
  }
}

void Stream::Frame(Listener& listener) {
  ByteView rest = AsBytes(pending_);
  while (rest.size() >= kMessageHeaderSize) {
    if (!is_searching_ && !StartsMessage(rest)) {
      listener.OnLoss("the stream has bytes that are no BGP message");
      is_searching_ = true;
    }
    if (is_searching_) {
      const size_t start = FindMessage(rest);
      if (is_at_head_) head_ += AsString(rest.first(start));
      rest = rest.subspan(start);
      if (head_.size() > kMaxMessageSize) {
        listener.OnLoss("the stream has no BGP message; is it encrypted?");
        head_.clear();
        is_at_head_ = false;
      }
      if (!StartsMessage(rest)) break;
      is_searching_ = is_at_head_ = false;
    }
    rest = TakeMessages(rest, listener);
    if (StartsMessage(rest)) break;
  }
  pending_.erase(0, pending_.size() - rest.size());
}

void Stream::End(Listener& listener) {
  SkipGaps(listener);
  if (sent_ > next_) SkipGap(listener);
  if (!is_searching_ && !pending_.empty()) listener.OnLoss("the capture ends inside a message");
  if (const size_t size = head_.size() + (is_at_head_ ? pending_.size() : 0); size > 0)
    listener.OnNote(absl::StrCat("the capture starts inside a message, whose last ", size,
                                 " bytes are passed over"));
}

}  // namespace pathseal::bgpsec::capture
