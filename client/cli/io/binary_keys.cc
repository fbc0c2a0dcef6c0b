#include "client/cli/io/binary_keys.h"

#include <map>
#include <optional>

#include "base/byte_reader.h"
#include "base/status.h"
#include "client/cli/io/ssh_key.h"
#include "crypto/curves/registry.h"
#include "crypto/encoding/der.h"
#include "crypto/encoding/public_key.h"

namespace pathseal::io {
namespace {

// One item of CBOR (RFC 8949), as far as a key needs it. It views the input, which may be secret.
struct CborItem {
  enum Type { kUnsigned, kNegative, kBytes, kText, kArray, kMap, kTag, kSimple };
  static constexpr int64_t kFalse = 20, kTrue = 21;

  // An array or map is left open: `number` says how many elements or pairs follow.
  static CborItem Read(ByteReader& reader) {
    const uint8_t head = reader.U8(), extra = head & 31;
    int64_t number = extra < 24 ? extra : 0;
    // Nothing in a key has over 32 bits, or an open length. Those make the reader fail.
    if (extra >= 24) {
      for (const uint8_t byte : reader.Bytes(extra < 27 ? 1 << (extra - 24) : SIZE_MAX))
        number = number << 8 | byte;
    }
    const auto type = static_cast<Type>(head >> 5);
    return {type, type == kNegative ? -1 - number : number,
            type == kBytes || type == kText ? reader.Bytes(number) : ByteView()};
  }

  Type type = kSimple;
  int64_t number = 0;
  ByteView bytes;
};

// The members that have numbers for labels. Empty unless `bytes` are one map with a key type.
std::map<int64_t, CborItem> ReadCoseKey(ByteView bytes) {
  ByteReader reader(bytes);
  const CborItem map = CborItem::Read(reader);
  std::map<int64_t, CborItem> members;
  for (int64_t i = 0; map.type == CborItem::kMap && i < map.number && reader.ok(); ++i) {
    const CborItem label = CborItem::Read(reader), value = CborItem::Read(reader);
    for (int64_t j = 0; value.type == CborItem::kArray && j < value.number && reader.ok(); ++j)
      CborItem::Read(reader);  // Of key_ops.
    if (label.type <= CborItem::kNegative && !members.emplace(label.number, value).second)
      return {};
  }
  if (!reader.ok() || !reader.empty() || !members.contains(1) || !members.contains(-1)) return {};
  return members;
}

// RFC 9053, section 7.1.1.
absl::StatusOr<KeyData> FromCose(std::map<int64_t, CborItem>& members) {
  constexpr int64_t kEc2 = 2;
  const CborItem &type = members[1], &number = members[-1], &x = members[-2], &y = members[-3];
  if (type.number != kEc2)
    return BadInput("the COSE key is not of the type EC2, but RSA, Ed25519 or the like");
  const std::map<int64_t, std::string_view> curves = {
      {1, "P-256"}, {2, "P-384"}, {3, "P-521"}, {8, "secp256k1"}};
  if (!curves.contains(number.number))
    return BadInput("the COSE key has the unknown curve ", number.number);
  const bool is_compressed =
      y.type == CborItem::kSimple && (y.number == CborItem::kFalse || y.number == CborItem::kTrue);
  if (x.bytes.empty() || (y.bytes.empty() && !is_compressed))
    return BadInput("the COSE key lacks x or y");
  ASSIGN_OR_RETURN(KeyData key, FromCoordinates(curves.at(number.number), x.bytes, y.bytes));
  if (is_compressed) {
    key.bytes.resize(key.bytes.size() / 2 + 1);
    key.bytes[0] = y.number == CborItem::kTrue ? 3 : 2;
  }
  key.scalar.assign(members[-4].bytes.begin(), members[-4].bytes.end());
  return key;
}

// BCRYPT_ECCKEY_BLOB: a magic that names the curve, the width, x and y.
std::optional<absl::StatusOr<KeyData>> FromWindowsBlob(ByteView bytes) {
  const std::string_view text = AsString(bytes);
  if (text.size() < 8 || !(text.starts_with("ECS") || text.starts_with("ECK"))) return std::nullopt;
  const size_t width = bytes[4];
  const std::map<char, std::string_view> curves = {{'1', "P-256"}, {'3', "P-384"}, {'5', "P-521"}};
  if (text.size() != 8 + 2 * width || !curves.contains(text[3])) return std::nullopt;
  return FromCoordinates(curves.at(text[3]), bytes.subspan(8, width), bytes.last(width));
}

absl::StatusOr<KeyData> FromBarePoint(ByteView bytes, const crypto::Curve& curve) {
  const size_t width = curve.field_bytes();
  const auto is_point = [&](ByteView each) {
    return each.size() == 1 + width || each.size() == 1 + 2 * width;
  };
  if (bytes.size() == 2 * width)
    return FromCoordinates(curve.name, bytes.first(width), bytes.last(width));
  // PKCS #11 has an OCTET STRING around it, and a key file a BIT STRING, which starts with a zero.
  crypto::der::Reader reader(bytes);
  const auto inner = reader.NextIs(crypto::der::kBitString)
                         ? reader.ReadBits()
                         : reader.Read(crypto::der::kOctetString);
  if (!is_point(bytes) && inner && reader.rest().empty() && is_point(*inner)) bytes = *inner;
  if (!bytes.empty() && bytes[0] == 0 && is_point(bytes.subspan(1))) bytes = bytes.subspan(1);
  if (!is_point(bytes)) return KeyData{.bytes = {bytes.begin(), bytes.end()}};
  std::string point(AsString(bytes));
  if (bytes[0] == 6 || bytes[0] == 7) {
    ASSIGN_OR_RETURN(const crypto::PublicKey key, crypto::ParsePoint(curve, bytes));
    point = key.ToSec1();
  }
  return KeyData{.bytes = {point.begin(), point.end()}, .curve = std::string(curve.name)};
}

}  // namespace

absl::StatusOr<KeyData> FromCoordinates(std::string_view curve, ByteView x, ByteView y) {
  ASSIGN_OR_RETURN(const crypto::Curve* const found, crypto::FindCurve(curve));
  const size_t width = found->field_bytes();
  KeyData key{.bytes = {4}, .curve = std::string(found->name)};
  for (ByteView number : {x, y}) {
    while (number.size() > width && number[0] == 0) number = number.subspan(1);
    if (number.size() > width)
      return BadInput("a coordinate has ", number.size(), " bytes; those of ", found->name,
                      " have ", width);
    key.bytes.resize(key.bytes.size() + width - number.size());
    key.bytes.insert(key.bytes.end(), number.begin(), number.end());
  }
  return key;
}

absl::StatusOr<KeyData> DecodeBinaryKey(ByteView bytes, std::string_view curve) {
  if (auto members = ReadCoseKey(bytes); !members.empty()) return FromCose(members);
  if (IsSshBlob(bytes)) return DecodeSshBlob(bytes);
  if (auto key = FromWindowsBlob(bytes)) return *std::move(key);
  if (curve.empty() || crypto::der::SoleSequence(bytes))
    return KeyData{.bytes = {bytes.begin(), bytes.end()}};
  ASSIGN_OR_RETURN(const crypto::Curve* const found, crypto::FindCurve(curve));
  return FromBarePoint(bytes, *found);
}

}  // namespace pathseal::io
