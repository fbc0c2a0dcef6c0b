// One direction of a TCP connection, put back in order and cut into BGP messages.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "bgpsec/capture/packet.h"

namespace pathseal::bgpsec::capture {

// Whether `bytes` start with a marker, and a length and type that a message could have.
bool StartsMessage(ByteView bytes);

// Whether an UPDATE starts anywhere in them.
bool HoldsUpdate(ByteView bytes);

class Stream {
 public:
  class Listener {
   public:
    virtual void OnMessage(ByteView message) = 0;
    virtual void OnLoss(std::string_view what) = 0;  // Routes may be lost.
    virtual void OnNote(std::string_view what) = 0;

   protected:
    ~Listener() = default;
  };

  // `time` is the capture's, in seconds.
  void Add(const Segment& segment, uint32_t time, Listener& listener);

  // The other side has all before this number. So what is missing there will not be sent again.
  void Acknowledge(uint32_t sequence, Listener& listener);

  // Nothing may be added afterwards.
  void End(Listener& listener);

  // Whether the segment belongs to another connection between the same ports.
  bool IsEndedBy(const Segment& segment) const;

  // About the memory that it holds.
  size_t bytes() const { return held_bytes_ + pending_.capacity() + head_.capacity(); }

 private:
  struct Piece {
    std::string bytes;
    size_t size;  // More than that, if its packet was cut.
  };

  // Places are counted in bytes from the first segment that was seen, and do not wrap.
  int64_t PlaceOf(uint32_t sequence) const {
    return next_ + static_cast<int32_t>(sequence - *origin_ - static_cast<uint32_t>(next_));
  }
  void Hold(std::map<int64_t, Piece>& pieces, int64_t place, ByteView bytes, size_t size);
  Piece Release(std::map<int64_t, Piece>& pieces, std::map<int64_t, Piece>::iterator piece);
  void Consume(int64_t place, ByteView bytes, size_t size, Listener& listener);
  void ConsumeHeld(Listener& listener);
  void SkipGap(Listener& listener);
  void SkipGaps(Listener& listener);
  void DropCovered(int64_t place);
  void ConsumeEarlier(Listener& listener);
  void Frame(Listener& listener);

  std::optional<uint32_t> origin_;  // The sequence number of place 0.
  bool has_syn_ = false;
  int64_t first_ = 0, next_ = 0;  // What lies between has been consumed.
  int64_t sent_ = 0;              // So much is known to have been sent.
  int64_t acknowledged_ = 0;
  std::map<int64_t, Piece> ahead_, earlier_;  // Past `next_`, and before `first_`.
  size_t held_bytes_ = 0;
  uint32_t waiting_since_ = 0;

  std::string pending_;       // Consumed, and not yet a whole message.
  bool is_searching_ = true;  // For a message's start.
  // What came before the first message of a capture that starts in the middle. Earlier segments may
  // still come, and complete it.
  std::string head_;
  bool is_at_head_ = true;
};

}  // namespace pathseal::bgpsec::capture
