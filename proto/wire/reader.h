// Decodes protobuf messages into plain structs that view the message's own bytes.
//
// Generated code allocates for every `bytes` field, and builds all of a repeated field before
// anyone can count it. This reader does neither, and otherwise follows proto3: the last value of a
// field wins, the parts of a submessage merge, and unknown fields are skipped, as are known ones
// of the wrong wire type.
//
// A schema is a function that is shown each field in turn:
//
//   void ReadTarget(const wire::Field& field, Target& target) {
//     field.Read(1, target.asn);
//     field.Read(2, target.pcount);
//   }
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>
#include <vector>

#include "absl/status/status.h"
#include "base/bytes.h"
#include "base/limits.h"
#include "proto/wire/format.h"

namespace pathseal::wire {

// One field of a message. Each Read does nothing unless the field has that
// number and fits the destination.
class Field {
 public:
  template <class T>
    requires std::is_integral_v<T> || std::is_enum_v<T>
  bool Read(uint32_t number, T& out) const {
    if (!Is(number, Type::kVarint)) return false;
    out = static_cast<T>(varint_);
    return true;
  }

  bool Read(uint32_t number, ByteView& out) const {
    if (!Is(number, Type::kBytes)) return false;
    out = bytes_;
    return true;
  }

  // A `string`, which must be UTF-8.
  bool Read(uint32_t number, std::string_view& out) const {
    if (!Is(number, Type::kBytes)) return false;
    CheckText();
    out = AsString(bytes_);
    return true;
  }

  // Ends the decoding, with this error.
  void Stop(const absl::Status& error) const { status_.Update(error); }

  bool IsMessage(uint32_t number) const { return Is(number, Type::kBytes); }

  // Shows `visit` each field of a submessage.
  template <class Visitor>
  void Visit(uint32_t number, const Visitor& visit) const {
    if (!IsMessage(number)) return;
    for (Field field(bytes_, status_); field.Next();) visit(field);
  }

  // Merges a submessage into `out`.
  template <class T, class Schema>
  void Read(uint32_t number, T& out, const Schema& schema) const {
    Visit(number, [&](const Field& field) { schema(field, out); });
  }

  template <class T, class Schema>
  void Read(uint32_t number, std::optional<T>& out, const Schema& schema) const {
    if (IsMessage(number)) Read(number, out ? *out : out.emplace(), schema);
  }

  // Appends an element of a repeated submessage. The first one has the rest counted, so that too
  // many are refused before memory is spent on them. `what` is a plural for that error.
  template <class T, class Schema>
  void Append(uint32_t number, std::string_view what, std::vector<T>& out,
              const Schema& schema) const {
    if (!IsMessage(number)) return;
    // A stream's batch may come in parts, which the first count does not see.
    if (out.empty() || out.size() == kMaxBatchItems) {
      const size_t count = out.size() + 1 + CountLaterRepeats();
      status_.Update(CheckBatchSize(count, what));
      if (!status_.ok()) return;
      out.reserve(count);
    }
    Read(number, out.emplace_back(), schema);
  }

 private:
  template <class Visitor>
  friend absl::Status Decode(ByteView message, const Visitor& visit);

  Field(ByteView message, absl::Status& status) : rest_(message), status_(status) {}

  bool Is(uint32_t number, Type type) const { return tag_ == Tag(number, type); }

  // Moves to the next field. False at the end, and after any error.
  bool Next() {
    if (rest_.empty() || !status_.ok()) return false;
    // Most fields are bytes whose tag and length take one byte each.
    if (rest_.size() >= 2 && (rest_[0] | rest_[1]) < 0x80 && NumberOf(rest_[0]) != 0 &&
        TypeOf(rest_[0]) == Type::kBytes && rest_[1] <= rest_.size() - 2) {
      tag_ = rest_[0];
      bytes_ = rest_.subspan(2, rest_[1]);
      rest_ = rest_.subspan(2 + bytes_.size());
      return true;
    }
    return NextOfAnyForm();
  }

  bool NextOfAnyForm();
  size_t CountLaterRepeats() const;
  void CheckText() const;

  uint32_t tag_ = 0;
  uint64_t varint_ = 0;
  ByteView bytes_;
  ByteView rest_;         // What follows this field in its message.
  absl::Status& status_;  // The first error in the whole decoding.
};

// Shows `visit` each field of `message`, up to the first error. That is INVALID_ARGUMENT.
template <class Visitor>
absl::Status Decode(ByteView message, const Visitor& visit) {
  absl::Status status;
  for (Field field(message, status); field.Next();) visit(field);
  return status;
}

}  // namespace pathseal::wire
