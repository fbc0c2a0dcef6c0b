#include "crypto/encoding/text.h"

#include <cstddef>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace pathseal::crypto {
namespace {

using std::string_view_literals::operator""sv;

constexpr size_t kBytesToDetect = 4;

struct Detected {
  Charset charset;
  size_t mark_size;
};

Detected Detect(std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) return {Charset::kUtf8, 3};
  if (text.starts_with("\xff\xfe\0\0"sv) || text.starts_with("\0\0\xfe\xff"sv)) {
    return {Charset::kUtf32, 4};
  }
  if (text.starts_with("\xff\xfe")) return {Charset::kUtf16Little, 2};
  if (text.starts_with("\xfe\xff")) return {Charset::kUtf16Big, 2};
  const auto is_ascii = [&](size_t low, size_t high) {
    return text[high] == 0 && (absl::ascii_isprint(text[low]) || absl::ascii_isspace(text[low]));
  };
  if (text.size() >= kBytesToDetect) {
    if (is_ascii(0, 1) && is_ascii(2, 3)) return {Charset::kUtf16Little, 0};
    if (is_ascii(1, 0) && is_ascii(3, 2)) return {Charset::kUtf16Big, 0};
  }
  return {Charset::kUtf8, 0};
}

template <class Out>
void AppendCodePoint(uint32_t code, Out& out) {
  const int tail = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  constexpr uint8_t kLead[] = {0x00, 0xc0, 0xe0, 0xf0};
  out.push_back(kLead[tail] | code >> 6 * tail);
  for (int i = tail; i-- > 0;) out.push_back(0x80 | (code >> 6 * i & 0x3f));
}

// Returns how many bytes it used: unless `at_end`, it leaves a character that is cut short.
template <class Out>
absl::StatusOr<size_t> Convert(Charset charset, ByteView in, bool at_end, Out& out) {
  if (charset == Charset::kUtf8) {
    out.insert(out.end(), in.begin(), in.end());
    return in.size();
  }
  if (charset == Charset::kUtf32) {
    return absl::InvalidArgumentError("the text is UTF-32; save it as UTF-8");
  }
  const size_t high = charset == Charset::kUtf16Big ? 0 : 1;
  const auto unit = [&](size_t at) -> uint32_t { return in[at + high] << 8 | in[at + 1 - high]; };
  size_t used = 0;
  while (used + 2 <= in.size()) {
    uint32_t code = unit(used);
    if ((code & 0xf800) == 0xd800) {
      if (used + 4 > in.size()) break;
      used += 2;
      if (code >= 0xdc00 || (unit(used) & 0xfc00) != 0xdc00) {
        return absl::InvalidArgumentError("the UTF-16 text holds half of a surrogate pair");
      }
      code = 0x10000 + ((code & 0x3ff) << 10 | (unit(used) & 0x3ff));
    }
    used += 2;
    AppendCodePoint(code, out);
  }
  if (at_end && used < in.size()) {
    return absl::InvalidArgumentError("the UTF-16 text ends inside a character");
  }
  return used;
}

template <class Out>
absl::StatusOr<Out> ConvertWhole(ByteView saved) {
  const auto [charset, mark_size] = Detect(AsString(saved));
  Out out;
  const absl::StatusOr<size_t> used = Convert(charset, saved.subspan(mark_size), true, out);
  if (!used.ok()) return used.status();
  return out;
}

}  // namespace

absl::StatusOr<std::string> ToUtf8(std::string saved) {
  const auto [charset, mark_size] = Detect(saved);
  if (charset != Charset::kUtf8) return ConvertWhole<std::string>(AsBytes(saved));
  saved.erase(0, mark_size);
  return saved;
}

absl::StatusOr<SecretBytes> SecretToUtf8(ByteView saved) {
  return ConvertWhole<SecretBytes>(saved);
}

absl::Status Utf8Converter::Append(std::string_view piece, std::string& out) {
  if (charset_ == Charset::kUtf8) {
    out.append(piece);
    return absl::OkStatus();
  }
  pending_.append(piece);
  return Drain(false, out);
}

absl::Status Utf8Converter::Finish(std::string& out) { return Drain(true, out); }

absl::Status Utf8Converter::Drain(bool at_end, std::string& out) {
  if (!charset_) {
    if (!at_end && pending_.size() < kBytesToDetect) return absl::OkStatus();
    const Detected detected = Detect(pending_);
    charset_ = detected.charset;
    pending_.erase(0, detected.mark_size);
  }
  const absl::StatusOr<size_t> used = Convert(*charset_, AsBytes(pending_), at_end, out);
  if (used.ok()) pending_.erase(0, *used);
  return used.status();
}

std::optional<std::string> DecodeHex(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (absl::StartsWithIgnoreCase(text, "0x")) text.remove_prefix(2);
  std::string bytes;
  if (absl::HexStringToBytes(text, &bytes)) return bytes;
  std::string digits;
  for (const std::string_view group : absl::StrSplit(text, absl::ByAnyChar(": \t\r\n"))) {
    if (group.size() % 2 != 0) return std::nullopt;
    digits.append(group);
  }
  if (!absl::HexStringToBytes(digits, &bytes)) return std::nullopt;
  return bytes;
}

std::optional<std::string> DecodeBase64(std::string_view text) {
  // Abseil would take a full stop for padding.
  if (absl::StrContains(text, '.')) return std::nullopt;
  std::string bytes;
  if (absl::Base64Unescape(text, &bytes) || absl::WebSafeBase64Unescape(text, &bytes)) return bytes;
  return std::nullopt;
}

std::string Quote(std::string_view text) {
  constexpr size_t kLongest = 130;
  return absl::StrCat("\"", absl::CHexEscape(text.substr(0, kLongest)),
                      text.size() > kLongest ? "\"..." : "\"");
}

}  // namespace pathseal::crypto
