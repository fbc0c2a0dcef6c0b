// One side of a BGP session, as its recorded messages show it.
//
// An UPDATE does not say whether its prefixes have path identifiers (RFC 7911). MRT has subtypes
// for that, but BIRD and FRR long wrote them under the others, and a capture may lack the OPENs.
// Read without them, a small identifier gives several default routes; so most lists show which
// reading is right, and the others follow those.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "base/bytes.h"
#include "bgpsec/mrt/entry.h"

namespace pathseal::bgpsec::mrt {

class Speaker {
 public:
  // Takes a whole OPEN, and forgets the earlier session. It passes over what it cannot read.
  void Open(ByteView message);

  // From its OPEN; 0 until then.
  uint32_t asn() const { return asn_; }

  // Of the AS numbers that it sends to `receiver`, or Entry::kUnknownSize.
  size_t AsnSize(const Speaker& receiver) const;

  // Appends a copy of `entry` for each prefix that its UPDATE announces, or on an error none.
  // `add_path` settles whether they have identifiers.
  absl::Status ReadUpdate(ByteView message, const Speaker& receiver, std::optional<bool> add_path,
                          Entry entry, std::vector<Entry>& entries, Remarks& remarks);

 private:
  struct Family {
    bool sends_ids = false, receives_ids = false;  // As its OPEN offers.
    std::optional<bool> had_ids;                   // In the last list that left no doubt.
  };

  void ReadCapability(uint8_t code, ByteView value);
  bool HasIds(const MpReach& list, const Speaker& receiver, Remarks& remarks);

  bool has_opened_ = false, has_long_asns_ = false;
  uint32_t asn_ = 0;
  std::array<Family, 4> families_;
};

}  // namespace pathseal::bgpsec::mrt
