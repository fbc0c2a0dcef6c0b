#include "engine/signer.h"

#include <gtest/gtest.h>

#include <chrono>
#include <thread>

#include "crypto/curves/registry.h"
#include "precompute/testing.h"

namespace pathseal::engine {
namespace {

TEST(NoncePolicyTest, PoolsByDefaultOnlyWhereARestoreIsNoticed) {
  const struct {
    precompute::Machine machine;
    bool has_counter, pooled;
    std::string_view reason;
  } cases[] = {
      {{false, false, true}, false, true, "bare_metal"},
      {{true, false, true}, true, true, "vmclock"},
      {{true, false, true}, false, false, "hypervisor"},
      {{false, true, true}, false, false, "container"},
      {{true, true, true}, true, false, "container"},
      {{true, false, false}, true, false, "no_rdrand"},
      {{false, false, false}, false, false, "no_rdrand"},
  };
  for (const auto& [machine, has_counter, pooled, reason] : cases) {
    const NoncePolicy policy = ChooseNoncePolicy(PoolUse::kWhereSafe, machine, has_counter);
    EXPECT_EQ(std::pair(policy.pooled, policy.reason), std::pair(pooled, reason));
    EXPECT_TRUE(ChooseNoncePolicy(PoolUse::kAlways, machine, has_counter).pooled);
    EXPECT_FALSE(ChooseNoncePolicy(PoolUse::kNever, machine, has_counter).pooled);
  }
}

// On a virtual machine whose hypervisor tells of restores.
class RestoreTest : public testing::Test {
 protected:
  static constexpr size_t kItems = 300;  // More than a slice.

  void SetUp() override {
    signer_.Prepare(crypto::P256());
    ASSERT_EQ(signer_.stats().curves[0].policy.reason, "vmclock");
    while (Pool().depth < 2 * kItems) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }

  precompute::NoncePoolStats Pool() const { return signer_.stats().curves[0].pool; }

  void Sign(const Call& call) {
    const std::vector digests(kItems, AsBytes("digest"));
    ASSERT_EQ(signer_.Sign(call, key_, {}, digests, signatures_), absl::OkStatus());
    const crypto::VerifyItem last = {&key_.public_key(), {}, digests[0], signatures_.back().view()};
    crypto::Verdict verdict = crypto::Verdict::kInvalid;
    VerifyBatchVartime(crypto::BestBackend(), {&last, 1}, {&verdict, 1});
    EXPECT_EQ(verdict, crypto::Verdict::kValid);
  }

  precompute::VmClockFile vmclock_{testing::TempDir() + "vmclock"};
  Workers workers_{1};
  Verifier verifier_{crypto::BestBackend(), 0, workers_};
  Signer signer_{crypto::BestBackend(),
                 {.machine = {true, false, true, vmclock_.path()}},
                 workers_,
                 verifier_};
  const crypto::PrivateKey key_ =
      crypto::PrivateKey::Generate(crypto::P256(), crypto::BestBackend());
  std::vector<crypto::EncodedSignature> signatures_{kItems};
};

TEST_F(RestoreTest, ThePoolIsDroppedBeforeTheNextSignature) {
  Sign(Call());
  EXPECT_EQ(Pool().misses, 0u);
  vmclock_.Restore();
  Sign(Call());
  EXPECT_GT(Pool().misses, 0u);
  EXPECT_EQ(signer_.stats().restore_signs, 1u);
}

TEST_F(RestoreTest, ABatchUnderWayIsSignedAgain) {
  // The signer asks this after its first look: before each pass over a large batch, and at the end.
  int questions = 0;
  Sign({.is_cancelled = [&] {
    if (++questions == 1) vmclock_.Restore();
    return false;
  }});
  EXPECT_EQ(Pool().misses, 0u);  // So the first pass had its nonces from the pool.
  EXPECT_GE(questions, 3);
}

}  // namespace
}  // namespace pathseal::engine
