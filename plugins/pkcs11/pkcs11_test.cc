// The module's functions in this process, with a real server, beside OpenSSL. tests/plugins has
// real callers.
#include <gtest/gtest.h>
#include <openssl/ec.h>
#include <openssl/evp.h>
#include <openssl/x509.h>
#include <p11-kit/pkcs11.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <filesystem>
#include <fstream>
#include <random>
#include <thread>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/bytes.h"
#include "crypto/encoding/x509.h"

namespace pathseal::pkcs11 {
namespace {

using Pkey = crypto::Owned<EVP_PKEY, EVP_PKEY_free>;

// A template's values live as long as the test.
CK_ATTRIBUTE Text(CK_ATTRIBUTE_TYPE type, std::string value) {
  static std::deque<std::string> values;
  std::string& kept = values.emplace_back(std::move(value));
  return {type, kept.data(), kept.size()};
}
CK_ATTRIBUTE Number(CK_ATTRIBUTE_TYPE type, CK_ULONG value) {
  return Text(type, {reinterpret_cast<char*>(&value), sizeof value});
}
CK_ATTRIBUTE Flag(CK_ATTRIBUTE_TYPE type, bool value) { return Text(type, std::string(1, value)); }
using Template = std::vector<CK_ATTRIBUTE>;

CK_BYTE* Bytes(std::string& text) { return reinterpret_cast<CK_BYTE*>(text.data()); }

Pkey Parse(const std::string& spki) {
  const uint8_t* at = AsBytes(spki).data();
  return Pkey(d2i_PUBKEY(nullptr, &at, spki.size()));
}

bool OpenSslVerifies(const std::string& spki, const std::string& digest,
                     const std::string& signature) {
  const crypto::Owned<ECDSA_SIG, ECDSA_SIG_free> pair(ECDSA_SIG_new());
  const auto half = [&](size_t which) {
    return BN_bin2bn(AsBytes(signature).data() + which * signature.size() / 2, signature.size() / 2,
                     nullptr);
  };
  ECDSA_SIG_set0(pair.get(), half(0), half(1));
  const std::string der = crypto::ToDer<ECDSA_SIG>(i2d_ECDSA_SIG, pair.get());
  const crypto::Owned<EVP_PKEY_CTX, EVP_PKEY_CTX_free> context(
      EVP_PKEY_CTX_new(Parse(spki).get(), nullptr));
  return EVP_PKEY_verify_init(context.get()) == 1 &&
         EVP_PKEY_verify(context.get(), AsBytes(der).data(), der.size(), AsBytes(digest).data(),
                         digest.size()) == 1;
}

class Pkcs11Test : public testing::Test {
 protected:
  Pkcs11Test() {
    EXPECT_NE(mkdtemp(folder_.data()), nullptr);
    setenv("PATHSEAL_SERVER", ("unix:" + folder_ + "/pathseald.sock").c_str(), 1);
    StartServer();
    Cli("key create k");
    EXPECT_EQ(C_GetFunctionList(&p11_), CKR_OK);
    EXPECT_EQ(p11_->C_Initialize(nullptr), CKR_OK);
    session_ = Open();
  }
  ~Pkcs11Test() override {
    EXPECT_EQ(p11_->C_Finalize(nullptr), CKR_OK);
    StopServer();
    std::filesystem::remove_all(folder_);
  }

  void StartServer() {
    const std::string log = folder_ + "/audit";
    server_ = fork();
    if (server_ != 0) return;
    execl("server/pathseald", "pathseald", "--state-dir", folder_.c_str(), "--audit-log",
          log.c_str(), nullptr);
    _exit(1);
  }
  void StopServer() const {
    kill(server_, SIGKILL);
    waitpid(server_, nullptr, 0);
  }
  static void Cli(const std::string& words) {
    const std::string command =
        "until client/pathseal health 2>/dev/null; do :; done >/dev/null; client/pathseal " +
        words + " >/dev/null";
    ASSERT_EQ(std::system(command.c_str()), 0);  // NOLINT(bugprone-command-processor)
  }

  CK_SESSION_HANDLE Open() const {
    CK_SESSION_HANDLE session = 0;
    EXPECT_EQ(
        p11_->C_OpenSession(0, CKF_SERIAL_SESSION | CKF_RW_SESSION, nullptr, nullptr, &session),
        CKR_OK);
    return session;
  }

  std::vector<CK_OBJECT_HANDLE> Find(Template wanted) const {
    std::vector<CK_OBJECT_HANDLE> found(100);
    CK_ULONG count = 0;
    EXPECT_EQ(p11_->C_FindObjectsInit(session_, wanted.data(), wanted.size()), CKR_OK);
    EXPECT_EQ(p11_->C_FindObjects(session_, found.data(), found.size(), &count), CKR_OK);
    EXPECT_EQ(p11_->C_FindObjectsFinal(session_), CKR_OK);
    found.resize(count);
    return found;
  }
  CK_OBJECT_HANDLE KeyNamed(const std::string& name, CK_OBJECT_CLASS kind = CKO_PRIVATE_KEY) const {
    return Find({Text(CKA_LABEL, name), Number(CKA_CLASS, kind)}).at(0);
  }

