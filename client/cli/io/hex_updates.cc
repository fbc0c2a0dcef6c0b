#include "client/cli/io/hex_updates.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "base/byte_reader.h"
#include "base/escape.h"
#include "base/status.h"
#include "bgpsec/capture/packet.h"
#include "bgpsec/update.h"

namespace pathseal::io {
namespace {

constexpr std::string_view kMarker =
    "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff";
constexpr size_t kBytesPerDumpLine = 16;

bool IsSeparator(char c) {
  constexpr std::string_view kSeparators = " \t\f:,;-\"'\\{}";
  return kSeparators.find(c) != std::string_view::npos;
}

// Takes groups of hex digits off `text`, up to the first that is not one. In a dump, a full line or
// a wide gap also ends them, since the column of characters that follows may look like hex.
std::string TakeBytes(std::string_view& text, bool is_dump) {
  std::string bytes, group;
  while (!is_dump || (bytes.size() < kBytesPerDumpLine && !text.starts_with("   "))) {
    text = {std::ranges::find_if_not(text, IsSeparator), text.end()};
    std::string_view rest = text;
    if (!absl::ConsumePrefix(&rest, "0x") && !absl::ConsumePrefix(&rest, "0X")) {
      absl::ConsumePrefix(&rest, "x");  // Of "\xff".
    }
    const std::string_view digits(rest.begin(),
                                  std::ranges::find_if_not(rest, absl::ascii_isxdigit));
    rest.remove_prefix(digits.size());
    const bool is_whole = !digits.empty() && (rest.empty() || IsSeparator(rest[0]));
    if (!is_whole || !absl::HexStringToBytes(digits, &group)) break;
    bytes += group;
    text = rest;
  }
  return bytes;
}

// Takes the offset off a line of a dump. Its value tells it from data: 0, or the one expected.
std::optional<uint64_t> TakeOffset(std::string_view& line, std::optional<uint64_t> expected) {
  std::string_view rest = absl::StripPrefix(line, "0x");
  const size_t digits = std::ranges::find_if_not(rest, absl::ascii_isxdigit) - rest.begin();
  uint64_t offset = 0;
  if (digits < 4 || digits > 8 || !absl::SimpleHexAtoi(rest.substr(0, digits), &offset)) return {};
  rest.remove_prefix(digits);
  const bool has_colon = absl::ConsumePrefix(&rest, ":");
  if (!rest.empty() && !absl::ascii_isblank(rest[0])) return std::nullopt;
  rest = absl::StripLeadingAsciiWhitespace(rest);
  // "0000 ffff" is data in groups of four, and "0000 ff" is not.
  const bool stands_out = has_colon || (rest.size() > 2 && rest[2] == ' ');
  if (offset != expected && (offset != 0 || !stands_out)) return std::nullopt;
  line = rest;
  return offset;
}

// Tells a line of data with a slip in it from a title or a page's footer.
bool IsMostlyHex(std::string_view line) {
  const size_t digits = std::ranges::count_if(line, absl::ascii_isxdigit);
  const size_t others = line.size() - digits - std::ranges::count_if(line, IsSeparator);
  return digits >= 16 && digits >= 4 * others;
}

// Whether a dump or a message starts here. tshark's details show bits as "0000 00.. = Name".
bool StartsData(std::string_view line) {
  if (line.starts_with("0000  ")) return true;
  if (absl::StrContains(line, " = ")) return false;
  return absl::StripPrefix(line, "0x").starts_with("0000") ||
         TakeBytes(line, /*is_dump=*/false).starts_with(kMarker.substr(0, 4));
}

}  // namespace

void HexUpdateParser::AddLine(uint64_t number, std::string_view line) {
  // `tcpdump -v` shows each attribute that it does not know in a dump of its own, set further in.
  if (line.starts_with("\t    0x")) return;
  line = absl::StripAsciiWhitespace(line);
  // After a packet, tshark shows once more the message that it completes.
  next_is_a_copy_ |= line.starts_with("Reassembled TCP");
  if (line.starts_with("Frame ") && absl::StrContains(line, " bytes on wire")) {
    EndBlock();
    in_details_ = true;
  }
  in_details_ = in_details_ && !StartsData(line);
  if (in_details_) return;
  if (const std::optional<uint64_t> offset = TakeOffset(line, next_offset_)) {
    if (*offset == 0) {
      EndBlock();
      in_headers_ = true;
      const bool is_copy = std::exchange(next_is_a_copy_, false) && has_packets_;
      block_ = is_copy ? Block::kNothingMore : Block::kMaybeAPacket;
    }
    const std::string bytes = TakeBytes(line, /*is_dump=*/true);
    next_offset_ = *offset + bytes.size();
    return AddToDump(number, bytes);
  }
  line = line.substr(0, std::min({line.find('#'), line.find("//"), line.find("/*")}));
  std::string_view rest = line;
  const std::string bytes = TakeBytes(rest, /*is_dump=*/false);
  if (!rest.empty() && !IsMostlyHex(line)) return;
  if (bytes.empty() && rest.empty()) return;
  if (bytes.starts_with(kMarker)) EndBlock();
  SettleBlock();
  if (!rest.empty()) {
    const std::string_view word(rest.begin(), std::ranges::find_if(rest, IsSeparator));
    const auto slip = std::ranges::find_if_not(word, absl::ascii_isxdigit);
    Fail(number, slip == word.end() ? "a group has an odd number of hex digits"
                                    : absl::StrCat(Quote({slip, word.end()}), " is not hex"));
  } else if (next_offset_) {
    Fail(number, absl::StrCat("the dump should go on at offset ",
                              absl::Hex(*next_offset_, absl::kZeroPad4)));
  } else {
    AddBytes(number, bytes);
  }
}

void HexUpdateParser::AddToDump(uint64_t number, std::string_view bytes) {
  constexpr size_t kLongestPacket = 256 << 10;
  if (block_ == Block::kMessages) return AddBytes(number, bytes);
  if (block_ == Block::kNothingMore || bytes.empty()) return;
  packet_ += bytes;
  packet_lines_.emplace_back(number, bytes.size());
  // A packet is handed on with its last line, since the next may be long in coming. One that does
  // not state its length would look whole at every line.
  const auto segment = bgpsec::capture::ParsePacketOfAnyLink(AsBytes(packet_)).segment;
  const auto longer = bgpsec::capture::ParsePacketOfAnyLink(AsBytes(packet_ += '\0')).segment;
  packet_.pop_back();
  const bool is_whole = segment && longer && !segment->is_cut() && segment->size == longer->size;
  if (is_whole || packet_.starts_with(kMarker) || packet_.size() > kLongestPacket) SettleBlock();
}

void HexUpdateParser::SettleBlock() {
  if (block_ != Block::kMaybeAPacket) return;
  const std::string bytes = std::exchange(packet_, {});
  const auto lines = std::exchange(packet_lines_, {});
  const bool is_bgp = bytes.starts_with(kMarker);
  const bgpsec::capture::Packet packet = bgpsec::capture::ParsePacketOfAnyLink(AsBytes(bytes));
  block_ = Block::kNothingMore;
  if (!is_bgp && packet.segment) {
    has_packets_ = true;
    found_.push_back({lines.front().first, bytes, /*is_packet=*/true});
  } else if (!absl::StrContains(bytes, kMarker)) {
    if (!packet.is_known && strange_dump_ == 0 && !lines.empty())
      strange_dump_ = lines.front().first;
  } else if (is_bgp || !packet.is_icmp) {
    block_ = Block::kMessages;
    for (size_t at = 0; const auto& [number, size] : lines)
      AddBytes(number, std::string_view(bytes).substr(std::exchange(at, at + size), size));
  }
}

void HexUpdateParser::AddBytes(uint64_t number, std::string_view bytes) {
  if (pending_.empty()) pending_line_ = number;
  pending_ += bytes;
  std::string_view rest = pending_;
  while (rest.size() >= bgpsec::kMessageHeaderSize) {
    // While searching, one more 0xff is taken to belong to what came before the marker.
    if (!rest.starts_with(kMarker) || ((in_headers_ || after_fault_) && rest[16] == '\xff')) {
      if (!in_headers_ && !std::exchange(after_fault_, true)) {
        found_.push_back({pending_line_, BadInput("a BGP message must start with 16 bytes of ff")});
      }
      rest.remove_prefix(1);
      pending_line_ = number;
      continue;
    }
    in_headers_ = after_fault_ = false;
    // A length that is too small is the UPDATE's own fault, which validation names.
    const size_t size =
        std::max<size_t>(LoadU16(AsBytes(rest).data() + 16), bgpsec::kMessageHeaderSize);
    if (rest.size() < size) break;
    constexpr std::string_view kOtherTypes = "\1\3\4\5";
    if (kOtherTypes.find(rest[18]) == std::string_view::npos) {
      found_.push_back({pending_line_, std::string(rest.substr(0, size))});
    }
    rest.remove_prefix(size);
    pending_line_ = number;
  }
  pending_.erase(0, pending_.size() - rest.size());
}

void HexUpdateParser::EndBlock() {
  SettleBlock();
  block_ = Block::kMessages;
  if (pending_.starts_with(kMarker) && pending_.size() >= kMarker.size() + 2) {
    Fail(pending_line_, absl::StrCat("the message is cut short: it has ", pending_.size(), " of ",
                                     LoadU16(AsBytes(pending_).data() + 16), " bytes"));
  } else if (!pending_.empty()) {
    Fail(pending_line_, "these bytes are not a whole BGP message");
  }
  next_offset_.reset();
  in_headers_ = after_fault_ = false;
}

void HexUpdateParser::End() {
  EndBlock();
  if (strange_dump_ != 0 && !has_packets_)
    Fail(strange_dump_, "these bytes are not a whole BGP message");
}

std::optional<HexUpdateParser::Found> HexUpdateParser::Take() {
  if (found_.empty()) return std::nullopt;
  Found first = std::move(found_.front());
  found_.pop_front();
  return first;
}

void HexUpdateParser::Fail(uint64_t line, const std::string& message) {
  if (!std::exchange(after_fault_, true)) found_.push_back({line, BadInput(message)});
  pending_.clear();
}

}  // namespace pathseal::io
