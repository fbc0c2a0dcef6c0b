// Reads the routes of an MRT dump (RFC 6396 and 8050), one at a time and in constant memory.
#pragma once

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

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "bgpsec/as_path.h"
#include "bgpsec/prefix.h"
#include "bgpsec/route.h"
#include "bgpsec/update.h"

namespace pathseal::bgpsec::mrt {

// One prefix that one peer announced. Its views last until the reader's next call.
struct Entry {
  uint64_t offset = 0;  // Of its record, after decompression.
  uint32_t time = 0;    // Of its record, in seconds since 1970.

  // The sender and the receiver. The _LOCAL subtypes hold what the collector sent, so there the
  // two have changed places already. RIB dumps name no receiver: local_as is 0.
  uint32_t peer_as = 0;
  uint32_t local_as = 0;
  ByteView peer_address;

  Prefix prefix;
  ByteView next_hop;  // May be empty.
  Attributes attributes;
  size_t asn_size = 4;  // In attributes.as_path.

  // What to validate. A signed route is a whole UPDATE, rebuilt where the dump holds none; an
  // unsigned one is just its prefix. It has no session.
  Route route;

  // From the BGPsec_PATH if there is one, else from AS_PATH and AS4_PATH.
  absl::StatusOr<AsPath> GetAsPath() const;
};

// Whether data that starts with these bytes, 12 or more, is MRT and not text.
bool LooksLikeMrt(ByteView start);

class Reader {
 public:
  // Fills the start of a buffer with the dump's next bytes, decompressed. Returns 0 at the end.
  using Read = std::function<absl::StatusOr<size_t>(std::span<uint8_t>)>;

  explicit Reader(Read read) : read_(std::move(read)) {}

  // The next route; null at the end. An error names a damaged record and its offset, and reading
  // may go on: with the next record if that can be found, else with the end.
  absl::StatusOr<const Entry*> Next();

  // Records that may hold routes, but of a type or address family that this reader passes over.
  uint64_t unsupported_records() const { return unsupported_records_; }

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
  absl::Status ReadPeerIndex(ByteView body);
  absl::Status ReadRib(uint16_t subtype, ByteView body, Entry entry);
  absl::Status ReadMessage(uint16_t subtype, ByteView body, Entry entry);

  Read read_;
  std::vector<uint8_t> buffer_;
  size_t begin_ = 0, end_ = 0;  // Of the unread bytes in buffer_.
  uint64_t offset_ = 0;         // Of begin_ in the dump.
  bool drained_ = false;
  absl::Status read_error_;  // Reported once the bytes before it are used up.
  bool ended_ = false;
  uint64_t unsupported_records_ = 0;
  std::optional<std::vector<Peer>> peers_;
  std::vector<Entry> entries_;  // Of the current record.
  size_t next_ = 0;
  std::deque<std::string> rebuilt_updates_;
};

}  // namespace pathseal::bgpsec::mrt
