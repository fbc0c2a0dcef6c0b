#include "bgpsec/path.h"

#include "absl/log/check.h"
#include "absl/strings/str_format.h"
#include "base/status.h"

namespace pathseal::bgpsec {
namespace {

// Of the first Signature Segment, which must be whole.
size_t FirstSignatureSize(ByteView signatures) {
  return kSignatureHeaderSize + LoadU16(signatures.data() + kSkiSize);
}

absl::Status CheckSignatureCount(ByteView signatures, size_t hops) {
  size_t count = 0;
  for (ByteReader reader(signatures); !reader.empty(); ++count) {
    reader.Bytes(kSkiSize);
    reader.Bytes(reader.U16());
    if (!reader.ok()) return absl::InvalidArgumentError("a signature runs past its block");
  }
  if (count != hops) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "a Signature_Block has %d signatures for %d Secure_Path segments", count, hops));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Path> Path::Parse(ByteView value) {
  if (value.size() > UINT16_MAX) {
    return absl::InvalidArgumentError("the BGPsec_PATH is longer than any BGP attribute");
  }
  ByteReader reader(value);
  const size_t length = reader.U16();
  if (length < 2 + kSegmentSize || (length - 2) % kSegmentSize != 0 || length > value.size()) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "the Secure_Path length of %d does not fit whole segments in a BGPsec_PATH of %d bytes",
        length, value.size()));
  }
  Path path(reader.Bytes(length - 2), {});
  if (reader.empty()) return absl::InvalidArgumentError("the BGPsec_PATH has no Signature_Block");

  uint8_t previous_suite = 0;
  for (int block = 0; !reader.empty(); ++block) {
    if (block == 2) return absl::InvalidArgumentError("bytes follow the second Signature_Block");
    const size_t block_length = reader.U16();
    const uint8_t suite = reader.U8();
    const ByteView signatures = reader.Bytes(block_length - 3);  // Wraps around if too short.
    if (!reader.ok()) {
      return absl::InvalidArgumentError("a Signature_Block's length does not fit the BGPsec_PATH");
    }
    if (suite == 0 || suite == 255) {
      return absl::InvalidArgumentError(absl::StrFormat("algorithm suite %d is reserved", suite));
    }
    if (suite == previous_suite) {
      return absl::InvalidArgumentError(
          absl::StrFormat("both Signature_Blocks are in algorithm suite %d", suite));
    }
    RETURN_IF_ERROR(CheckSignatureCount(signatures, path.size()));
    if (suite == kSuiteP256) path.signatures_ = signatures;
    previous_suite = suite;
  }
  return path;
}

Path Path::WithoutNewest() const {
  return {segments_.subspan(kSegmentSize), signatures_.subspan(FirstSignatureSize(signatures_))};
}

uint8_t* StoreSegment(uint8_t* at, Segment segment) {
  return StoreU32(StoreU8(StoreU8(at, segment.pcount), segment.flags), segment.asn);
}

ByteView WriteSignedOctets(uint32_t target_as, Segment newest, const Path& older,
                           const Prefix& prefix, std::span<uint8_t> scratch) {
  CHECK_GE(scratch.size(), HopReader::ScratchSize(older));
  uint8_t* at = StoreU32(scratch.data(), target_as);
  Segment segment = newest;
  for (Path rest = older; rest.size() > 0; rest = rest.WithoutNewest()) {
    at = StoreBytes(at, rest.signatures().first(FirstSignatureSize(rest.signatures())));
    at = StoreSegment(at, segment);
    segment = rest.segment(0);
  }
  at = StoreSegment(at, segment);
  at = StoreU8(at, kSuiteP256);
  at = StoreU16(at, prefix.afi());
  at = StoreU8(at, prefix.safi());
  return {scratch.data(), StoreBytes(at, prefix.nlri())};
}

size_t HopReader::ScratchSize(const Path& path) {
  constexpr size_t kTargetSuiteAndFamily = 4 + 1 + 3;
  return kTargetSuiteAndFamily + Prefix::kMaxNlriSize + kSegmentSize + path.segments().size() +
         path.signatures().size();
}

HopReader::HopReader(const Path& path, const Prefix& prefix, uint32_t target_as,
                     std::span<uint8_t> scratch)
    : rest_(path) {
  CHECK(path.is_signed());
  octets_ = WriteSignedOctets(target_as, path.segment(0), path.WithoutNewest(), prefix, scratch);
}

Hop HopReader::Next() {
  const ByteView signature = rest_.signatures().first(FirstSignatureSize(rest_.signatures()));
  const Hop hop{.segment = rest_.segment(0),
                .ski = signature.first(kSkiSize),
                .signature = signature.subspan(kSignatureHeaderSize),
                .signed_octets = octets_};
  rest_ = rest_.WithoutNewest();
  // The next hop's target is this hop's AS, which ends the segment after the next signature.
  if (!done()) octets_ = octets_.subspan(FirstSignatureSize(rest_.signatures()) + kSegmentSize);
  return hop;
}

}  // namespace pathseal::bgpsec
