#include "crypto/encoding/der.h"

#include <openssl/asn1.h>
#include <openssl/err.h>
#include <openssl/objects.h>

#include <array>
#include <cstddef>
#include <memory>

#include "absl/log/check.h"
#include "base/wiping.h"

namespace pathseal::crypto::der {
namespace {

using Object = std::unique_ptr<ASN1_OBJECT, decltype(&ASN1_OBJECT_free)>;

}  // namespace

std::optional<ByteView> Reader::Read(Tag tag) {
  if (!NextIs(tag)) return std::nullopt;
  constexpr int kErrorOrIndefiniteLength = 0x81;
  const uint8_t* contents = rest_.data();
  long size;
  int number, tag_class;
  if (ASN1_get_object(&contents, &size, &number, &tag_class, rest_.size()) &
      kErrorOrIndefiniteLength) {
    ERR_clear_error();
    return std::nullopt;
  }
  rest_ = rest_.subspan(contents - rest_.data() + size);
  return ByteView(contents, size);
}

std::optional<ByteView> Reader::ReadBits() {
  const std::optional<ByteView> bits = Read(kBitString);
  if (!bits || bits->empty() || bits->front() != 0) return std::nullopt;
  return bits->subspan(1);
}

std::optional<ByteView> SoleSequence(ByteView bytes) {
  Reader reader(bytes);
  const std::optional<ByteView> contents = reader.Read(kSequence);
  return reader.rest().empty() ? contents : std::nullopt;
}

SecretBytes Element(Tag tag, std::initializer_list<ByteView> contents) {
  size_t size = 0;
  for (const ByteView part : contents) size += part.size();
  std::array<uint8_t, 8> header;
  uint8_t* header_end = header.data();
  ASN1_put_object(&header_end, (tag & V_ASN1_CONSTRUCTED) != 0, size, tag & V_ASN1_PRIMITIVE_TAG,
                  tag & V_ASN1_PRIVATE);
  SecretBytes element(header.data(), header_end);
  element.reserve(element.size() + size);
  for (const ByteView part : contents) element.insert(element.end(), part.begin(), part.end());
  return element;
}

SecretBytes Bits(ByteView bytes) {
  constexpr std::array<uint8_t, 1> kNoUnusedBits = {0};
  return Element(kBitString, {kNoUnusedBits, bytes});
}

SecretBytes Number(const Integer& value) {
  SecretBytes bytes(BitLengthVartime(value) / 8 + 1);  // With room for the sign.
  ToBigEndian(value, bytes);
  return Element(kInteger, {bytes});
}

SecretBytes Oid(std::string_view dotted) {
  const Object object(OBJ_txt2obj(std::string(dotted).c_str(), /*no_name=*/1), ASN1_OBJECT_free);
  CHECK(object != nullptr) << dotted;
  return Element(kOid, {ByteView(OBJ_get0_data(object.get()), OBJ_length(object.get()))});
}

std::string OidName(ByteView contents) {
  std::array<char, 80> name{};
  if (contents.size() < name.size()) {
    const SecretBytes element = Element(kOid, {contents});
    const uint8_t* start = element.data();
    const Object object(d2i_ASN1_OBJECT(nullptr, &start, element.size()), ASN1_OBJECT_free);
    if (object != nullptr && OBJ_obj2txt(name.data(), name.size(), object.get(), 0) > 0) {
      return name.data();
    }
    ERR_clear_error();
  }
  return "unreadable";
}

}  // namespace pathseal::crypto::der
