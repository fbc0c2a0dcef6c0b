#include "bgpsec/mrt/entry.h"

#include "base/status.h"
#include "bgpsec/path.h"

namespace pathseal::bgpsec::mrt {

absl::StatusOr<AsPath> Entry::GetAsPath() const {
  if (attributes.bgpsec_path) {
    ASSIGN_OR_RETURN(const Path path, Path::Parse(*attributes.bgpsec_path));
    return ReconstructAsPath(path);
  }
  const ByteView value = attributes.as_path.value_or(ByteView());
  const auto fits = [&](size_t size) { return InspectAsPath(value, size) != AsPathForm::kBroken; };
  // Only a session with short numbers should have an AS4_PATH.
  const bool expects_short = asn_size == 2 || (asn_size == kUnknownSize && attributes.as4_path);
  const bool is_short = fits(2) && (expects_short || !fits(4));
  absl::StatusOr<AsPath> as_path = ParseAsPath(value, is_short ? 2 : 4);
  if (as_path.ok() && is_short && attributes.as4_path) {
    // A malformed AS4_PATH is discarded (RFC 6793, section 6).
    const absl::StatusOr<AsPath> as4_path = ParseAsPath(*attributes.as4_path);
    if (as4_path.ok()) return MergeAs4Path(*as_path, *as4_path);
  }
  return as_path;
}

}  // namespace pathseal::bgpsec::mrt
