#include "client/cli/workload.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <random>

#include "absl/strings/str_format.h"
#include "base/status.h"
#include "client/cli/io/interrupt.h"
#include "client/cli/local_signer.h"
#include "crypto/curves/registry.h"
#include "crypto/encoding/public_key.h"
#include "crypto/scheme/ecdh.h"
#include "crypto/scheme/hash.h"
#include "crypto/scheme/verify.h"

namespace pathseal::cli {
namespace {

// Signing and ECDH prepare a request for each key.
constexpr uint64_t kMostPreparedItems = 1 << 20;

absl::Status Expect(bool right, std::string_view what) {
  return right ? absl::OkStatus()
               : absl::DataLossError(absl::StrCat("the server gave a wrong ", what));
}

std::string MadeUpDigest(const crypto::Curve& curve, size_t number) {
  const std::string message = absl::StrCat(number);
  return std::string(
      AsString(crypto::ComputeDigest(crypto::DefaultHash(curve), {AsBytes(message)}).view()));
}

// Keys on the server that last as long as this object.
class StoredKeys {
 public:
  explicit StoredKeys(client::Client client) : client_(std::move(client)) {}
  StoredKeys(const StoredKeys&) = delete;

  ~StoredKeys() {
    for (const v1::DeleteKeyRequest& deletion : deletions_) {
      if (const absl::Status status = client_.DeleteKey(deletion).status(); !status.ok()) {
        io::Warn(At(absl::StrCat("cannot delete the keys ", prefix_, "*"), status).message());
        return;
      }
    }
  }

  struct Key {
    std::string name;
    crypto::PublicKey point;
  };

  absl::StatusOr<Key> Add(const crypto::Curve& curve, v1::KeyPurpose purpose) {
    RETURN_IF_ERROR(io::CheckInterrupt());
    v1::CreateKeyRequest request;
    request.set_name(absl::StrCat(prefix_, deletions_.size()));
    request.set_curve(curve.name);
    request.set_purpose(purpose);
    ASSIGN_OR_RETURN(const v1::Key key, client_.CreateKey(request));
    deletions_.emplace_back().set_name(key.name());
    deletions_.back().set_ski(key.ski());
    ASSIGN_OR_RETURN(const auto point, crypto::ParseSpki(AsBytes(key.public_key())));
    return Key{key.name(), point};
  }

 private:
  const client::Client client_;
  const std::string prefix_ = absl::StrFormat("bench-%08x-", std::random_device()());
  std::vector<v1::DeleteKeyRequest> deletions_;
};

// The keys travel in the requests. The server keeps no verdicts, so repeats cost it the same.
class Verifying final : public Workload {
 public:
  absl::Status Prepare(const crypto::Curve& curve, const BenchOptions& options) {
    LocalSigner signer(curve);
    std::vector<crypto::PrivateKey> keys;
    while (keys.size() < options.keys) keys.push_back(signer.NewKey());
    // Enough different signatures that the entries of a key's table do not all stay in the cache.
    const size_t items = std::max<size_t>(options.keys, 4096);
    for (size_t number = 0; number < items;) {
      RETURN_IF_ERROR(io::CheckInterrupt());
      v1::BatchVerifyRequest& request = requests_.emplace_back();
      for (size_t i = 0; i < options.batch_size; ++i, ++number) {
        const crypto::PrivateKey& key = keys[number % keys.size()];
        if (i < keys.size()) {
          request.add_keys()->mutable_public_key()->set_data(crypto::EncodeSpki(key.public_key()));
        }
        v1::VerifyItem& item = *request.add_items();
        item.set_key_index(i % keys.size());
        item.set_digest(MadeUpDigest(curve, number));
        item.set_signature(AsString(signer.Sign(key, AsBytes(item.digest())).view()));
        if (Expected(number) != v1::VERDICT_VALID) item.mutable_digest()->front() ^= 1;
      }
    }
    return absl::OkStatus();
  }