  std::string Read(CK_OBJECT_HANDLE object, CK_ATTRIBUTE_TYPE type, CK_RV expected = CKR_OK) const {
    std::string value(4096, 0);
    CK_ATTRIBUTE attribute = {type, value.data(), value.size()};
    EXPECT_EQ(p11_->C_GetAttributeValue(session_, object, &attribute, 1), expected);
    return value.substr(0, expected == CKR_OK ? attribute.ulValueLen : 0);
  }

  CK_RV Sign(CK_SESSION_HANDLE session, CK_OBJECT_HANDLE key, std::string data,
             std::string& signature, CK_MECHANISM mechanism = {CKM_ECDSA}) const {
    if (const CK_RV code = p11_->C_SignInit(session, &mechanism, key)) return code;
    CK_ULONG size = 0;
    EXPECT_EQ(p11_->C_Sign(session, Bytes(data), data.size(), nullptr, &size), CKR_OK);
    signature.resize(size--);
    EXPECT_EQ(p11_->C_Sign(session, Bytes(data), data.size(), Bytes(signature), &size),
              CKR_BUFFER_TOO_SMALL);
    return p11_->C_Sign(session, Bytes(data), data.size(), Bytes(signature), &size);
  }
  CK_RV TryToSign(CK_OBJECT_HANDLE key) const {
    std::string signature;
    const CK_RV code = Sign(session_, key, "digest", signature);
    EXPECT_TRUE(code != CKR_OK ||
                OpenSslVerifies(Read(key, CKA_PUBLIC_KEY_INFO), "digest", signature));
    return code;
  }

  CK_RV Verify(CK_OBJECT_HANDLE key, std::string data, std::string signature,
               CK_MECHANISM mechanism = {CKM_ECDSA}) const {
    EXPECT_EQ(p11_->C_VerifyInit(session_, &mechanism, key), CKR_OK);
    return p11_->C_Verify(session_, Bytes(data), data.size(), Bytes(signature), signature.size());
  }

