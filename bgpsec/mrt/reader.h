// Reads the routes of an MRT dump (RFC 6396 and 8050), one at a time and in constant memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "bgpsec/mrt/entry.h"
#include "bgpsec/mrt/speaker.h"

namespace pathseal::bgpsec::mrt {

// Whether data that starts with these bytes, 12 or more, is MRT and not text.
bool LooksLikeMrt(ByteView start);

class Reader {
 public:
  // Fills the start of a buffer with the dump's next bytes, decompressed. Returns 0 at the end.
  using Read = std::function<absl::StatusOr<size_t>(std::span<uint8_t>)>;

  // `add_path` settles whether records have path identifiers where their subtype says none.
  explicit Reader(Read read, std::optional<bool> add_path = std::nullopt)
      : read_(std::move(read)), add_path_(add_path) {}

  // The next route; null at the end. An error names a damaged record and its offset, and reading
  // may go on: with the next record if that can be found, else with the end.
  absl::StatusOr<const Entry*> Next();

  const Remarks& remarks() const { return remarks_; }

 private:
  struct Peer {
    uint32_t asn;
    std::string address;
  };

  ByteView Peek(size_t count);
  void Skip(size_t count);
  bool EndsAtARecord(size_t size);
  absl::Status SkipDamage(std::string_view cause);
  absl::Status ReadRecord();
  absl::Status ReadBody(uint16_t type, uint16_t subtype, ByteView body, const Entry& entry);
  absl::Status ReadFirstFormat(uint16_t subtype, ByteView body, Entry entry);
  absl::Status ReadPeerIndex(ByteView body);
  absl::Status ReadRib(uint16_t subtype, ByteView body, Entry entry);
  absl::Status ReadMessage(uint16_t subtype, ByteView body, Entry entry);

  Read read_;
  std::optional<bool> add_path_;
  std::vector<uint8_t> buffer_;
  size_t begin_ = 0, end_ = 0;  // Of the unread bytes in buffer_.
  uint64_t offset_ = 0;         // Of begin_ in the dump.
  bool drained_ = false;
  absl::Status read_error_;  // Reported once the bytes before it are used up.
  bool ended_ = false;
  Remarks remarks_;
  // By the address of the collector's peer: that peer, and the collector.
  absl::flat_hash_map<std::string, std::array<Speaker, 2>> sessions_;
  std::optional<std::vector<Peer>> peers_;
  std::vector<Entry> entries_;  // Of the current record.
  size_t next_ = 0;
  std::deque<std::string> rebuilt_updates_;
};

}  // namespace pathseal::bgpsec::mrt
