// Pathseal's library, from encoded inputs to encoded results, on each back end.
#include <algorithm>
#include <string>
#include <vector>

#include "bench/glv/list.h"
#include "bench/measure.h"
#include "bench/workload.h"
#include "crypto/base/pages.h"
#include "crypto/curves/registry.h"
#include "crypto/scheme/ecdh.h"
#include "crypto/scheme/sign.h"
#include "crypto/scheme/sm2.h"
#include "crypto/scheme/verify.h"
#include "precompute/tiers.h"

namespace pathseal::bench {
namespace {

using benchmark::State;
using crypto::Backend;
using crypto::TableLayout;

class Tables {
 public:
  Tables(Backend backend, TableLayout layout, std::span<const crypto::PrivateKey> owners)
      : backend_(backend),
        layout_(layout),
        bytes_(layout.window > 0 ? KeyTableBytes(owners[0].curve(), layout) : 64),
        memory_(crypto::Pages::Huge(bytes_ * owners.size())) {
    const size_t words = bytes_ / sizeof(uint64_t);
    for (const crypto::PrivateKey& owner : owners) {
      storage_.push_back(static_cast<uint64_t*>(memory_.data()) + keys_.size() * words);
      keys_.push_back(&owner.public_key());
    }
    if (layout.window > 0) Build();
  }

  void Build() { BuildKeyTablesVartime(backend_, layout_, keys_, storage_); }
  crypto::KeyTable of(size_t sample) const { return {storage_[sample % storage_.size()], layout_}; }
  size_t bytes_each() const { return bytes_; }

