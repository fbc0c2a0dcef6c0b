#include "gateway/bgp/update_writer.h"

#include <algorithm>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "base/byte_reader.h"
#include "gateway/bgp/message.h"

namespace pathseal::gateway {
namespace {

using bgpsec::Attribute;
using bgpsec::kOptionalFlag;
using bgpsec::kTransitiveFlag;

// In the order of their types. One that is too long for its length makes the whole too long.
void AppendAttributes(const Outline& outline, bool is_classic, std::string& out) {
  absl::InlinedVector<Attribute, 12> all;
  for (ByteReader reader(outline.attributes); !reader.empty();) {
    all.push_back(bgpsec::ReadAttribute(reader));
  }
  all.push_back(outline.is_signed ? Attribute{kOptionalFlag, bgpsec::kBgpsecPath, outline.path}
                                  : Attribute{kTransitiveFlag, bgpsec::kAsPath, outline.path});
  if (is_classic) all.push_back({kTransitiveFlag, bgpsec::kNextHop, outline.next_hop});
  std::string communities;
  if (!outline.marks.empty()) {
    auto* large = std::ranges::find(all, bgpsec::kLargeCommunities, &Attribute::type);
    if (large == all.end())
      large =
          &all.emplace_back(Attribute{kOptionalFlag | kTransitiveFlag, bgpsec::kLargeCommunities});
    communities = absl::StrCat(AsString(large->value), AsString(outline.marks));
    large->value = AsBytes(communities);
  }
  std::ranges::sort(all, {}, &Attribute::type);
  for (const Attribute& attribute : all) AppendAttribute(out, attribute);
}

}  // namespace

bool UpdateWriter::Announce(const bgpsec::Prefix& prefix, const Outline& outline,
                            const std::shared_ptr<const void>& identity) {
  if (identity == nullptr || identity != identity_) Begin(prefix.afi(), &outline, identity);
  return Add(prefix);
}

void UpdateWriter::Withdraw(const bgpsec::Prefix& prefix) {
  if (announces_ || afi_ != prefix.afi()) Begin(prefix.afi(), nullptr, nullptr);
  Add(prefix);
}

void UpdateWriter::EndOfRib(uint16_t afi) {
  Begin(afi, nullptr, nullptr);
  Write();
}

// Without an outline, it withdraws.
void UpdateWriter::Begin(uint16_t afi, const Outline* outline,
                         std::shared_ptr<const void> identity) {
  Flush();
  afi_ = afi;
  identity_ = std::move(identity);
  announces_ = outline != nullptr;
  is_classic_ = afi == bgpsec::kAfiIpv4 && !(announces_ && outline->is_signed);
  attributes_.clear();
  reach_head_.clear();
  if (announces_) AppendAttributes(*outline, is_classic_, attributes_);
  if (is_classic_) return;
  AppendU16(reach_head_, afi);
  AppendU8(reach_head_, bgpsec::kSafiUnicast);
  if (!announces_) return;
  AppendU8(reach_head_, outline->next_hop.size());
  AppendBytes(reach_head_, outline->next_hop);
  AppendU8(reach_head_, 0);
}

bool UpdateWriter::Add(const bgpsec::Prefix& prefix) {
  const auto fits = [&] {
    const size_t list = reach_head_.size() + prefixes_.size() + prefix.nlri().size();
    const size_t list_header = is_classic_ ? 0 : list > UINT8_MAX ? 4 : 3;
    return bgpsec::kEmptyUpdateSize + attributes_.size() + list_header + list <= longest_;
  };
  if (!fits()) Flush();
  if (!fits()) return false;
  AppendBytes(prefixes_, prefix.nlri());
  return true;
}

void UpdateWriter::Flush() {
  if (!prefixes_.empty()) Write();
}

void UpdateWriter::Write() {
  std::string reach, body;
  if (!is_classic_) {  // It comes first (RFC 7606, section 5.1).
    bgpsec::AppendAttribute(
        reach, {kOptionalFlag, announces_ ? bgpsec::kMpReachNlri : bgpsec::kMpUnreachNlri,
                AsBytes(reach_head_ + prefixes_)});
    prefixes_.clear();
  }
  AppendU16(body, announces_ ? 0 : prefixes_.size());
  if (!announces_) body += prefixes_;
  AppendU16(body, reach.size() + attributes_.size());
  absl::StrAppend(&body, reach, attributes_, announces_ ? std::string_view(prefixes_) : "");
  AppendMessage(out_, MessageType::kUpdate, body);
  prefixes_.clear();
}

}  // namespace pathseal::gateway
