#define OPENSSL_SUPPRESS_DEPRECATED  // EC_KEY is the short way to a key from raw numbers.
#include "tests/differential/oracle.h"

#include <openssl/err.h>
#include <openssl/evp.h>

#include <cstdlib>
#include <stdexcept>
#include <unordered_map>

#include "absl/strings/str_cat.h"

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

std::shared_ptr<EVP_PKEY_CTX> ContextOf(const std::shared_ptr<EVP_PKEY>& key) {
  return {EVP_PKEY_CTX_new(key.get(), nullptr), EVP_PKEY_CTX_free};
}

std::shared_ptr<BIGNUM> Hex(const char* digits) {
  BIGNUM* number = nullptr;
  Check(BN_hex2bn(&number, digits) > 0);
  return {number, BN_free};
}

// OpenSSL has no name for it, but checks that the parameters make sense.
EC_GROUP* NewCurve2251() {
  EC_GROUP* group = EC_GROUP_new_curve_GF2m(((Big(1) << 251) + 0b10010101).get(), Big(0).get(),
                                            Big(0x2387).get(), Context());
  const std::shared_ptr<EC_POINT> base(
      EC_POINT_hex2point(group,
                         "04"
                         "06ad0278d8686f4ba4250b2de565f0a373aa54d9a154abefacb90dc03501d57c"
                         "050b1d29dad5616363249f477b05a1592ba16045be1a9f218180c5150abe8573",
                         nullptr, Context()),
      EC_POINT_free);
  const auto order = Hex("1fffffffffffffffffffffffffffffff3e3aa131a2e1a8200bef3b9abb767e1");
  Check(EC_GROUP_set_generator(group, base.get(), order.get(), Big(4).get()) == 1 &&
        EC_GROUP_check(group, Context()) == 1);
  return group;
}

