// Secrets do not outlive an operation on the stack.
#include <gtest/gtest.h>
#include <ucontext.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "crypto/scheme/ecdh.h"
#include "crypto/scheme/equations.h"
#include "crypto/scheme/internal.h"
#include "crypto/scheme/sign.h"
#include "tests/support/subjects.h"

namespace pathseal::crypto {
namespace {

constexpr uint64_t kPaint = 0x5a5a5a5a5a5a5a5a;

// Runs `work` on a fresh stack, and returns the part that it used.
std::vector<uint64_t> StackAfter(const std::function<void()>& work) {
  static const std::function<void()>* current;
  current = &work;
  work();  // Tables are built, and symbols bound, on first use.
  std::vector<uint64_t> stack(1 << 16, kPaint);
  ucontext_t caller, callee;
  getcontext(&callee);
  callee.uc_stack = {.ss_sp = stack.data(), .ss_size = stack.size() * sizeof kPaint};
  callee.uc_link = &caller;
  makecontext(&callee, [] { (*current)(); }, 0);
  swapcontext(&caller, &callee);
  return {std::ranges::find_if(stack, [](uint64_t word) { return word != kPaint; }), stack.end()};
}

size_t DepthOf(const std::function<void()>& work) {
  return StackAfter(work).size() * sizeof kPaint;
}

TEST(Stack, KernelsGoNoDeeperThanIsWiped) {
  for (const Subject& subject : Subjects()) {
    // The emulation does not ship.
    if (!CpuSupports(subject.backend) || subject.name.ends_with("emulated")) continue;
    SCOPED_TRACE(subject.name);
    const KernelTable& kernels = subject.curve.kernels(subject.backend);
    const std::vector<Integer> k(17, Integer{7});  // Enough for affine sums on every curve.
    std::vector<Point> points(k.size());
    std::vector<NonceValues> nonces(k.size());
    Integer shared;
    const std::vector ecdh_jobs(k.size(), EcdhJob{k.data(), points.data(), &shared});
    EXPECT_LT(DepthOf([&] { kernels.mul_base(k, points); }), MultiplyStackBytes(subject.curve));
    EXPECT_LT(DepthOf([&] { kernels.make_nonces(k, nonces); }), MultiplyStackBytes(subject.curve));
    EXPECT_LT(DepthOf([&] { kernels.ecdh(ecdh_jobs); }), MultiplyStackBytes(subject.curve));

    const PrivateKey key = PrivateKey::Generate(subject.curve, subject.backend);
    // The lanes are never given a lone item.
    for (const size_t count : {k.size(), size_t{subject.backend > Backend::kScalar ? 2u : 1u}}) {
      const std::vector<ByteView> digests(count);
      std::vector<Nonce> made(count);
      MakeRandomNonces(subject.curve, subject.backend, made);
      std::vector<SignJob> jobs(count);
      EXPECT_LT(
          DepthOf([&] { EquationsOf(subject.curve).sign(kernels, key, digests, made, jobs); }),
          SignStackBytes(subject.curve, count));
    }
  }
}

TEST(Stack, NoWordOfASecretIsLeft) {
  for (const Subject& subject : Subjects()) {
    if (!CpuSupports(subject.backend) || subject.name.ends_with("emulated")) continue;
    SCOPED_TRACE(subject.name);
    const Curve& curve = subject.curve;
    const PrivateKey key = PrivateKey::Generate(curve, subject.backend);
    // The kernels work with d or with n - d.
    Integer opposite;
    SubtractWords(curve.n, key.secret_scalar(), opposite);
    std::vector<uint64_t> words;
    for (const Integer& d : {key.secret_scalar(), opposite}) {
      words.insert(words.end(), d.begin(), d.begin() + curve.order_bits / 64);
    }
    const auto leaves_key = [&](const std::function<void()>& work) {
      const std::vector<uint64_t> stack = StackAfter(work);
      return std::ranges::find_first_of(stack, words) != stack.end();
    };
    EXPECT_TRUE(leaves_key(
        [&] { [[maybe_unused]] const volatile uint64_t planted = key.secret_scalar()[1]; }));

    std::vector<uint8_t> bytes(curve.field_bytes());
    const EcdhItem item = {&key, &key.public_key(), bytes};
    EXPECT_FALSE(leaves_key([&] { EcdhBatch(subject.backend, {&item, 1}); }));
    EXPECT_FALSE(leaves_key([&] {
      EXPECT_TRUE(PrivateKey::FromBytes(curve, subject.backend, key.ExportSecret()).ok());
    }));
    EXPECT_FALSE(leaves_key([&] {
      const ByteView digest = bytes;
      Nonce nonce;
      EncodedSignature signature;
      MakeHedgedNonces(key, subject.backend, {&digest, 1}, {&nonce, 1});
      SignBatch(key, subject.backend, {}, {&digest, 1}, {&nonce, 1}, {&signature, 1});
    }));
  }
}

}  // namespace
}  // namespace pathseal::crypto
