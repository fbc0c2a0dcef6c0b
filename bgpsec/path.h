// The BGPsec_PATH attribute (RFC 8205, section 3), and the octets that its signatures cover.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/status/statusor.h"
#include "base/byte_reader.h"
#include "base/bytes.h"
#include "bgpsec/prefix.h"
#include "crypto/scheme/hash.h"

namespace pathseal::bgpsec {

// ECDSA on P-256 with SHA-256 (RFC 8608), the one algorithm suite that is assigned.
inline constexpr uint8_t kSuiteP256 = 1;

inline constexpr size_t kSegmentSize = 6;
inline constexpr size_t kSkiSize = 20;
inline constexpr size_t kSignatureHeaderSize = kSkiSize + 2;
inline constexpr uint8_t kConfedSegmentFlag = 0x80;

// A Secure_Path Segment.
struct Segment {
  uint8_t pcount;
  uint8_t flags;
  uint32_t asn;

  bool in_confederation() const { return (flags & kConfedSegmentFlag) != 0; }
};

// A view of a well-formed attribute value. Index 0 is the newest hop.
class Path {
 public:
  Path() = default;  // No hops: what an origin extends.

  // Makes checks 1 and 3 of section 5.2, on both blocks. Refuses a reserved or repeated suite.
  static absl::StatusOr<Path> Parse(ByteView value);

  size_t size() const { return segments_.size() / kSegmentSize; }
  Segment segment(size_t index) const {
    const uint8_t* at = segments_.data() + kSegmentSize * index;
    return {.pcount = at[0], .flags = at[1], .asn = LoadU32(at + 2)};
  }

  // Whether one of its blocks is in kSuiteP256. The view leaves any other block out.
  bool is_signed() const { return !signatures_.empty(); }

  // Needs is_signed() and at least one hop.
  Path WithoutNewest() const;

  // As on the wire, without the headers of the Secure_Path and the Signature_Block.
  ByteView segments() const { return segments_; }
  ByteView signatures() const { return signatures_; }

 private:
  Path(ByteView segments, ByteView signatures) : segments_(segments), signatures_(signatures) {}

  ByteView segments_;
  ByteView signatures_;
};

// One signature of a path, with all that is needed to verify it.
struct Hop {
  Segment segment;
  ByteView ski;
  ByteView signature;
  ByteView signed_octets;  // Figure 9.

  uint32_t target_as() const { return LoadU32(signed_octets.data()); }
  crypto::Digest ComputeDigest() const {
    return crypto::ComputeDigest(crypto::Hash::kSha256, {signed_octets});
  }
};

// Walks a signed path from its newest hop to its origin. What an older hop signed is a suffix of
// what the newest signed, so the octets are laid out once.
class HopReader {
 public:
  static size_t ScratchSize(const Path& path);

  // `target_as` received the path. The hops point into the path's bytes and into `scratch`.
  HopReader(const Path& path, const Prefix& prefix, uint32_t target_as, std::span<uint8_t> scratch);

  bool done() const { return rest_.size() == 0; }
  Hop Next();

 private:
  Path rest_;
  ByteView octets_;
};

// Writes figure 8 for a hop that adds `newest` to `older`, into HopReader::ScratchSize(older)
// bytes.
ByteView WriteSignedOctets(uint32_t target_as, Segment newest, const Path& older,
                           const Prefix& prefix, std::span<uint8_t> scratch);

uint8_t* StoreSegment(uint8_t* at, Segment segment);

}  // namespace pathseal::bgpsec