EC_GROUP* NewGroup(const std::string& name) {
  if (name == "CURVE2251") return NewCurve2251();
  const int nist = EC_curve_nist2nid(name.c_str());
  return EC_GROUP_new_by_curve_name(nist != NID_undef ? nist : OBJ_sn2nid(name.c_str()));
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

Big operator/(const Big& a, const Big& b) {
  Big out;
  Check(BN_div(out.value_.get(), nullptr, a.get(), b.get(), Context()) == 1);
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

Oracle::Oracle(std::string_view name, Memory memory)
    : name_(name), memory_(memory), group_(NewGroup(name_), EC_GROUP_free) {
  Check(EC_GROUP_get_curve(group_.get(), p_.value_.get(), nullptr, nullptr, Context()) == 1);
  Check(EC_GROUP_get_order(group_.get(), n_.value_.get(), Context()) == 1);
  if (EC_GROUP_get_field_type(group_.get()) == NID_X9_62_characteristic_two_field)
    p_ = Big(1) << EC_GROUP_get_degree(group_.get());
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

std::string Oracle::Encode(const PointPtr& point, point_conversion_form_t form) const {
  std::string out(200, 0);
  out.resize(EC_POINT_point2oct(group_.get(), point.get(), form, Out(out), out.size(), Context()));
  return out;
}

std::string Oracle::Recall(const std::string& question,
                           const std::function<std::string()>& answer) const {
  if (memory_ == kForget) return answer();
  static auto& answers = *new std::unordered_map<std::string, std::string>;
  const auto [entry, is_new] = answers.try_emplace(name_ + question);
  if (is_new) entry->second = answer();
  return entry->second;
}

std::string Oracle::Multiply(const Big& u, const Big& v, std::string_view point) const {
  return Recall(absl::StrCat("*", (u % n_).ToBytes(80), (v % n_).ToBytes(80), point), [&] {
    const PointPtr out = NewPoint(), base = point.empty() ? nullptr : Decode(point);
    Check(EC_POINT_mul(group_.get(), out.get(), (u % n_).get(), base.get(),
                       base ? (v % n_).get() : nullptr, Context()) == 1);
    return Encode(out);
  });
}

std::string Oracle::Add(std::string_view a, std::string_view b) const {
  const PointPtr out = NewPoint();
  Check(EC_POINT_add(group_.get(), out.get(), Decode(a).get(), Decode(b).get(), Context()) == 1);
  return Encode(out);
}

std::optional<std::string> Oracle::Decompress(const Big& x, bool y_bit) const {
  const std::string point = Recall(absl::StrCat("d", x.ToBytes(80), y_bit), [&] {
    const PointPtr out = NewPoint();
    const int found =
        EC_POINT_set_compressed_coordinates(group_.get(), out.get(), x.get(), y_bit, Context());
    ERR_clear_error();
    return found == 1 ? Encode(out) : "";
  });
  return point.empty() ? std::nullopt : std::optional(point);
}

std::optional<std::string> Oracle::PointWithX(const Big& x, bool y_bit) const {
  const std::optional<std::string> point = Decompress(x, y_bit);
  return point && SmallOrderPart(*point).size() == 1 ? point : std::nullopt;
}

std::string Oracle::Compress(std::string_view point) const {
  return Encode(Decode(point), POINT_CONVERSION_COMPRESSED);
}

std::string Oracle::SmallOrderPart(std::string_view point) const {
  if (BN_is_one(EC_GROUP_get0_cofactor(group_.get()))) return {'\0'};
  return Recall(absl::StrCat("n", point), [&] {
    const PointPtr sum = NewPoint();
    Check(EC_POINT_mul(group_.get(), sum.get(), nullptr, Decode(point).get(), (n_ - 1).get(),
                       Context()) == 1);
    return Add(Encode(sum), point);
  });
}

std::string Oracle::CofactorEcdh(const Big& d, std::string_view peer) const {
  const std::shared_ptr<EC_KEY> key(EC_KEY_new(), EC_KEY_free);
  Check(EC_KEY_set_group(key.get(), group_.get()) == 1 &&
        EC_KEY_set_private_key(key.get(), d.get()) == 1);
  EC_KEY_set_flags(key.get(), EC_FLAG_COFACTOR_ECDH);
  std::string out(peer.size() / 2, 0);
  Check(ECDH_compute_key(out.data(), out.size(), Decode(peer).get(), key.get(), nullptr) > 0);
  return out;
}

std::string Oracle::Der(const Big& r, const Big& s) {
  const std::shared_ptr<ECDSA_SIG> signature(ECDSA_SIG_new(), ECDSA_SIG_free);
  Check(ECDSA_SIG_set0(signature.get(), BN_dup(r.get()), BN_dup(s.get())) == 1);
  std::string out(i2d_ECDSA_SIG(signature.get(), nullptr), 0);
  uint8_t* end = Out(out);
  i2d_ECDSA_SIG(signature.get(), &end);
  return out;
}

std::string Oracle::DigestFor(const Big& e) const {
  const size_t width = BN_num_bytes(n_.get());
  return (e << (8 * width - BN_num_bits(n_.get()))).ToBytes(width);
}

Oracle::Signed Oracle::Craft(const Big& u1, const Big& u2, const Big& x) const {
  const bool is_sm2 = name_ == "SM2";
  const Big r = is_sm2 ? (u2 - u1) % n_ : x;
  const Big s = (is_sm2 ? u1 : r * Inverse(u2, n_)) % n_;
  return {DigestFor((is_sm2 ? r - x : u1 * s) % n_), Der(r, s), r == 0 || s == 0};
}

// The key takes its scheme from its curve.
std::shared_ptr<EVP_PKEY> Oracle::Key(std::string_view point, const Big* d) const {
  const std::shared_ptr<EC_KEY> numbers(EC_KEY_new(), EC_KEY_free);
  std::shared_ptr<EVP_PKEY> key(EVP_PKEY_new(), EVP_PKEY_free);
  Check(EC_KEY_set_group(numbers.get(), group_.get()) == 1 &&
        EC_KEY_set_public_key(numbers.get(), Decode(point).get()) == 1 &&
        (d == nullptr || EC_KEY_set_private_key(numbers.get(), d->get()) == 1) &&
        EVP_PKEY_set1_EC_KEY(key.get(), numbers.get()) == 1);
  return key;
}

std::string Oracle::Sign(const Big& d, std::string_view digest) const {
  return Recall(absl::StrCat("s", d.ToBytes(80), digest), [&] {
    const auto context = ContextOf(Key(Multiply(d), &d));
    std::string out(200, 0);
    size_t size = out.size();
    Check(EVP_PKEY_sign_init(context.get()) == 1 &&
          EVP_PKEY_sign(context.get(), Out(out), &size, In(digest), digest.size()) == 1);
    return out.substr(0, size);
  });
}

bool Oracle::Verify(std::string_view key, std::string_view digest,
                    std::string_view signature) const {
  return "valid" == Recall(absl::StrCat("v", key, digest.size(), ":", digest, signature), [&] {
           const auto context = ContextOf(Key(key));
           Check(EVP_PKEY_verify_init(context.get()) == 1);
           const int result = EVP_PKEY_verify(context.get(), In(signature), signature.size(),
                                              In(digest), digest.size());
           ERR_clear_error();
           return result == 1 ? "valid" : "";
         });
}

bool Oracle::VerifySm2Message(std::string_view key, std::string_view id, std::string_view message,
                              std::string_view signature) const {
  const std::shared_ptr<EVP_MD_CTX> hashing(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  EVP_PKEY_CTX* context;
  Check(EVP_DigestVerifyInit(hashing.get(), &context, EVP_sm3(), nullptr, Key(key).get()) == 1 &&
        EVP_PKEY_CTX_set1_id(context, id.data(), id.size()) == 1);
  const int result =
      EVP_DigestVerify(hashing.get(), In(signature), signature.size(), In(message), message.size());
  ERR_clear_error();
  return result == 1;
}

}  // namespace pathseal::crypto
