// BGP messages as people paste them.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace pathseal::io {

// Finds the UPDATEs in lines of hex. It takes any grouping and wrapping, C arrays, and the dumps of
// Wireshark, tcpdump, xxd and hexdump, with a packet's headers too. It passes over comments, prose
// and other BGP messages. Each message's own header says where it ends.
class HexUpdateParser {
 public:
  struct Found {
    uint64_t line;  // Where it starts.
    absl::StatusOr<std::string> update;
  };

  void AddLine(uint64_t number, std::string_view line);
  void AddBytes(uint64_t number, std::string_view bytes);  // Input that is not hex to begin with.
  void EndBlock();                                         // Reports a message left unfinished.

  std::optional<Found> Take();

 private:
  void Fail(uint64_t line, const std::string& message);

  std::deque<Found> found_;
  std::string pending_;
  uint64_t pending_line_ = 0;
  std::optional<uint64_t> next_offset_;  // Set inside a dump that has offsets.
  bool in_headers_ = false;              // Before the first marker of such a dump.
  bool after_fault_ = false;             // Until the next marker, so that a fault is reported once.
};

}  // namespace pathseal::io
