// The ordinary AS_PATH, and the one that a BGPsec_PATH stands for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "bgpsec/path.h"

namespace pathseal::bgpsec {

struct AsPathSegment {
  enum class Type : uint8_t { kSet = 1, kSequence = 2, kConfedSequence = 3, kConfedSet = 4 };

  Type type;
  std::vector<uint32_t> asns;  // Newest first; 1 to 255 of them.

  bool operator==(const AsPathSegment&) const = default;
};

// Newest first.
using AsPath = std::vector<AsPathSegment>;

// RFC 8205, section 4.4.
AsPath ReconstructAsPath(const Path& path);

enum class AsPathForm { kGood, kHasAsZero, kBroken };

// Whether an attribute's value is whole segments of known types (RFC 7606, section 7.2).
AsPathForm InspectAsPath(ByteView value, size_t asn_size);

// Reads an attribute's value, whose AS numbers have `asn_size` octets: 2 or 4.
absl::StatusOr<AsPath> ParseAsPath(ByteView value, size_t asn_size = 4);

// The attribute's value, with AS numbers of four octets.
std::string EncodeAsPath(const AsPath& as_path);

// Puts back the 4-octet AS numbers that a 2-octet session carries apart (RFC 6793, section 4.2.3).
AsPath MergeAs4Path(const AsPath& as_path, const AsPath& as4_path);

// As routers print it: "(64512 64513) 64496 64496 {64497,64498}".
std::string AsPathToText(const AsPath& as_path);

}  // namespace pathseal::bgpsec
