#include "proto/wire/reader.h"

#include "absl/strings/str_cat.h"
#include "base/unicode.h"

namespace pathseal::wire {
namespace {

constexpr int kMaxGroupDepth = 100;  // As in the protobuf library.

// Each Take moves `in` past what it reads, and returns false if that is malformed or cut short.

bool TakeVarint(ByteView& in, size_t max_bytes, uint64_t& value) {
  value = 0;
  for (size_t i = 0; i < max_bytes && i < in.size(); ++i) {
    value |= uint64_t{in[i] & 0x7fU} << (7 * i);
    if (in[i] < 0x80) {
      in = in.subspan(i + 1);
      return true;
    }
  }
  return false;
}

bool TakeTag(ByteView& in, uint32_t& tag) {
  uint64_t value = 0;
  if (!TakeVarint(in, 5, value)) return false;
  tag = static_cast<uint32_t>(value);
  return NumberOf(tag) != 0;
}

bool TakeBytes(ByteView& in, uint64_t size, ByteView& bytes) {
  if (size > in.size()) return false;
  bytes = in.first(size);
  in = in.subspan(size);
  return true;
}

bool TakeValue(ByteView& in, uint32_t tag, int depth, uint64_t& varint, ByteView& bytes) {
  switch (TypeOf(tag)) {
    case Type::kVarint:
      return TakeVarint(in, 10, varint);
    case Type::kBytes:
      return TakeVarint(in, 5, varint) && TakeBytes(in, varint, bytes);
    case Type::kFixed32:
      return TakeBytes(in, 4, bytes);
    case Type::kFixed64:
      return TakeBytes(in, 8, bytes);
    case Type::kGroupStart:
      for (uint32_t inner = 0; depth < kMaxGroupDepth && TakeTag(in, inner);) {
        if (inner == Tag(NumberOf(tag), Type::kGroupEnd)) return true;
        if (!TakeValue(in, inner, depth + 1, varint, bytes)) break;
      }
      return false;
    default:
      return false;
  }
}

}  // namespace

bool Field::NextOfAnyForm() {
  if (TakeTag(rest_, tag_) && TakeValue(rest_, tag_, 0, varint_, bytes_)) return true;
  status_ = absl::InvalidArgumentError("the request is not a well-formed protobuf message");
  return false;
}

size_t Field::CountLaterRepeats() const {
  size_t count = 0;
  for (Field later(rest_, status_); later.Next();) count += later.tag_ == tag_;
  return count;
}

void Field::CheckText() const {
  if (IsUtf8(AsString(bytes_))) return;
  status_ = absl::InvalidArgumentError(
      absl::StrCat("a string in the request (field ", NumberOf(tag_), ") is not UTF-8"));
}

}  // namespace pathseal::wire
