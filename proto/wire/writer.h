// Encodes a protobuf message straight into one buffer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string_view>
#include <type_traits>

#include "base/bytes.h"
#include "base/escape.h"
#include "base/wiping.h"
#include "proto/wire/format.h"

namespace pathseal::wire {

// As in proto3, a zero or empty field is left out. The buffer is wiped when it is freed, since a
// response may carry a shared secret.
class Writer {
 public:
  // For values that are not negative.
  template <class T>
    requires std::is_integral_v<T> || std::is_enum_v<T>
  void Number(uint32_t number, T value) {
    if (static_cast<uint64_t>(value) == 0) return;
    Varint(Tag(number, Type::kVarint));
    Varint(static_cast<uint64_t>(value));
  }

  void Bytes(uint32_t number, ByteView bytes) {
    if (!bytes.empty()) Element(number, bytes);
  }

  // Escapes control characters, and bytes that are not UTF-8, for which a client would refuse the
  // whole response.
  void Text(uint32_t number, std::string_view text) {
    if (!text.empty()) Element(number, AsBytes(Printable(text)));
  }

  // A `repeated bytes` field, in which an empty element keeps its place.
  template <class Range, class View = std::identity>
  void Elements(uint32_t number, const Range& elements, View view = {}) {
    size_t size = 0;
    for (const auto& element : elements) size += 4 + std::invoke(view, element).size();
    Reserve(size);
    for (const auto& element : elements) Element(number, std::invoke(view, element));
  }

  // A submessage or a packed field, whose content is what `write` adds to this writer.
  template <class Write>
  void Nested(uint32_t number, const Write& write) {
    Varint(Tag(number, Type::kBytes));
    Extend(1);
    const size_t start = size_;
    write();
    SetLength(start);
  }

  void Varint(uint64_t value) {
    for (; value >= 0x80; value >>= 7) *Extend(1) = static_cast<uint8_t>(value | 0x80);
    *Extend(1) = static_cast<uint8_t>(value);
  }

  // Makes room for `size` more bytes. It only spares copying.
  void Reserve(size_t size) {
    if (size > buffer_.size() - size_) Grow(size);
  }

  ByteView bytes() const { return {buffer_.data(), size_}; }

 private:
  void Element(uint32_t number, ByteView bytes) {
    Varint(Tag(number, Type::kBytes));
    Varint(bytes.size());
    if (!bytes.empty()) std::memcpy(Extend(bytes.size()), bytes.data(), bytes.size());
  }

  uint8_t* Extend(size_t size) {
    Reserve(size);
    size_ += size;
    return buffer_.data() + size_ - size;
  }

  void Grow(size_t size);

  // Fills in the byte before `start`, and moves the content up if its length needs more.
  void SetLength(size_t start);

  SecretBytes buffer_;
  size_t size_ = 0;
};

}  // namespace pathseal::wire
