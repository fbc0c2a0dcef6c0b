#define OPENSSL_SUPPRESS_DEPRECATED  // EC_KEY is the short way to ECDSA on raw numbers.
#include "tests/differential/oracle.h"

#include <openssl/err.h>

#include <cstdlib>
#include <stdexcept>

namespace pathseal::crypto {
namespace {

void Check(bool ok) {
  if (!ok) throw std::runtime_error(ERR_error_string(ERR_get_error(), nullptr));
}

BN_CTX* Context() {
  static const std::shared_ptr<BN_CTX> context(BN_CTX_new(), BN_CTX_free);
  return context.get();
}

const uint8_t* In(std::string_view bytes) { return reinterpret_cast<const uint8_t*>(bytes.data()); }
uint8_t* Out(std::string& bytes) { return reinterpret_cast<uint8_t*>(bytes.data()); }

std::shared_ptr<EC_KEY> NewKey(const EC_GROUP* group) {
  std::shared_ptr<EC_KEY> key(EC_KEY_new(), EC_KEY_free);
  Check(EC_KEY_set_group(key.get(), group) == 1);
  return key;
}

}  // namespace

Big::Big(int64_t value) : value_(BN_new(), BN_free) {
  Check(BN_set_word(value_.get(), std::abs(value)) == 1);
  BN_set_negative(value_.get(), value < 0);
}

Big Big::FromBytes(std::string_view big_endian) {
  Big out;
  Check(BN_bin2bn(In(big_endian), big_endian.size(), out.value_.get()) != nullptr);
  return out;
}

std::string Big::ToBytes(size_t width) const {
  std::string out(width, 0);
  Check(BN_bn2binpad(get(), Out(out), width) >= 0);
  return out;
}

Big operator+(const Big& a, const Big& b) {
  Big out;
  Check(BN_add(out.value_.get(), a.get(), b.get()) == 1);
  return out;
}

Big operator-(const Big& a, const Big& b) { return a + b * -1; }

Big operator*(const Big& a, const Big& b) {
  Big out;
  Check(BN_mul(out.value_.get(), a.get(), b.get(), Context()) == 1);
  return out;
}

Big operator%(const Big& a, const Big& m) {
  Big out;
  Check(BN_nnmod(out.value_.get(), a.get(), m.get(), Context()) == 1);
  return out;
}

Big operator<<(const Big& a, size_t bits) {
  Big out;
  Check(BN_lshift(out.value_.get(), a.get(), bits) == 1);
  return out;
}

Big operator>>(const Big& a, size_t bits) {
  Big out;
  Check(BN_rshift(out.value_.get(), a.get(), bits) == 1);
  return out;
}

Big Inverse(const Big& a, const Big& m) {
  Big out;
  Check(BN_mod_inverse(out.value_.get(), (a % m).get(), m.get(), Context()) != nullptr);
  return out;
}

Oracle::Oracle(std::string_view nist_name)
    : group_(EC_GROUP_new_by_curve_name(EC_curve_nist2nid(std::string(nist_name).c_str())),
             EC_GROUP_free) {
  Check(EC_GROUP_get_curve(group_.get(), p_.value_.get(), nullptr, nullptr, Context()) == 1);
  Check(EC_GROUP_get_order(group_.get(), n_.value_.get(), Context()) == 1);
}

std::string Oracle::RandomBytes(size_t size) {
  std::string out(size, 0);
  for (char& byte : out) byte = static_cast<char>(random_());
  return out;
}

Big Oracle::RandomScalar() { return Big::FromBytes(RandomBytes(80)) % (n_ - 1) + 1; }

Oracle::PointPtr Oracle::Decode(std::string_view point) const {
  PointPtr out = NewPoint();
  Check(EC_POINT_oct2point(group_.get(), out.get(), In(point), point.size(), Context()) == 1);
  return out;
}

std::string Oracle::Encode(const PointPtr& point) const {
  std::string out(200, 0);
  out.resize(EC_POINT_point2oct(group_.get(), point.get(), POINT_CONVERSION_UNCOMPRESSED, Out(out),
                                out.size(), Context()));
  return out;
}

std::string Oracle::Multiply(const Big& u, const Big& v, std::string_view point) const {
  const PointPtr out = NewPoint(), base = point.empty() ? nullptr : Decode(point);
  Check(EC_POINT_mul(group_.get(), out.get(), (u % n_).get(), base.get(),
                     base ? (v % n_).get() : nullptr, Context()) == 1);
  return Encode(out);
}

std::optional<std::string> Oracle::PointWithX(const Big& x, bool y_is_odd) const {
  const PointPtr out = NewPoint();
  const int found =
      EC_POINT_set_compressed_coordinates(group_.get(), out.get(), x.get(), y_is_odd, Context());
  ERR_clear_error();
  return found == 1 ? std::optional(Encode(out)) : std::nullopt;
}

std::string Oracle::Der(const Big& r, const Big& s) {
  const std::shared_ptr<ECDSA_SIG> signature(ECDSA_SIG_new(), ECDSA_SIG_free);
  Check(ECDSA_SIG_set0(signature.get(), BN_dup(r.get()), BN_dup(s.get())) == 1);
  std::string out(i2d_ECDSA_SIG(signature.get(), nullptr), 0);
  uint8_t* end = Out(out);
  i2d_ECDSA_SIG(signature.get(), &end);
  return out;
}

std::string Oracle::Sign(const Big& d, std::string_view digest) const {
  const auto key = NewKey(group_.get());
  Check(EC_KEY_set_private_key(key.get(), d.get()) == 1);
  std::string out(ECDSA_size(key.get()), 0);
  unsigned size;
  Check(ECDSA_sign(0, In(digest), digest.size(), Out(out), &size, key.get()) == 1);
  return out.substr(0, size);
}

bool Oracle::Verify(std::string_view key, std::string_view digest,
                    std::string_view signature) const {
  const auto ec_key = NewKey(group_.get());
  Check(EC_KEY_set_public_key(ec_key.get(), Decode(key).get()) == 1);
  const int result =
      ECDSA_verify(0, In(digest), digest.size(), In(signature), signature.size(), ec_key.get());
  ERR_clear_error();
  return result == 1;
}

}  // namespace pathseal::crypto
