#include "crypto/scheme/keys.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/wiping.h"
#include "crypto/scheme/hash.h"
#include "crypto/scheme/internal.h"
#include "crypto/scheme/random.h"

namespace pathseal::crypto {
namespace {

constexpr uint8_t kEvenY = 2, kOddY = 3, kUncompressed = 4;

template <class... Parts>
absl::Status BadPoint(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat("the public key ", parts...));
}

// SM2 divides by 1 + d.
Integer KeyLimit(const Curve& curve) {
  return curve.scheme == Scheme::kSm2 ? Difference(curve.n, {1}) : curve.n;
}

}  // namespace

absl::StatusOr<PublicKey> PublicKey::FromSec1(const Curve& curve, ByteView encoded) {
  if (encoded.empty()) return BadPoint("is empty");
  const uint8_t form = encoded[0];
  const size_t width = curve.field_bytes();
  if (form == 0 && encoded.size() == 1) return BadPoint("is the point at infinity");
  if (form != kUncompressed && form != kEvenY && form != kOddY) {
    if (encoded.size() == 2 * width) return BadPoint("lacks the byte 04 that goes before x and y");
    return BadPoint("starts with the byte ", absl::Hex(form, absl::kZeroPad2),
                    "; a SEC 1 point starts with 02, 03 or 04");
  }
  const bool compressed = form != kUncompressed;
  const size_t size = 1 + (compressed ? 1 : 2) * width;
  if (encoded.size() != size) {
    return BadPoint("has ", encoded.size(), " bytes; ",
                    compressed ? "a compressed " : "an uncompressed ", curve.name, " point has ",
                    size);
  }

  Point point = {FromBigEndian(encoded.subspan(1, width)),
                 FromBigEndian(encoded.subspan(1 + width))};
  if (IsLess(point.x, curve.p) == 0 || IsLess(point.y, curve.p) == 0) {
    return BadPoint("has a coordinate that is not below the field size p of ", curve.name);
  }
  const KernelTable& kernels = KernelsFor(curve, BestBackend(), 1);
  const Membership membership = compressed ? kernels.decompress_vartime(form == kOddY, point)
                                           : kernels.membership_vartime(point);
  if (membership == Membership::kOffCurve) return BadPoint("is not on the curve ", curve.name);
  if (membership == Membership::kOutsideSubgroup)
    return BadPoint("is on ", curve.name, ", but outside its subgroup of prime order");
  return PublicKey(curve, point);
}

std::string PublicKey::ToSec1() const {
  const size_t width = curve_->field_bytes();
  std::string encoded(1 + 2 * width, kUncompressed);
  const std::span bytes(reinterpret_cast<uint8_t*>(encoded.data()), encoded.size());
  ToBigEndian(point_.x, bytes.subspan(1, width));
  ToBigEndian(point_.y, bytes.subspan(1 + width));
  return encoded;
}

Ski PublicKey::ComputeSki() const {
  Ski ski;
  std::ranges::copy(ComputeDigest(Hash::kSha1, {AsBytes(ToSec1())}).view(), ski.begin());
  return ski;
}

PrivateKey::PrivateKey(const Curve& curve, const Integer& d, const Point& point)
    : public_key_(curve, point) {
  *d_ = d;
}

std::vector<PrivateKey> PrivateKey::FromScalars(const Curve& curve, Backend backend,
                                                std::span<const Integer> scalars) {
  std::vector<Point> points(scalars.size());
  KernelsFor(curve, backend, scalars.size()).mul_base(scalars, points);
  std::vector<PrivateKey> keys;
  keys.reserve(scalars.size());
  // Safe to reveal: it is the public key.
  for (size_t i = 0; i < scalars.size(); ++i)
    keys.push_back({curve, scalars[i], Declassify(points[i])});
  return keys;
}

PrivateKey PrivateKey::Generate(const Curve& curve, Backend backend) {
  return std::move(GenerateBatch(curve, backend, 1)[0]);
}

std::vector<PrivateKey> PrivateKey::GenerateBatch(const Curve& curve, Backend backend,
                                                  size_t count) {
  return WipingStack(MultiplyStackBytes(curve), [&] {
    return FromScalars(curve, backend, RandomScalars(KeyLimit(curve), count));
  });
}

absl::StatusOr<PrivateKey> PrivateKey::FromBytes(const Curve& curve, Backend backend,
                                                 ByteView scalar) {
  return WipingStack(MultiplyStackBytes(curve), [&]() -> absl::StatusOr<PrivateKey> {
    const size_t padding = scalar.size() - std::min(scalar.size(), curve.order_bytes());
    Integer excess{};
    for (const uint8_t byte : scalar.first(padding)) excess[0] |= byte;
    Secret<Integer> d;
    *d = FromBigEndian(scalar.subspan(padding));
    // Safe to reveal: a refused key is never used.
    if (Declassify(IsInRange(*d, KeyLimit(curve)) & IsZero(excess)) == 0) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the private key is out of range: it must be above 0 and below ",
          curve.scheme == Scheme::kSm2 ? "n - 1, for " : "", "the order n of ", curve.name));
    }
    return std::move(FromScalars(curve, backend, {&*d, 1})[0]);
  });
}

SecretBytes PrivateKey::ExportSecret() const {
  SecretBytes bytes(curve().order_bytes());
  ToBigEndian(*d_, bytes);
  return bytes;
}

Fingerprint PrivateKey::ComputeFingerprint() const {
  return WipingStack(MultiplyStackBytes(curve()), [&] {
    const ByteView scalar(reinterpret_cast<const uint8_t*>(d_->data()), sizeof(Integer));
    Fingerprint fingerprint;
    std::ranges::copy(
        ComputeDigest(Hash::kSha256, {AsBytes("Pathseal fingerprint"), scalar}).view(),
        fingerprint.begin());
    // Safe to reveal: whoever guesses a scalar can check it against the public key anyway.
    return Declassify(fingerprint);
  });
}

}  // namespace pathseal::crypto
