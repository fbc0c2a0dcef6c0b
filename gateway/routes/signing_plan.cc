#include "gateway/routes/signing_plan.h"

#include <algorithm>
#include <random>
#include <string>

#include "absl/hash/hash.h"
#include "base/byte_reader.h"
#include "bgpsec/path.h"
#include "crypto/scheme/hash.h"

namespace pathseal::gateway {
namespace {

constexpr auto kSequence = bgpsec::AsPathSegment::Type::kSequence;

bool IsListed(const Signing& signing, const bgpsec::Prefix& prefix) {
  return std::ranges::any_of(signing.originate,
                             [&](const PrefixRange& range) { return range.Contains(prefix); });
}

std::shared_ptr<const Route> SourceOf(const Hub& hub, const bgpsec::Prefix& prefix,
                                      const Recipe& recipe) {
  const auto session = hub.received_by_mark.find(recipe.source);
  if (recipe.originates || session == hub.received_by_mark.end()) return nullptr;
  return session->second->FindSigned(prefix);
}

uint32_t VersionOf(const Hub& hub, const Recipe& recipe, const Route* received) {
  if (!recipe.originates && received == nullptr) return 0;
  return absl::HashOf(hub.key_changes, received != nullptr ? AsString(received->path()) : "") | 1;
}

}  // namespace

Fingerprint FingerprintOf(ByteView next_hop, ByteView attributes, const bgpsec::AsPath& as_path) {
  static const auto kSalt = [] {
    std::random_device random;
    return std::array{random(), random(), random(), random()};
  }();
  std::string text;
  for (const uint32_t word : kSalt) AppendU32(text, word);
  AppendU8(text, next_hop.size());
  AppendU16(text, attributes.size());
  for (const bgpsec::AsPathSegment& segment : as_path) {
    // No AS is 0, so that can frame the other kinds.
    if (segment.type != kSequence) {
      AppendU32(text, 0);
      AppendU32(text, static_cast<uint32_t>(segment.type) << 8 | segment.asns.size());
    }
    for (const uint32_t asn : segment.asns) AppendU32(text, asn);
  }
  const crypto::Digest digest =
      crypto::ComputeDigest(crypto::Hash::kSha256, {AsBytes(text), next_hop, attributes});
  return {LoadU32(&digest.bytes[0]), LoadU32(&digest.bytes[4])};
}

std::variant<Recipe, Cause> FindRecipe(const Signing& signing, const bgpsec::Prefix& prefix,
                                       const bgpsec::AsPath& as_path, const Marks& marks) {
  size_t own = 0;  // At the start.
  bool has_others = false;
  for (const bgpsec::AsPathSegment& segment : as_path) {
    for (const uint32_t asn : segment.asns) {
      has_others |= asn != signing.local_as || segment.type != kSequence;
      own += !has_others;
    }
  }
  if (!has_others && !IsListed(signing, prefix)) return Cause::kNotListed;
  if (has_others && !marks.session) return Cause::kNoMark;
  if (own == 0 || own > UINT8_MAX) return Cause::kPathDiffers;
  return Recipe{has_others ? *marks.session : 0, static_cast<uint8_t>(own), !has_others};
}

Prospect Examine(const Hub& hub, const bgpsec::Prefix& prefix, const Recipe& recipe,
                 ByteView next_hop, ByteView attributes, const Fingerprint& fingerprint) {
  Prospect prospect{.received = SourceOf(hub, prefix, recipe)};
  prospect.version = VersionOf(hub, recipe, prospect.received.get());
  if (recipe.originates) {  // The list may have changed since the recipe was made.
    if (!IsListed(hub.signing, prefix)) prospect.obstacle = Cause::kNotListed;
    return prospect;
  }
  if (prospect.received == nullptr) return {.obstacle = Cause::kNoSignatures};
  bgpsec::AsPath extended = ReconstructAsPath(*bgpsec::Path::Parse(prospect.received->path()));
  extended.insert(extended.begin(), {kSequence, std::vector(recipe.pcount, hub.signing.local_as)});
  if (FingerprintOf(next_hop, attributes, extended) != fingerprint)
    prospect.obstacle = Cause::kPathDiffers;
  return prospect;
}

uint32_t VersionOf(const Hub& hub, const bgpsec::Prefix& prefix, const Recipe& recipe) {
  return VersionOf(hub, recipe, SourceOf(hub, prefix, recipe).get());
}

}  // namespace pathseal::gateway
