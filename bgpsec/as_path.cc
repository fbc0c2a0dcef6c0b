#include "bgpsec/as_path.h"

#include <algorithm>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "base/byte_reader.h"
#include "base/status.h"

namespace pathseal::bgpsec {
namespace {

using Type = AsPathSegment::Type;

constexpr size_t kMaxSegmentLength = 255;

// As route selection counts it.
size_t Length(const AsPathSegment& segment) {
  return segment.type == Type::kSequence ? segment.asns.size() : segment.type == Type::kSet;
}

size_t Length(const AsPath& as_path) {
  size_t length = 0;
  for (const AsPathSegment& segment : as_path) length += Length(segment);
  return length;
}

struct Punctuation {
  std::string_view open, separator, close;
};

Punctuation PunctuationOf(Type type) {
  switch (type) {
    case Type::kSet:
      return {"{", ",", "}"};
    case Type::kConfedSequence:
      return {"(", " ", ")"};
    case Type::kConfedSet:
      return {"[", ",", "]"};
    case Type::kSequence:
      break;
  }
  return {"", " ", ""};
}

}  // namespace

AsPath ReconstructAsPath(const Path& path) {
  AsPath as_path;  // Origin first, until the end.
  for (size_t i = path.size(); i-- > 0;) {
    const Segment hop = path.segment(i);
    const Type type = hop.in_confederation() ? Type::kConfedSequence : Type::kSequence;
    for (size_t copy = 0; copy < hop.pcount; ++copy) {
      if (as_path.empty() || as_path.back().type != type ||
          as_path.back().asns.size() == kMaxSegmentLength) {
        as_path.push_back({.type = type});
      }
      as_path.back().asns.push_back(hop.asn);
    }
  }
  for (AsPathSegment& segment : as_path) std::ranges::reverse(segment.asns);
  std::ranges::reverse(as_path);
  return as_path;
}

AsPathForm InspectAsPath(ByteView value, size_t asn_size) {
  AsPathForm form = AsPathForm::kGood;
  for (ByteReader reader(value); !reader.empty();) {
    const Type type{reader.U8()};
    const size_t count = reader.U8();
    for (size_t i = 0; i < count; ++i) {
      if ((asn_size == 2 ? reader.U16() : reader.U32()) == 0) form = AsPathForm::kHasAsZero;
    }
    if (!reader.ok() || count == 0 || type < Type::kSet || type > Type::kConfedSet)
      return AsPathForm::kBroken;
  }
  return form;
}

absl::StatusOr<AsPath> ParseAsPath(ByteView value, size_t asn_size) {
  if (InspectAsPath(value, asn_size) == AsPathForm::kBroken) {
    return BadInput("the AS_PATH does not parse with AS numbers of ", asn_size, " octets");
  }
  AsPath as_path;
  for (ByteReader reader(value); !reader.empty();) {
    const Type type{reader.U8()};
    std::vector<uint32_t> asns(reader.U8());
    for (uint32_t& asn : asns) asn = asn_size == 2 ? reader.U16() : reader.U32();
    as_path.push_back({type, std::move(asns)});
  }
  return as_path;
}

std::string EncodeAsPath(const AsPath& as_path) {
  std::string value;
  for (const AsPathSegment& segment : as_path) {
    AppendU8(value, static_cast<uint8_t>(segment.type));
    AppendU8(value, segment.asns.size());
    for (const uint32_t asn : segment.asns) AppendU32(value, asn);
  }
  return value;
}

AsPath MergeAs4Path(const AsPath& as_path, const AsPath& as4_path) {
  if (Length(as_path) < Length(as4_path)) return as_path;
  size_t missing = Length(as_path) - Length(as4_path);
  AsPath merged;
  for (const AsPathSegment& segment : as_path) {
    if (missing == 0 && Length(segment) > 0) break;
    merged.push_back(segment);
    if (Length(segment) > missing) {
      merged.back().asns.resize(missing);
      break;
    }
    missing -= Length(segment);
  }
  // Confederation segments have no place in AS4_PATH, and count for nothing.
  for (const AsPathSegment& segment : as4_path) {
    if (Length(segment) > 0) merged.push_back(segment);
  }
  return merged;
}

std::string AsPathToText(const AsPath& as_path) {
  std::string text;
  for (const AsPathSegment& segment : as_path) {
    const Punctuation marks = PunctuationOf(segment.type);
    absl::StrAppend(&text, text.empty() ? "" : " ", marks.open);
    for (size_t i = 0; i < segment.asns.size(); ++i) {
      absl::StrAppend(&text, i == 0 ? "" : marks.separator, segment.asns[i]);
    }
    text += marks.close;
  }
  return text;
}

}  // namespace pathseal::bgpsec
