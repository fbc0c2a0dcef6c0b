// OpenSSL's view of a curve: the reference that the differential tests trust.
#pragma once

#include <openssl/bn.h>
#include <openssl/ec.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <string_view>

namespace pathseal::crypto {

// A signed integer of any size.
class Big {
 public:
  Big(int64_t value = 0);  // NOLINT(google-explicit-constructor)
  static Big FromBytes(std::string_view big_endian);
  std::string ToBytes(size_t width) const;
  const BIGNUM* get() const { return value_.get(); }

  friend Big operator+(const Big& a, const Big& b);
  friend Big operator-(const Big& a, const Big& b);
  friend Big operator*(const Big& a, const Big& b);
  friend Big operator/(const Big& a, const Big& b);
  friend Big operator%(const Big& a, const Big& m);  // Never negative.
  friend Big operator<<(const Big& a, size_t bits);
  friend Big operator>>(const Big& a, size_t bits);
  friend Big Inverse(const Big& a, const Big& m);
  friend bool operator==(const Big& a, const Big& b) { return BN_cmp(a.get(), b.get()) == 0; }
  friend bool operator<(const Big& a, const Big& b) { return BN_cmp(a.get(), b.get()) < 0; }

 private:
  friend class Oracle;
  std::shared_ptr<BIGNUM> value_;
};

// Points are in SEC 1 form, and signatures in DER.
class Oracle {
 public:
  // Back ends ask the same questions, and OpenSSL is slow on most curves.
  enum Memory { kForget, kRemember };
  explicit Oracle(std::string_view name, Memory memory = kForget);

  const Big& p() const { return p_; }  // The field's size.
  const Big& n() const { return n_; }

  // These two repeat from run to run. A scalar lies in [1, n-1].
  std::string RandomBytes(size_t size);
  Big RandomScalar();

  // u*G + v*point.
  std::string Multiply(const Big& u, const Big& v = 0, std::string_view point = {}) const;
  std::string Add(std::string_view a, std::string_view b) const;

  // Any point of the curve, by SEC 1's compression; and only one of order n.
  std::optional<std::string> Decompress(const Big& x, bool y_bit) const;
  std::optional<std::string> PointWithX(const Big& x, bool y_bit) const;
  std::string Compress(std::string_view point) const;

  // n times any point of the curve: what it has outside the subgroup.
  std::string SmallOrderPart(std::string_view point) const;

  std::string CofactorEcdh(const Big& d, std::string_view peer) const;
  static Big XOf(std::string_view point) {
    return Big::FromBytes(point.substr(1, point.size() / 2));
  }

  static std::string Der(const Big& r, const Big& s);

  // The digest that stands for the number e < n.
  std::string DigestFor(const Big& e) const;

  // A signature whose check compares the abscissa of u1*G + u2*key with x, for any key.
  struct Signed {
    std::string digest, signature;
    bool has_a_zero;
  };
  Signed Craft(const Big& u1, const Big& u2, const Big& x) const;

  // By SM2 on its curve, and otherwise by ECDSA.
  std::string Sign(const Big& d, std::string_view digest) const;
  bool Verify(std::string_view key, std::string_view digest, std::string_view signature) const;
  bool VerifySm2Message(std::string_view key, std::string_view id, std::string_view message,
                        std::string_view signature) const;

 private:
  using PointPtr = std::shared_ptr<EC_POINT>;
  PointPtr NewPoint() const { return {EC_POINT_new(group_.get()), EC_POINT_free}; }
  PointPtr Decode(std::string_view point) const;
  std::string Encode(const PointPtr& point,
                     point_conversion_form_t form = POINT_CONVERSION_UNCOMPRESSED) const;
  std::shared_ptr<EVP_PKEY> Key(std::string_view point, const Big* d = nullptr) const;
  std::string Recall(const std::string& question, const std::function<std::string()>& answer) const;

  std::string name_;
  Memory memory_;
  std::shared_ptr<EC_GROUP> group_;
  Big p_, n_;
  std::mt19937_64 random_{1};
};

}  // namespace pathseal::crypto
