#include "base/unicode.h"

#include <simdutf.h>

#include <cstring>

#include "absl/strings/ascii.h"
#include "base/status.h"

namespace pathseal {
namespace {

constexpr size_t kLongestMark = 4;
constexpr std::string_view kLittleEndianMark = "\xff\xfe", kBigEndianMark = "\xfe\xff";

// Empty unless `saved` starts with two ASCII characters in UTF-16.
std::string_view MissingMark(std::string_view saved) {
  if (saved.size() < 4) return {};
  const auto is_ascii = [&](size_t low, size_t high) {
    return saved[high] == 0 && (absl::ascii_isprint(saved[low]) || absl::ascii_isspace(saved[low]));
  };
  if (is_ascii(0, 1) && is_ascii(2, 3)) return kLittleEndianMark;
  return is_ascii(1, 0) && is_ascii(3, 2) ? kBigEndianMark : "";
}

absl::StatusOr<std::string_view> MarkOf(std::string_view saved) {
  const simdutf::encoding_type encoding = simdutf::BOM::check_bom(saved.data(), saved.size());
  if (encoding == simdutf::UTF32_LE || encoding == simdutf::UTF32_BE) {
    return BadInput("the text is UTF-32; save it as UTF-8");
  }
  if (!MissingMark(saved).empty()) {
    return BadInput("the text looks like UTF-16 without a byte-order mark; save it as UTF-8");
  }
  return saved.substr(0, simdutf::BOM::bom_byte_size(encoding));
}

// Appends what follows `mark` as UTF-8. Returns how many bytes it used: unless `at_end`, it leaves
// a character that is cut short.
template <class Out>
absl::StatusOr<size_t> Convert(std::string_view mark, std::string_view in, bool at_end, Out& out) {
  const bool is_big = mark == kBigEndianMark;
  if (!is_big && mark != kLittleEndianMark) {
    out.insert(out.end(), in.begin(), in.end());
    return in.size();
  }
  if (at_end && in.size() % 2 != 0) return BadInput("the UTF-16 text ends inside a character");
  SecretVector<char16_t> units(in.size() / 2);  // A copy, since `in` need not be aligned.
  if (units.empty()) return 0;
  std::memcpy(units.data(), in.data(), 2 * units.size());
  if (is_big) simdutf::change_endianness_utf16(units.data(), units.size(), units.data());
  const size_t count =
      at_end ? units.size() : simdutf::trim_partial_utf16le(units.data(), units.size());
  const size_t start = out.size();
  out.resize(start + 3 * count);
  const simdutf::result result = simdutf::convert_utf16le_to_utf8_with_errors(
      units.data(), count, reinterpret_cast<char*>(out.data()) + start);
  out.resize(start + (result.error == simdutf::SUCCESS ? result.count : 0));
  if (result.error != simdutf::SUCCESS)
    return BadInput("the UTF-16 text holds half of a surrogate pair");
  return 2 * count;
}

template <class Out>
absl::StatusOr<Out> ConvertWhole(std::string_view saved) {
  ASSIGN_OR_RETURN(const std::string_view mark, MarkOf(saved));
  Out out;
  RETURN_IF_ERROR(Convert(mark, saved.substr(mark.size()), true, out).status());
  return out;
}

}  // namespace

bool IsUtf8(std::string_view text) { return simdutf::validate_utf8(text.data(), text.size()); }

SecretBytes WithMissingMark(ByteView saved) {
  const std::string_view mark = MissingMark(AsString(saved));
  SecretBytes marked(mark.begin(), mark.end());
  marked.insert(marked.end(), saved.begin(), saved.end());
  return marked;
}

absl::StatusOr<std::string> ToUtf8(std::string saved) {
  ASSIGN_OR_RETURN(const std::string_view mark, MarkOf(saved));
  if (mark.size() == kBigEndianMark.size()) return ConvertWhole<std::string>(saved);
  saved.erase(0, mark.size());  // In place, since a feed may be large.
  return saved;
}

absl::StatusOr<SecretBytes> SecretToUtf8(ByteView saved) {
  return ConvertWhole<SecretBytes>(AsString(saved));
}

absl::Status Utf8Converter::Append(std::string_view piece, std::string& out) {
  if (mark_ && pending_.empty()) {
    ASSIGN_OR_RETURN(const size_t used, Convert(*mark_, piece, false, out));
    pending_ = piece.substr(used);
    return absl::OkStatus();
  }
  pending_.append(piece);
  return Drain(false, out);
}

absl::Status Utf8Converter::Finish(std::string& out) { return Drain(true, out); }

absl::Status Utf8Converter::Drain(bool at_end, std::string& out) {
  if (!mark_) {
    if (!at_end && pending_.size() < kLongestMark) return absl::OkStatus();
    ASSIGN_OR_RETURN(mark_, MarkOf(pending_));
    pending_.erase(0, mark_->size());
  }
  ASSIGN_OR_RETURN(const size_t used, Convert(*mark_, pending_, at_end, out));
  pending_.erase(0, used);
  return absl::OkStatus();
}

}  // namespace pathseal