  std::string folder_ = "/tmp/pathseal-XXXXXX";
  pid_t server_ = 0;
  CK_FUNCTION_LIST* p11_ = nullptr;
  CK_SESSION_HANDLE session_ = 0;
};

TEST_F(Pkcs11Test, SignsADigestOfAnyLengthOnAnyCurve) {
  std::mt19937 random(1);
  for (const std::string curve :
       {"p-224", "p-256", "p-521", "secp224k1", "secp256k1", "k-233", "b-571", "curve2251"}) {
    Cli(absl::StrCat("key create ", curve, " --curve ", curve));
    const CK_OBJECT_HANDLE key = KeyNamed(curve), public_key = KeyNamed(curve, CKO_PUBLIC_KEY);
    for (const size_t size : {1, 20, 29, 32, 65, 66, 72, 128, 1000}) {
      std::string digest(size, 0), signature;
      std::ranges::generate(digest, std::ref(random));
      ASSERT_EQ(Sign(session_, key, digest, signature), CKR_OK) << curve;
      EXPECT_TRUE(OpenSslVerifies(Read(public_key, CKA_PUBLIC_KEY_INFO), digest, signature))
          << curve << size;
      EXPECT_EQ(Verify(public_key, digest, signature), CKR_OK);
      digest[0] ^= 1;
      EXPECT_EQ(Verify(public_key, digest, signature), CKR_SIGNATURE_INVALID);
    }
  }
}

TEST_F(Pkcs11Test, HashesAMessageInParts) {
  const CK_OBJECT_HANDLE key = KeyNamed("k");
  for (const auto& [type, hash] : {std::pair{CKM_ECDSA_SHA224, EVP_sha224()},
                                   {CKM_ECDSA_SHA256, EVP_sha256()},
                                   {CKM_ECDSA_SHA384, EVP_sha384()},
                                   {CKM_ECDSA_SHA512, EVP_sha512()}}) {
    CK_MECHANISM mechanism = {type};
    std::string part = "ab", signature(64, 0), digest(EVP_MD_get_size(hash), 0);
    CK_ULONG size = signature.size();
    ASSERT_EQ(p11_->C_SignInit(session_, &mechanism, key), CKR_OK);
    for (int i = 0; i < 2; ++i)
      ASSERT_EQ(p11_->C_SignUpdate(session_, Bytes(part), part.size()), CKR_OK);
    ASSERT_EQ(p11_->C_SignFinal(session_, Bytes(signature), &size), CKR_OK);
    EVP_Digest("abab", 4, Bytes(digest), nullptr, hash, nullptr);
    EXPECT_TRUE(OpenSslVerifies(Read(key, CKA_PUBLIC_KEY_INFO), digest, signature));

    Template copy = {Number(CKA_CLASS, CKO_PUBLIC_KEY), Number(CKA_KEY_TYPE, CKK_EC),
                     Text(CKA_EC_PARAMS, Read(key, CKA_EC_PARAMS)),
                     Text(CKA_EC_POINT, Read(key, CKA_EC_POINT))};
    CK_OBJECT_HANDLE foreign = 0;
    ASSERT_EQ(p11_->C_CreateObject(session_, copy.data(), copy.size(), &foreign), CKR_OK);
    EXPECT_EQ(Verify(foreign, "abab", signature, mechanism), CKR_OK);
    EXPECT_EQ(Verify(foreign, "abab", signature + "x", mechanism), CKR_SIGNATURE_LEN_RANGE);
  }
  std::string signature;
  EXPECT_EQ(Sign(session_, key, "m", signature, {CKM_ECDSA_SHA1}), CKR_MECHANISM_INVALID);
  EXPECT_EQ(Sign(session_, key, "", signature), CKR_DATA_LEN_RANGE);
}

TEST_F(Pkcs11Test, AnObjectStaysWithItsVersion) {
  const CK_OBJECT_HANDLE old = KeyNamed("k");
  Cli("key rotate k");
  EXPECT_NE(KeyNamed("k"), old);
  EXPECT_EQ(Find({}).size(), 2U);
  EXPECT_EQ(Find({Text(CKA_ID, Read(old, CKA_ID)), Flag(CKA_SIGN, true)}), std::vector{old});
  EXPECT_EQ(TryToSign(old), CKR_OK);
  EXPECT_EQ(p11_->C_DestroyObject(session_, old), CKR_FUNCTION_REJECTED);
  Cli("key retire k --ski " + absl::BytesToHexString(Read(old, CKA_ID)));
  EXPECT_EQ(TryToSign(old), CKR_FUNCTION_REJECTED);
  EXPECT_EQ(TryToSign(KeyNamed("k")), CKR_OK);
}

TEST_F(Pkcs11Test, NoPrivateKeyComesOutAndNoRouterKeySigns) {
  Cli("key create router --as 1");
  Read(KeyNamed("k"), CKA_VALUE, CKR_ATTRIBUTE_SENSITIVE);
  EXPECT_EQ(Find({Flag(CKA_SIGN, true)}), std::vector{KeyNamed("k")});
  EXPECT_EQ(TryToSign(KeyNamed("router")), CKR_KEY_FUNCTION_NOT_PERMITTED);
  EXPECT_TRUE(Find({Text(CKA_LABEL, "No such \xff")}).empty());
}

TEST_F(Pkcs11Test, GeneratesAKeyUnderTheCallersIdAndAgrees) {
  CK_MECHANISM generate = {CKM_EC_KEY_PAIR_GEN};
  Template open = {Text(CKA_EC_PARAMS, Read(KeyNamed("k"), CKA_EC_PARAMS))};
  CK_OBJECT_HANDLE public_key = 0, key = 0, secret = 0;
  const auto make = [&](Template hidden) {
    return p11_->C_GenerateKeyPair(session_, &generate, open.data(), open.size(), hidden.data(),
                                   hidden.size(), &public_key, &key);
  };
  EXPECT_EQ(make({}), CKR_TEMPLATE_INCONSISTENT);
  EXPECT_EQ(make({Flag(CKA_TOKEN, true), Flag(CKA_EXTRACTABLE, true)}), CKR_TEMPLATE_INCONSISTENT);
  for (const char* label : {"k", "My key"})
    EXPECT_EQ(make({Flag(CKA_TOKEN, true), Text(CKA_LABEL, label)}), CKR_ATTRIBUTE_VALUE_INVALID);
  ASSERT_EQ(make({Flag(CKA_TOKEN, true), Flag(CKA_DERIVE, true), Text(CKA_ID, "\1\2")}), CKR_OK);
  EXPECT_EQ(Find({Text(CKA_ID, "\1\2")}), (std::vector{key, public_key}));
  EXPECT_EQ(Read(key, CKA_LABEL), "pkcs11-0102");

  const Pkey peer(EVP_EC_gen("P-256"));
  const crypto::Owned<EVP_PKEY_CTX, EVP_PKEY_CTX_free> context(
      EVP_PKEY_CTX_new(peer.get(), nullptr));
  std::string expected(32, 0);
  size_t size = expected.size();
  ASSERT_TRUE(
      EVP_PKEY_derive_init(context.get()) == 1 &&
      EVP_PKEY_derive_set_peer(context.get(), Parse(Read(key, CKA_PUBLIC_KEY_INFO)).get()) == 1 &&
      EVP_PKEY_derive(context.get(), Bytes(expected), &size) == 1);
  const auto derive = [&](std::string point, Template wanted) {
    CK_ECDH1_DERIVE_PARAMS parameters = {CKD_NULL, 0, nullptr, point.size(), Bytes(point)};
    CK_MECHANISM mechanism = {CKM_ECDH1_DERIVE, &parameters, sizeof parameters};
    return p11_->C_DeriveKey(session_, &mechanism, key, wanted.data(), wanted.size(), &secret);
  };
  std::string point = crypto::ToDer<EVP_PKEY>(i2d_PublicKey, peer.get());
  ASSERT_EQ(derive(point, {}), CKR_OK);
  EXPECT_EQ(Read(secret, CKA_VALUE), expected);
  ASSERT_EQ(derive("\x04\x41" + point, {Number(CKA_VALUE_LEN, 16)}), CKR_OK);
  EXPECT_EQ(Read(secret, CKA_VALUE), expected.substr(16));
  ASSERT_EQ(derive(point, {Flag(CKA_SENSITIVE, true)}), CKR_OK);
  Read(secret, CKA_VALUE, CKR_ATTRIBUTE_SENSITIVE);
  point.back() ^= 1;
  EXPECT_EQ(derive(point, {}), CKR_MECHANISM_PARAM_INVALID);

  ASSERT_EQ(p11_->C_CloseSession(std::exchange(session_, Open())), CKR_OK);
  Read(secret, CKA_VALUE, CKR_OBJECT_HANDLE_INVALID);
  EXPECT_EQ(p11_->C_DestroyObject(session_, public_key), CKR_ACTION_PROHIBITED);
  for (const CK_OBJECT_HANDLE each : {key, public_key})
    EXPECT_EQ(p11_->C_DestroyObject(session_, each), CKR_OK);
  EXPECT_EQ(Find({}).size(), 2U);
}

TEST_F(Pkcs11Test, CallsOfManyThreadsShareBatchesAndKeepTheirOwnAnswers) {
  const CK_OBJECT_HANDLE key = KeyNamed("k");
  const std::string spki = Read(key, CKA_PUBLIC_KEY_INFO);
  constexpr int kThreads = 16, kEach = 20;
  std::vector<std::jthread> threads(kThreads);
  for (int i = 0; i < kThreads; ++i) {
    threads[i] = std::jthread([&, i, session = Open()] {
      for (int j = 0; j < kEach; ++j) {
        std::string digest = absl::StrCat(i, " ", j), signature;
        EXPECT_TRUE(Sign(session, key, digest, signature) == CKR_OK &&
                    OpenSslVerifies(spki, digest, signature));
      }
    });
  }
  threads.clear();
  std::ifstream log(folder_ + "/audit");
  EXPECT_LT(std::count(std::istreambuf_iterator(log), {}, '\n'), kThreads * kEach);
}

TEST_F(Pkcs11Test, OutlastsAForkARestartAndAServerThatHangs) {
  const CK_OBJECT_HANDLE key = KeyNamed("k");
  ASSERT_EQ(TryToSign(key), CKR_OK);
  EXPECT_EQ(p11_->C_Initialize(nullptr), CKR_CRYPTOKI_ALREADY_INITIALIZED);
  const pid_t child = fork();
  if (child == 0) clearenv();
  bool is_well = child != 0 || p11_->C_Initialize(nullptr) == CKR_OK;
  for (int i = 0; i < 50; ++i) is_well &= TryToSign(key) == CKR_OK;
  if (child == 0) _exit(!is_well || HasFailure());
  int status = -1;
  EXPECT_TRUE(is_well && waitpid(child, &status, 0) == child && status == 0);

  StopServer();
  EXPECT_EQ(TryToSign(key), CKR_DEVICE_ERROR);
  StartServer();
  Cli("info");
  EXPECT_EQ(TryToSign(key), CKR_OK);

  kill(server_, SIGSTOP);
  waitpid(server_, nullptr, WUNTRACED);
  for (int i = 0; i < 100; ++i) EXPECT_EQ(TryToSign(key), CKR_DEVICE_ERROR);
  kill(server_, SIGCONT);
  while (TryToSign(key) != CKR_OK) std::this_thread::sleep_for(std::chrono::milliseconds(100));
}

TEST_F(Pkcs11Test, ACancelledThreadEndsItsCallFirst) {
  const CK_OBJECT_HANDLE key = KeyNamed("k");
  CK_RV result = CKR_GENERAL_ERROR;
  std::thread([&] {
    pthread_cancel(pthread_self());
    result = TryToSign(key);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, nullptr);
  }).join();
  EXPECT_EQ(result, CKR_OK);
}

}  // namespace
}  // namespace pathseal::pkcs11
