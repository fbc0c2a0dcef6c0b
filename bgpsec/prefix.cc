#include "bgpsec/prefix.h"

#include <arpa/inet.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/byte_reader.h"
#include "base/escape.h"

namespace pathseal::bgpsec {

absl::StatusOr<Prefix> Prefix::Consume(uint32_t afi, uint32_t safi, bool add_path, ByteView& list) {
  if (!IsPrefixFamily(afi, safi)) {
    return absl::InvalidArgumentError(
        absl::StrFormat("AFI %d with SAFI %d is not IPv4 or IPv6 unicast or multicast", afi, safi));
  }
  ByteReader reader(list);
  if (add_path) reader.U32();
  const size_t length = reader.U8();
  if (length > 8 * AddressSize(afi)) {
    return absl::InvalidArgumentError(
        absl::StrFormat("an IPv%d prefix cannot have %d bits", afi == kAfiIpv4 ? 4 : 6, length));
  }
  const ByteView octets = reader.Bytes((length + 7) / 8);
  if (!reader.ok()) return absl::InvalidArgumentError("the NLRI ends inside a prefix");
  list = reader.rest();

  Prefix prefix;
  prefix.afi_ = afi;
  prefix.safi_ = safi;
  StoreBytes(StoreU8(prefix.nlri_.data(), length), octets);
  if (length % 8 != 0) prefix.nlri_[octets.size()] &= 0xff00 >> length % 8;
  return prefix;
}

absl::StatusOr<Prefix> Prefix::FromNlri(uint32_t afi, uint32_t safi, ByteView nlri) {
  absl::StatusOr<Prefix> prefix = Consume(afi, safi, /*add_path=*/false, nlri);
  if (prefix.ok() && !nlri.empty()) {
    return absl::InvalidArgumentError("the NLRI holds more than one prefix");
  }
  return prefix;
}

absl::StatusOr<Prefix> Prefix::FromText(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  const size_t slash = text.find('/');
  const std::string address(text.substr(0, slash));
  const uint16_t afi = absl::StrContains(address, ':') ? kAfiIpv6 : kAfiIpv4;

  std::array<uint8_t, kMaxNlriSize> written{};
  size_t length = 0;
  if (slash == std::string_view::npos || !absl::SimpleAtoi(text.substr(slash + 1), &length) ||
      length > 8 * AddressSize(afi) || absl::StrContains(address, '\0') ||
      inet_pton(afi == kAfiIpv6 ? AF_INET6 : AF_INET, address.c_str(), &written[1]) != 1) {
    return absl::InvalidArgumentError(
        absl::StrCat(Quote(text), " is not a prefix such as 192.0.2.0/24 or 2001:db8::/32"));
  }
  written[0] = length;
  ByteView list = written;
  absl::StatusOr<Prefix> prefix = Consume(afi, kSafiUnicast, /*add_path=*/false, list);
  if (prefix.ok() && prefix->nlri_ != written) {
    return absl::InvalidArgumentError(absl::StrCat(
        Quote(text), " has bits set past its length; the prefix is ", prefix->ToText()));
  }
  return prefix;
}

bool Prefix::Covers(const Prefix& other) const {
  if (other.length() < length()) return false;
  std::array cut = other.nlri_;
  cut[0] = length();
  ByteView list = cut;
  return Consume(other.afi_, other.safi_, /*add_path=*/false, list).value_or(other) == *this;
}

std::string Prefix::ToText() const {
  return absl::StrCat(AddressToText(ByteView(nlri_).subspan(1, AddressSize(afi_))), "/", nlri_[0]);
}

std::string AddressToText(ByteView address) {
  if (address.size() == 4) {  // Several times as fast as inet_ntop, for dumps of many rows.
    return absl::StrCat(address[0], ".", address[1], ".", address[2], ".", address[3]);
  }
  std::array<char, INET6_ADDRSTRLEN> text{};
  if (address.size() == 16) inet_ntop(AF_INET6, address.data(), text.data(), text.size());
  return text.data();
}

}  // namespace pathseal::bgpsec