 private:
  Backend backend_;
  TableLayout layout_;
  size_t bytes_;
  crypto::Pages memory_;
  std::vector<const crypto::PublicKey*> keys_;
  std::vector<uint64_t*> storage_;
};

// crypto_mb has no SM2 without hashing, so ours is timed with that too. As in the engine, a batch
// has one Z for each of its keys.
void HashAsPeersDo(const Workload& workload, size_t count, size_t keys) {
  if (workload.curve.scheme != crypto::Scheme::kSm2) return;
  std::vector<crypto::Digest> identities(std::min(count, keys));
  for (size_t i = 0; i < identities.size(); ++i)
    identities[i] = Sm2Identity(workload.keys[i].public_key(), AsBytes(kSm2Id));
  for (size_t i = 0; i < count; ++i) {
    crypto::Digest digest = ComputeDigest(
        crypto::Hash::kSm3, {identities[i % keys].view(), AsBytes(workload.messages[i])});
    benchmark::DoNotOptimize(digest);
  }
}

void Verify(State& state, Backend backend, const Workload& workload, TableLayout layout,
            size_t batch) {
  const Tables tables(backend, layout, workload.keys);
  std::vector<crypto::VerifyItem> items(kSamples);
  for (size_t i = 0; i < kSamples; ++i) {
    items[i] = {&workload.key_of(i).public_key(), tables.of(i), workload.digests[i].view(),
                workload.signatures[i].view()};
  }
  std::vector<crypto::Verdict> verdicts(batch);
  size_t first = 0;
  const auto verify_next = [&] {
    HashAsPeersDo(workload, batch, workload.keys.size());
    VerifyBatchVartime(backend, std::span(items).subspan(first, batch), verdicts);
    first = (first + batch) % kSamples;
  };
  verify_next();  // Builds the generator's table.
  for ([[maybe_unused]] auto _ : state) verify_next();
  Expect(state, std::ranges::count(verdicts, crypto::Verdict::kValid) == std::ssize(verdicts));
  if (layout.window > 0) state.counters["table_bytes"] = static_cast<double>(tables.bytes_each());
}

enum class Nonces { kReady, kRandom, kHedged };  // The first are made outside the timing.

// Signs kSamples digests, `batch` at a time.
void Sign(State& state, Backend backend, const Workload& workload, size_t batch, Nonces kind) {
  std::vector<ByteView> digests(kSamples);
  std::ranges::transform(workload.digests, digests.begin(), &crypto::Digest::view);
  std::vector<crypto::Nonce> nonces(kSamples);
  std::vector<crypto::EncodedSignature> signatures(kSamples);
  MakeRandomNonces(workload.curve, backend, std::span(nonces).first(batch));  // Builds a table.
  for ([[maybe_unused]] auto _ : state) {
    if (kind == Nonces::kReady) {
      state.PauseTiming();
      MakeRandomNonces(workload.curve, crypto::BestBackend(), nonces);
      state.ResumeTiming();
    }
    for (size_t first = 0; first < kSamples; first += batch) {
      const auto part = [&](auto& all) { return std::span(all).subspan(first, batch); };
      HashAsPeersDo(workload, batch, 1);
      if (kind == Nonces::kRandom) MakeRandomNonces(workload.curve, backend, part(nonces));
      if (kind == Nonces::kHedged)
        MakeHedgedNonces(workload.keys[0], backend, part(digests), part(nonces));
      SignBatch(workload.keys[0], backend, {}, part(digests), part(nonces), part(signatures));
    }
  }
  const crypto::VerifyItem last = {
      &workload.keys[0].public_key(), {}, digests.back(), signatures.back().view()};
  crypto::Verdict verdict;
  VerifyBatchVartime(backend, {&last, 1}, {&verdict, 1});
  Expect(state, verdict == crypto::Verdict::kValid);
}

void Ecdh(State& state, Backend backend, const Workload& workload, size_t batch) {
  std::vector secrets(batch + 1, std::vector<uint8_t>(workload.curve.field_bytes()));
  std::vector<crypto::EcdhItem> items(batch);
  for (size_t i = 0; i < batch; ++i)
    items[i] = {&workload.keys[i], &workload.keys[i + 1].public_key(), secrets[i]};
  for ([[maybe_unused]] auto _ : state) EcdhBatch(backend, items);
  const crypto::EcdhItem mirror = {&workload.keys[1], &workload.keys[0].public_key(),
                                   secrets.back()};
  EcdhBatch(backend, {&mirror, 1});
  Expect(state, secrets.front() == secrets.back());
}

enum class Which { kAll, kWithDoublings };

void RegisterOperations(const crypto::Curve& curve, Backend backend, size_t batch,
                        Which which = Which::kAll) {
  // A few keys in heavy use, which get the widest table.
  constexpr size_t kHotKeys = 8;
  const TableLayout widest = precompute::Tiers(curve).layout(precompute::kTierLayouts.size() - 1);
  const auto add = [&](const char* what, size_t items, size_t keys, auto run) {
    Register(curve.name, std::string(batch > 1 ? "batch_" : "lone_") + what, BackendName(backend),
             items, [=, &curve](State& state) { run(state, Workload::Of(curve, keys)); });
  };
  if (which == Which::kAll) {
    add("sign", kSamples, kSamples, [=](State& s, const Workload& w) {
      Sign(s, backend, w, batch, batch == 1 ? Nonces::kReady : Nonces::kRandom);
    });
    if (&curve == &crypto::P256()) {
      add("hedged", kSamples, kSamples,
          [=](State& s, const Workload& w) { Sign(s, backend, w, batch, Nonces::kHedged); });
    }
    add("verify_table", batch, kHotKeys,
        [=](State& s, const Workload& w) { Verify(s, backend, w, widest, batch); });
  }
  add("verify_new", batch, kSamples,
      [=](State& s, const Workload& w) { Verify(s, backend, w, {}, batch); });
  add("ecdh", batch, kSamples, [=](State& s, const Workload& w) { Ecdh(s, backend, w, batch); });
}

// Adalier's trade of memory for speed, over too many keys for the CPU's cache.
void RegisterLayout(TableLayout layout) {
  const std::string name = std::to_string(layout.window) + "," + std::to_string(layout.combs);
  const auto workload = []() -> const Workload& { return Workload::Of(crypto::P256(), 256); };
  const Backend backend = crypto::BestBackend();
  Register("window", "verify", name, kBatch, [=](State& s) {
    Verify(s, backend, workload(), layout, kBatch);
  })->Repetitions(20);
  Register("window", "build", name, 8, [=](State& state) {
    Tables tables(backend, layout, std::span(workload().keys).first(8));
    for ([[maybe_unused]] auto _ : state) tables.Build();
  });
}

[[maybe_unused]] const bool kRegistered = [] {
  benchmark::AddCustomContext("backend", std::string(BackendName(crypto::BestBackend())));
  for (const Backend backend : crypto::kBackends) {
    if (!CpuSupports(backend)) continue;
    for (const size_t batch : {kBatch, size_t{1}})
      RegisterOperations(crypto::P256(), backend, batch);
  }
  const Backend best = crypto::BestBackend();
  for (const crypto::Curve* curve : crypto::AllCurves().subspan(1)) {
    RegisterOperations(*curve, best, kBatch);
    if (curve->parts == 2 || curve->is_binary())
      RegisterOperations(*curve, best, 1, Which::kWithDoublings);
  }
  std::apply(
      [&](auto... plain) {
        for (const size_t batch : {kBatch, size_t{1}})
          (RegisterOperations(crypto::CurveOf<decltype(plain)>(), best, batch,
                              Which::kWithDoublings),
           ...);
      },
      crypto::PlainCurves());
  for (const TableLayout comb : {TableLayout{4, 4}, {6, 1}, {8, 1}, {8, 2}}) RegisterLayout(comb);
  for (const int window : {2, 4, 6, 7, 8, 10, 12}) RegisterLayout({window});
  return true;
}();

}  // namespace
}  // namespace pathseal::bench
