#include "crypto/scheme/signature.h"

#include <cstring>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "crypto/scheme/internal.h"
#include "crypto/scheme/signature_wrappers.h"

namespace pathseal::crypto {
namespace {

constexpr uint8_t kSequence = 0x30, kInteger = 0x02, kOneLengthByte = 0x81;

// The parsers return what is wrong, or nullptr.
using Fault = const char*;

// Moves the first element's content from `rest` to `content`.
Fault TakeElement(uint8_t tag, ByteView& rest, ByteView& content) {
  if (rest.size() < 2) return "it is cut short";
  if (rest[0] != tag) return tag == kSequence ? "it is not a SEQUENCE" : "r or s is not an INTEGER";
  size_t header = 2, size = rest[1];
  if (size >= 0x80) {
    // No signature reaches 256 bytes.
    if (size != kOneLengthByte || rest.size() < 3 || rest[2] < 0x80)
      return "a length is indefinite or needlessly long";
    size = rest[header++];
  }
  if (rest.size() - header < size) return "it is cut short";
  content = rest.subspan(header, size);
  rest = rest.subspan(header + size);
  return nullptr;
}

Fault TakeInteger(const Curve& curve, ByteView& rest, Integer& out) {
  ByteView digits;
  if (const Fault fault = TakeElement(kInteger, rest, digits)) return fault;
  if (digits.empty()) return "r or s is empty";
  if (digits[0] >= 0x80) return "r or s is negative";
  if (digits[0] == 0 && digits.size() > 1) {
    if (digits[1] < 0x80) return "r or s is padded with a needless zero";
    digits = digits.subspan(1);
  }
  if (digits.size() > curve.order_bytes()) return "r or s is longer than the curve's order";
  out = FromBigEndian(digits);
  return nullptr;
}

Fault ParseDer(const Curve& curve, ByteView bytes, Signature& out) {
  ByteView pair;
  if (const Fault fault = TakeElement(kSequence, bytes, pair)) return fault;
  if (const Fault fault = TakeInteger(curve, pair, out.r)) return fault;
  if (const Fault fault = TakeInteger(curve, pair, out.s)) return fault;
  return pair.empty() && bytes.empty() ? nullptr : "it has trailing bytes";
}

uint8_t* PutInteger(const Integer& value, uint8_t* out) {
  const size_t size = BitLengthVartime(value) / 8 + 1;  // With a clear sign bit.
  *out++ = kInteger;
  *out++ = size;
  ToBigEndian(value, {out, size});
  return out + size;
}

}  // namespace

size_t MaxSignatureSize(const Curve& curve, SignatureEncoding encoding) {
  if (encoding == SignatureEncoding::kP1363) return 2 * curve.order_bytes();
  const size_t content = 2 * (curve.order_bits / 8 + 3);
  return content + (content < 0x80 ? 2 : 3);
}

EncodedSignature EncodeSignature(const Curve& curve, const Signature& signature,
                                 SignatureEncoding encoding) {
  EncodedSignature out;
  uint8_t* const start = out.bytes.data();
  if (encoding == SignatureEncoding::kP1363) {
    const size_t width = curve.order_bytes();
    ToBigEndian(signature.r, {start, width});
    ToBigEndian(signature.s, {start + width, width});
    out.size = 2 * width;
    return out;
  }
  const size_t content = PutInteger(signature.s, PutInteger(signature.r, start + 2)) - (start + 2);
  start[0] = kSequence;
  start[1] = content;
  out.size = content + 2;
  if (content >= 0x80) {
    std::memmove(start + 2, start + 1, out.size++ - 1);
    start[1] = kOneLengthByte;
  }
  return out;
}

std::optional<Signature> ParseSignature(const Curve& curve, ByteView bytes,
                                        SignatureEncoding encoding) {
  Signature signature;
  if (encoding == SignatureEncoding::kP1363) {
    const size_t width = curve.order_bytes();
    if (bytes.size() != 2 * width) return std::nullopt;
    signature = {FromBigEndian(bytes.first(width)), FromBigEndian(bytes.last(width))};
  } else if (ParseDer(curve, bytes, signature) != nullptr) {
    return std::nullopt;
  }
  if ((IsInRange(signature.r, curve.n) & IsInRange(signature.s, curve.n)) == 0) return std::nullopt;
  return signature;
}

std::string ExplainMalformedSignature(const Curve& curve, ByteView bytes,
                                      SignatureEncoding encoding) {
  if (bytes.empty()) return "the signature is empty";
  Signature unused;
  const Fault der_fault = ParseDer(curve, bytes, unused);
  const size_t raw_size = MaxSignatureSize(curve, SignatureEncoding::kP1363);
  if (der_fault != nullptr && bytes.size() != raw_size) {
    if (const std::string_view wrapper = NameWrapper(bytes); !wrapper.empty())
      return absl::StrCat("the signature is malformed: this is ", wrapper);
    // Ethereum writes 0, 1, 27 or 28 last, or from 35 on with a chain's number. Bitcoin writes 27
    // to 42 first.
    const bool is_first = bytes[0] >= 27 && bytes[0] <= 42,
               is_last = bytes.back() <= 3 || bytes.back() >= 27;
    if (bytes.size() == raw_size + 1 && (is_first || is_last)) {
      return absl::StrCat(
          "the signature has ", bytes.size(),
          " bytes: likely r||s with a recovery byte, "
          "last as in Ethereum or first as in Bitcoin; drop that, and use the encoding P1363");
    }
    if (bytes.size() > raw_size && std::ranges::all_of(bytes, [](uint8_t c) {
          return absl::ascii_isgraph(c) || absl::ascii_isspace(c);
        }))
      return "the signature is text, such as hex or base64; decode it first";
  }
  if (encoding == SignatureEncoding::kDer && der_fault != nullptr) {
    return absl::StrCat(
        "the signature is not strict DER: ", der_fault,
        bytes.size() == raw_size ? "; it has the size of r||s, so try the encoding P1363" : "");
  }
  if (encoding == SignatureEncoding::kP1363 && bytes.size() != raw_size) {
    return absl::StrCat(
        "the signature has ", bytes.size(), " bytes; r||s (P1363) on ", curve.name, " has ",
        raw_size,
        der_fault == nullptr ? "; it is DER, so try that encoding" : ", leading zeros included");
  }
  return absl::StrCat("r or s is out of range: both must be above 0 and below the order n of ",
                      curve.name);
}

bool HasHighS(const Curve& curve, const Signature& signature) {
  return IsLess(ShiftRight(curve.n, 1), signature.s) != 0;
}

}  // namespace pathseal::crypto
