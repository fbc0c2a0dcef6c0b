// BGP messages as people paste them.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace pathseal::io {

// Finds the UPDATEs in lines of hex. It takes any grouping and wrapping, C arrays, and the dumps of
// Wireshark, tcpdump, xxd and hexdump, where it hands whole packets on. It passes over comments,
// prose and other BGP messages. Each message's own header says where it ends.
class HexUpdateParser {
 public:
  struct Found {
    uint64_t line;  // Where it starts.
    absl::StatusOr<std::string> bytes;
    bool is_packet = false;  // Otherwise they are an UPDATE.
  };

  void AddLine(uint64_t number, std::string_view line);
  void AddBytes(uint64_t number, std::string_view bytes);  // Input that is not hex to begin with.
  void End();                                              // Reports what is left unfinished.

  std::optional<Found> Take();

 private:
  // What the present dump holds.
  enum class Block { kMessages, kMaybeAPacket, kNothingMore };

  void AddToDump(uint64_t number, std::string_view bytes);
  void SettleBlock();
  void EndBlock();
  void Fail(uint64_t line, const std::string& message);

  std::deque<Found> found_;
  Block block_ = Block::kMessages;
  std::string packet_;
  std::vector<std::pair<uint64_t, size_t>> packet_lines_;  // Their numbers and sizes.
  bool has_packets_ = false, next_is_a_copy_ = false;
  bool in_details_ = false;    // Of `tshark -V`, which come before a packet's dump.
  uint64_t strange_dump_ = 0;  // The first without BGP. Among packets, it is some other protocol's.
  std::string pending_;
  uint64_t pending_line_ = 0;
  std::optional<uint64_t> next_offset_;  // Set inside a dump that has offsets.
  bool in_headers_ = false;              // Before the first marker of such a dump.
  bool after_fault_ = false;             // Until the next marker, so that a fault is reported once.
};

}  // namespace pathseal::io
