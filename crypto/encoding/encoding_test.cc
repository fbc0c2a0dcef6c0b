// OpenSSL writes what we read, and reads what we write.
#include <gtest/gtest.h>
#include <openssl/core_names.h>
#include <openssl/encoder.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <memory>
#include <random>
#include <string>
#include <string_view>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/digits.h"
#include "base/wiping.h"
#include "crypto/curves/registry.h"
#include "crypto/encoding/csr.h"
#include "crypto/encoding/key_file.h"
#include "crypto/encoding/pem.h"
#include "crypto/encoding/private_key_signs.h"
#include "crypto/encoding/public_key.h"
#include "crypto/encoding/secret_text.h"

namespace pathseal::crypto {
namespace {

using std::string_literals::operator""s;
using Pkey = std::shared_ptr<EVP_PKEY>;

Pkey Own(EVP_PKEY* key) { return {key, EVP_PKEY_free}; }
Pkey NewEc(const char* curve = "P-256") { return Own(EVP_EC_gen(curve)); }

Pkey Explicit(const Pkey& key) {
  EVP_PKEY_set_utf8_string_param(key.get(), OSSL_PKEY_PARAM_EC_ENCODING, "explicit");
  return key;
}

std::string Encode(const Pkey& key, int selection, const char* format, const char* structure,
                   bool encrypt = false) {
  OSSL_ENCODER_CTX* context =
      OSSL_ENCODER_CTX_new_for_pkey(key.get(), selection, format, structure, nullptr);
  if (encrypt) {
    OSSL_ENCODER_CTX_set_cipher(context, "AES-128-CBC", nullptr);
    OSSL_ENCODER_CTX_set_passphrase(context, AsBytes("secret").data(), 6);
  }
  uint8_t* data = nullptr;
  size_t size = 0;
  EXPECT_EQ(OSSL_ENCODER_to_data(context, &data, &size), 1);
  std::string encoded(AsString({data, size}));
  OPENSSL_free(data);
  OSSL_ENCODER_CTX_free(context);
  return encoded;
}

std::string Spki(const Pkey& key, const char* format = "DER") {
  return Encode(key, EVP_PKEY_PUBLIC_KEY, format, "SubjectPublicKeyInfo");
}
std::string Pkcs8(const Pkey& key, const char* format = "DER", bool encrypt = false) {
  return Encode(key, EVP_PKEY_KEYPAIR, format, "PrivateKeyInfo", encrypt);
}
std::string Traditional(const Pkey& key, const char* format = "DER", bool encrypt = false) {
  return Encode(key, EVP_PKEY_KEYPAIR, format, "type-specific", encrypt);
}

std::string Certificate(const Pkey& key, int version = X509_VERSION_3,
                        std::string_view subject = "self", std::string_view issuer = "self") {
  const std::shared_ptr<X509> certificate(X509_new(), X509_free);
  X509_set_version(certificate.get(), version);
  X509_gmtime_adj(X509_getm_notBefore(certificate.get()), 0);
  X509_gmtime_adj(X509_getm_notAfter(certificate.get()), 1);
  for (const auto& [name, text] : {std::pair(X509_get_subject_name(certificate.get()), subject),
                                   {X509_get_issuer_name(certificate.get()), issuer}}) {
    X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, AsBytes(text).data(), text.size(), -1, 0);
  }
  X509_set_pubkey(certificate.get(), key.get());
  X509_sign(certificate.get(), key.get(), EVP_sha256());
  std::string der(i2d_X509(certificate.get(), nullptr), 0);
  auto* out = reinterpret_cast<uint8_t*>(der.data());
  i2d_X509(certificate.get(), &out);
  return der;
}

std::string Pem(std::string_view label, const std::string& der) {
  return EncodePem(label, AsBytes(der));
}

std::string Utf16(std::string_view ascii, bool big_endian) {
  std::string wide;
  for (const char c : ascii) wide += big_endian ? std::string{0, c} : std::string{c, 0};
  return wide;
}

// What the file was read as, or why it was not.
std::string Read(const std::string& file) {
  const absl::StatusOr<AnyKey> key = ParseKeyFile(AsBytes(file), BestBackend());
  if (!key.ok()) {
    EXPECT_EQ(key.status().code(), absl::StatusCode::kInvalidArgument);
    return std::string(key.status().message());
  }
  if (const auto* public_key = std::get_if<PublicKey>(&*key)) return EncodeSpki(*public_key);
  return "private " + EncodeSpki(std::get<PrivateKey>(*key).public_key());
}

std::string ReadPublic(const std::string& data, std::string_view curve = {}) {
  const absl::StatusOr<PublicKey> key = ParsePublicKey(AsBytes(data), curve);
  return key.ok() ? EncodeSpki(*key) : std::string(key.status().message());
}

#define EXPECT_SAYS(message, words) EXPECT_PRED2(Says, message, words)
bool Says(const std::string& message, const char* words) {
  return absl::StrContains(message, words);
}

TEST(PublicKeyTest, ReadsEveryForm) {
  const Pkey key = NewEc();
  const std::string spki = Spki(key);
  const auto link = [](const Pkey& own, const char* subject, const char* issuer) {
    return Pem("CERTIFICATE", Certificate(own, X509_VERSION_3, subject, issuer));
  };
  const std::string leaf = link(key, "leaf", "ca"), ca = link(NewEc(), "ca", "root"),
                    root = link(NewEc(), "root", "root");
  for (const std::string& unclear :
       {root + leaf, absl::StrCat(leaf, link(NewEc(), "other", "ca"), ca)}) {
    EXPECT_SAYS(ReadPublic(unclear), "not one chain");
  }
  for (const std::string& form :
       {spki, Spki(key, "PEM"), Certificate(key), Certificate(key, X509_VERSION_1),
        absl::StrCat(leaf, ca, root), absl::StrCat(root, ca, leaf), absl::StrCat(ca, leaf, leaf)}) {
    EXPECT_EQ(ReadPublic(form), spki);
    EXPECT_EQ(ReadPublic(form, "prime256v1"), spki);
    EXPECT_EQ(Read(form), spki);
  }
  EXPECT_EQ(Pem("PUBLIC KEY", spki), Spki(key, "PEM"));
  EXPECT_EQ(ReadPublic(spki.substr(26), "p-256"), spki);

  EVP_PKEY_set_utf8_string_param(key.get(), OSSL_PKEY_PARAM_EC_POINT_CONVERSION_FORMAT,
                                 "compressed");
  ASSERT_EQ(Spki(key).size(), 59u);
  EXPECT_EQ(ReadPublic(Spki(key)), spki);
  EXPECT_EQ(ReadPublic(Spki(key).substr(26), "P-256"), spki);
  EXPECT_EQ(Read(Traditional(key)), "private " + spki);
}

TEST(PublicKeyTest, NamesWhatIsWrong) {
  const Pkey key = NewEc();
  std::string spki = Spki(key);
  EXPECT_SAYS(ReadPublic(spki.substr(26)), "needs its curve");
  EXPECT_SAYS(ReadPublic(spki.substr(27), "P-256"), "put 0x04 before");
  EXPECT_SAYS(ReadPublic(spki, "P-257"), "P-257");
  EXPECT_SAYS(ReadPublic(Pkcs8(key, "PEM")), "private key where a public key belongs");
  EXPECT_SAYS(ReadPublic("\0"s, "P-256"), "infinity");
  spki.back() ^= 1;
  EXPECT_FALSE(ParseSpki(AsBytes(spki)).ok());
}

TEST(KeyFileTest, ReadsPrivateKeysAsPeopleSaveThem) {
  const Pkey key = NewEc();
  const std::string pem = Traditional(key, "PEM");
  const std::string crlf = absl::StrReplaceAll(pem, {{"\n", "\r\n"}});
  for (const std::string& file : {
           Pkcs8(key),
           Pkcs8(key, "PEM"),
           Traditional(key),
           pem,
           crlf,
           "\xef\xbb\xbf" + crlf,
           "\xff\xfe" + Utf16(crlf, false),
           "\xfe\xff" + Utf16(crlf, true),
           absl::StrReplaceAll(pem, {{"\n", "\r"}}),
           absl::StrReplaceAll(pem, {{"\n", ""}}),
           absl::StrReplaceAll(pem, {{"\n", " \n\n\t  "}}),
           "0 errors. Caf\xe9's key:\n" + pem + "Regards\n",
           Encode(key, EVP_PKEY_KEY_PARAMETERS, "PEM", "type-specific") + pem,
           Pem("CERTIFICATE", Certificate(NewEc())) + pem,
       }) {
    EXPECT_EQ(Read(file), "private " + Spki(key));
  }
  for (const bool big_endian : {false, true}) {
    EXPECT_TRUE(absl::StrContains(Read(Utf16(pem, big_endian)), "without a byte-order mark"));
    EXPECT_TRUE(HoldsPrivateKey(AsBytes(Utf16(pem, big_endian))));
  }
}

TEST(KeyFileTest, NamesWhatIsWrong) {
  const Pkey key = NewEc();
  const Pkey rsa = Own(EVP_RSA_gen(1024));
  const std::string der = Traditional(key);
  const std::string pem = Traditional(key, "PEM");
  const std::string other_point = Spki(NewEc()).substr(26);

  EXPECT_SAYS(Read(Pkcs8(key, "DER", true)), "encrypted");
  EXPECT_SAYS(Read(Pkcs8(key, "PEM", true)), "encrypted");
  EXPECT_SAYS(Read(Traditional(key, "PEM", true)), "encrypted");
  for (const std::string& file :
       {Pkcs8(rsa), Traditional(rsa, "PEM"), Spki(rsa), Certificate(rsa)}) {
    EXPECT_SAYS(Read(file), "algorithm is RSA");
  }
  EXPECT_SAYS(Read(Pkcs8(Own(EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519")))), "Ed25519");
  EXPECT_SAYS(Read(Pkcs8(NewEc("brainpoolP256r1"))), "curve is brainpoolP256r1");
  EXPECT_SAYS(Read(Traditional(Explicit(NewEc("brainpoolP256r1")))), "no known curve");
  EXPECT_SAYS(Read(der.substr(0, der.size() - 65) + other_point), "does not match");
  EXPECT_SAYS(Read(pem + Pkcs8(NewEc(), "PEM")), "2 keys");
  EXPECT_SAYS(Read(pem.substr(0, 100)), "cut short");
  EXPECT_SAYS(Read(der.substr(0, 100)), "cut short");
  EXPECT_SAYS(Read(der + "\n"), "stray bytes");
  EXPECT_SAYS(Read(pem.substr(0, 50) + "!" + pem.substr(51)), "not base64");
  EXPECT_SAYS(Read(pem.substr(31)), "without its BEGIN");
  EXPECT_SAYS(Read(Pem("OPENSSH PRIVATE KEY", "openssh-key-v1")), "OpenSSH");
  EXPECT_SAYS(Read(Pem("X509 CRL", der)), "X509 CRL");
  EXPECT_SAYS(Read(""), "empty");
}

TEST(KeyFileTest, ReadsEveryCurveSpeltOut) {
  for (const Curve* curve : AllCurves()) {
    if (curve->oid.empty() || curve->scheme == Scheme::kSm2) continue;
    const Pkey key = NewEc(std::string(curve->name).c_str());
    const std::string spki = Spki(key);
    EXPECT_EQ(Read(Pkcs8(Explicit(key))), "private " + spki) << curve->name;
    EVP_PKEY_set_utf8_string_param(key.get(), OSSL_PKEY_PARAM_EC_POINT_CONVERSION_FORMAT,
                                   "compressed");
    EXPECT_EQ(Read(Spki(key)), spki) << curve->name;
  }
}

TEST(KeyFileTest, RefusesEveryChangeToASpeltOutCurve) {
  const std::string unnamed =
      EncodeSpki(PrivateKey::Generate(**FindCurve("CURVE2251"), BestBackend()).public_key());
  // Neither has a seed, which would not matter.
  for (const std::string& spki : {unnamed, Spki(Explicit(NewEc("secp256k1")))}) {
    ASSERT_TRUE(ParseSpki(AsBytes(spki)).ok());
    for (size_t at = 0; at < spki.size(); ++at) {
      std::string changed = spki;
      changed[at] ^= 1;
      EXPECT_FALSE(ParseSpki(AsBytes(changed)).ok()) << at;
    }
  }
}

TEST(KeyFileTest, RefusesScalarsOutsideTheGroup) {
  const auto with_scalar = [](std::string_view hex) {
    return *DecodeHex("30310201010420"s.append(hex).append("a00a06082a8648ce3d030107"));
  };
  constexpr std::string_view kOrder =
      "ffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551";
  const auto is_taken = [&](std::string_view hex) {
    return Read(with_scalar(hex)).starts_with("private 0");
  };
  EXPECT_FALSE(is_taken(std::string(64, '0')));
  EXPECT_FALSE(is_taken(kOrder));
  EXPECT_TRUE(is_taken(std::string(kOrder.substr(0, 63)) + "0"));
}

TEST(KeyFileTest, DamageNeverYieldsAnotherKey) {
  const Pkey key = NewEc();
  std::mt19937 random(1);
  for (const std::string& clean :
       {Pkcs8(key), Traditional(key), Pkcs8(key, "PEM"), Spki(key), Certificate(key)}) {
    for (size_t at = 0; at < clean.size(); ++at) {
      std::string file = clean;
      file[at] ^= 1 << random() % 8;
      for (const std::string& damaged : {file, clean.substr(0, at)}) {
        const bool refused = !ParseKeyFile(AsBytes(damaged), BestBackend()).ok();
        EXPECT_TRUE(refused || Read(damaged) == Read(clean)) << at;
      }
    }
  }
}

TEST(KeyFileTest, WritesPkcs8AsOpenSslDoes) {
  const std::string der = Pkcs8(NewEc());
  const AnyKey key = *ParseKeyFile(AsBytes(der), BestBackend());
  EXPECT_EQ(AsString(EncodePkcs8(std::get<PrivateKey>(key))), der);
}

TEST(PemTest, TakesExactlyTheDigitsOfBase64) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  for (int byte = 0; byte < 256; ++byte) {
    const char c = static_cast<char>(byte);
    const auto blocks = ParsePem(AsBytes("-----BEGIN X-----\nAAAA"s + c + "A\n-----END X-----"));
    ASSERT_EQ(blocks.ok(), absl::StrContains(kDigits, c)) << byte;
    if (blocks.ok()) EXPECT_EQ(blocks->at(0).der.at(3), kDigits.find(c) << 2);
  }
  std::mt19937 random(2);
  for (std::string der = "x"; der.size() < 100; der += static_cast<char>(random())) {
    EXPECT_EQ(AsString(ParsePem(AsBytes(Pem("X", der))).value().at(0).der), der);
  }
}

TEST(CsrTest, OpenSslAcceptsIt) {
  const PrivateKey key = PrivateKey::Generate(P256(), BestBackend());
  const std::string der = CreateRouterCsr(key, BestBackend(), 4'200'000'010, 0xc0000201).value();
  const uint8_t* in = AsBytes(der).data();
  const std::shared_ptr<X509_REQ> request(d2i_X509_REQ(nullptr, &in, der.size()), X509_REQ_free);
  ASSERT_NE(request, nullptr);
  const Pkey subject_key = Own(X509_REQ_get_pubkey(request.get()));
  EXPECT_EQ(Spki(subject_key), EncodeSpki(key.public_key()));
  EXPECT_EQ(X509_REQ_verify(request.get(), subject_key.get()), 1);
  EXPECT_EQ(X509_REQ_get_signature_nid(request.get()), NID_ecdsa_with_SHA256);
  char subject[100];
  X509_NAME_oneline(X509_REQ_get_subject_name(request.get()), subject, sizeof subject);
  EXPECT_STREQ(subject, "/CN=ROUTER-FA56EA0A/serialNumber=C0000201");

  STACK_OF(X509_EXTENSION)* extensions = X509_REQ_get_extensions(request.get());
  int critical = -1;
  auto* usage = static_cast<EXTENDED_KEY_USAGE*>(
      X509V3_get_d2i(extensions, NID_ext_key_usage, &critical, nullptr));
  EXPECT_EQ(OBJ_obj2nid(sk_ASN1_OBJECT_value(usage, 0)), NID_id_kp_bgpsec_router);
  EXPECT_EQ(critical, 0);
  EXTENDED_KEY_USAGE_free(usage);
  sk_X509_EXTENSION_pop_free(extensions, X509_EXTENSION_free);

  EXPECT_SAYS(Read(der), "certificate request");
}

TEST(SecretTextTest, AgreesWithAbseil) {
  const auto plain = [](const std::optional<SecretBytes>& bytes) {
    return bytes ? std::optional(std::string(AsString(*bytes))) : std::nullopt;
  };
  std::mt19937 random(1);
  for (std::string bytes = "a"; bytes.size() < 200; bytes += static_cast<char>(random())) {
    EXPECT_EQ(plain(DecodeSecretHex(" 0X" + absl::BytesToHexString(bytes) + "\r\n")), bytes);
    EXPECT_EQ(plain(DecodeSecretBase64(absl::Base64Escape(bytes) + "\n")), bytes);
    EXPECT_EQ(plain(DecodeSecretBase64(absl::WebSafeBase64Escape(bytes))), bytes);
  }
  for (int c = 0; c < 256; ++c) {
    const std::string text = {'A', static_cast<char>(c), 'b', '0'};
    EXPECT_EQ(plain(DecodeSecretHex(text)), DecodeHex(text)) << c;
    if (c != 0) EXPECT_EQ(plain(DecodeSecretBase64(text)), DecodeBase64(text)) << c;
  }
}

}  // namespace
}  // namespace pathseal::crypto