  absl::Status Call(const client::Client& client, size_t turn) override {
    const v1::BatchVerifyRequest& request = requests_[turn % requests_.size()];
    size_t number = turn % requests_.size() * request.items_size();
    checked_ += request.items_size();
    if (request.items_size() == 1) {
      v1::VerifyRequest lone;
      *lone.mutable_key() = request.keys(0);
      lone.set_digest(request.items(0).digest());
      lone.set_signature(request.items(0).signature());
      ASSIGN_OR_RETURN(const auto response, client.Verify(lone));
      return Expect(response.verdict() == Expected(number), "verdict");
    }
    ASSIGN_OR_RETURN(const auto response, client.BatchVerify(request));
    RETURN_IF_ERROR(CheckCount(response.verdicts_size(), request.items_size()));
    const auto is_right = [&](int verdict) { return verdict == Expected(number++); };
    return Expect(std::ranges::all_of(response.verdicts(), is_right), "verdict");
  }

  absl::StatusOr<uint64_t> FinishChecks() override { return checked_.load(); }

 private:
  // One signature in a hundred is wrong, so that a server cannot pass by always saying yes.
  static v1::Verdict Expected(size_t number) {
    return number % 100 == 99 ? v1::VERDICT_INVALID : v1::VERDICT_VALID;
  }

  std::vector<v1::BatchVerifyRequest> requests_;
  std::atomic<uint64_t> checked_ = 0;
};

// Verifying costs more than signing, so only a sample of the signatures is verified, after the run.
class Signing final : public Workload {
 public:
  explicit Signing(const client::Client& client) : stored_(client) {}

  absl::Status Prepare(const crypto::Curve& curve, const BenchOptions& options) {
    v1::BatchSignRequest request;
    for (size_t i = 0; i < options.batch_size; ++i)
      request.add_items()->set_digest(MadeUpDigest(curve, i));
    while (requests_.size() < options.keys) {
      ASSIGN_OR_RETURN(const auto key, stored_.Add(curve, v1::KEY_PURPOSE_SIGN));
      requests_.emplace_back(request).set_key_name(key.name);
      points_.push_back(key.point);
    }
    return absl::OkStatus();
  }

  absl::Status Call(const client::Client& client, size_t turn) override {
    const size_t key = turn % requests_.size();
    const v1::BatchSignRequest& request = requests_[key];
    const size_t size = request.items_size();
    if (size == 1) {
      v1::SignRequest lone;
      lone.set_key_name(request.key_name());
      lone.set_digest(request.items(0).digest());
      ASSIGN_OR_RETURN(const auto response, client.Sign(lone));
      Keep({key, 0, response.signature()});
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(const auto response, client.BatchSign(request));
    RETURN_IF_ERROR(CheckCount(response.signatures_size(), size));
    if (!response.errors().empty()) return client::ToStatus(response.errors(0));
    for (size_t i = turn % std::min(size, kSampleStep); i < size; i += kSampleStep) {
      Keep({key, i, response.signatures(i)});
    }
    return absl::OkStatus();
  }

  absl::StatusOr<uint64_t> FinishChecks() override {
    std::vector<crypto::VerifyItem> items;
    items.reserve(sample_.size());
    for (const auto& [key, item, signature] : sample_) {
      items.push_back({.key = &points_[key],
                       .digest = AsBytes(requests_[key].items(item).digest()),
                       .signature = AsBytes(signature)});
    }
    std::vector<crypto::Verdict> verdicts(items.size());
    crypto::VerifyBatchVartime(crypto::BestBackend(), items, verdicts);
    const size_t valid = std::ranges::count(verdicts, crypto::Verdict::kValid);
    RETURN_IF_ERROR(Expect(valid == items.size(), "signature"));
    return valid;
  }

 private:
  static constexpr size_t kSampleStep = 64;
  static constexpr size_t kSampleSize = 4096;

  struct Signed {
    size_t key, item;
    std::string signature;
  };

  // Reservoir sampling: every part of the run is as likely to be checked.
  void Keep(Signed candidate) {
    const std::lock_guard lock(mutex_);
    if (++candidates_ <= kSampleSize) {
      sample_.push_back(std::move(candidate));
    } else if (const uint64_t slot = random_() % candidates_; slot < kSampleSize) {
      sample_[slot] = std::move(candidate);
    }
  }

  StoredKeys stored_;
  std::vector<v1::BatchSignRequest> requests_;
  std::vector<crypto::PublicKey> points_;
  std::mutex mutex_;
  std::mt19937_64 random_{std::random_device()()};
  uint64_t candidates_ = 0;
  std::vector<Signed> sample_;
};

// The client plays the peers, so it knows every secret beforehand.
class Agreeing final : public Workload {
 public:
  explicit Agreeing(const client::Client& client) : stored_(client) {}

  absl::Status Prepare(const crypto::Curve& curve, const BenchOptions& options) {
    const auto peers = crypto::PrivateKey::GenerateBatch(curve, crypto::BestBackend(), kPeers);
    v1::BatchEcdhRequest request;
    for (size_t i = 0; i < options.batch_size; ++i) {
      request.add_peers()->set_data(crypto::EncodeSpki(peers[i % kPeers].public_key()));
    }
    while (requests_.size() < options.keys) {
      ASSIGN_OR_RETURN(const auto key, stored_.Add(curve, v1::KEY_PURPOSE_ECDH));
      requests_.emplace_back(request).set_key_name(key.name);
      std::vector<crypto::EcdhItem> items;
      items.reserve(kPeers);
      for (const crypto::PrivateKey& peer : peers) {
        items.push_back({&peer, &key.point, secrets_.emplace_back(curve.field_bytes())});
      }
      crypto::EcdhBatch(crypto::BestBackend(), items);
    }
    return absl::OkStatus();
  }

  absl::Status Call(const client::Client& client, size_t turn) override {
    const size_t key = turn % requests_.size();
    const v1::BatchEcdhRequest& request = requests_[key];
    checked_ += request.peers_size();
    size_t peer = 0;
    const auto is_right = [&](const v1::EcdhResponse& result) {
      return result.shared_secret() == AsString(secrets_[key * kPeers + peer++ % kPeers]);
    };
    if (request.peers_size() == 1) {
      v1::EcdhRequest lone;
      lone.set_key_name(request.key_name());
      *lone.mutable_peer() = request.peers(0);
      ASSIGN_OR_RETURN(const auto response, client.Ecdh(lone));
      return Expect(is_right(response), "shared secret");
    }
    ASSIGN_OR_RETURN(const auto response, client.BatchEcdh(request));
    RETURN_IF_ERROR(CheckCount(response.results_size(), request.peers_size()));
    return Expect(std::ranges::all_of(response.results(), is_right), "shared secret");
  }

  absl::StatusOr<uint64_t> FinishChecks() override { return checked_.load(); }

 private:
  static constexpr size_t kPeers = 61;  // Odd, so that a peer does not always fall in one lane.

  StoredKeys stored_;
  std::vector<v1::BatchEcdhRequest> requests_;
  std::vector<std::vector<uint8_t>> secrets_;  // By key, then peer. They protect nothing.
  std::atomic<uint64_t> checked_ = 0;
};

template <class Kind>
absl::StatusOr<std::unique_ptr<Workload>> Prepared(std::unique_ptr<Kind> workload,
                                                   const BenchOptions& options) {
  ASSIGN_OR_RETURN(const crypto::Curve* curve, crypto::FindCurve(options.curve));
  RETURN_IF_ERROR(workload->Prepare(*curve, options));
  return workload;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Workload>> Workload::Create(const client::Client& client,
                                                           const BenchOptions& options) {
  if (options.operation == "verify") return Prepared(std::make_unique<Verifying>(), options);
  if (options.keys > 10'000 || uint64_t{options.keys} * options.batch_size > kMostPreparedItems) {
    return BadInput("for ", options.operation,
                    ", --keys may be at most 10000, and --keys times "
                    "--batch-size at most ",
                    kMostPreparedItems);
  }
  if (options.operation == "sign") return Prepared(std::make_unique<Signing>(client), options);
  return Prepared(std::make_unique<Agreeing>(client), options);
}

}  // namespace pathseal::cli
