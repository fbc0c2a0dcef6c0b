// The functions that the host calls.
#include <atomic>
#include <bit>

#include "base/status.h"
#include "crypto/scheme/broken_rule.h"
#include "plugins/host.h"
#include "plugins/srx/api.h"
#include "plugins/srx/messages.h"
#include "plugins/srx/vault.h"

namespace pathseal::srx {
namespace {

using plugins::Refusal;

struct State {
  State() { crypto::broken_rules_throw = true; }

  Validator validator;
  Signer signer;
};

// It is never destroyed: the host's threads may outlast its exit handlers.
State& TheState() {
  static State& state = *new State;
  return state;
}

std::atomic<int> debug_level = -1;

// Returns whether `work` succeeded.
bool Run(std::string_view function, uint32_t* status,
         absl::FunctionRef<absl::Status(State&)> work) {
  constexpr plugins::Fallbacks kFallbacks{
      [](absl::StatusCode) -> uint64_t { return kServerFailed; }, kInternal, kInternal};
  const uint32_t bits = plugins::Serve(function, kFallbacks, [&] { return work(TheState()); });
  if (status != nullptr) *status = bits;
  return bits == 0;
}

absl::Status CheckSuite(uint8_t algorithm) {
  return isAlgorithmSupported(algorithm)
             ? absl::OkStatus()
             : Refusal(kBadAlgorithm, "the algorithm suite ", algorithm, " is not supported");
}

absl::Status CheckKey(const Key* key, bool needs_data) {
  if (key == nullptr || (needs_data && (key->data == nullptr || key->size == 0)))
    return Refusal(kNoData, "the host gave no key");
  return CheckSuite(key->algorithm);
}

absl::Status Found(bool was_there) {
  return was_there ? absl::OkStatus() : Refusal(kKeyNotFound, "no such key is registered");
}

}  // namespace

int init(const char* value, int level, uint32_t* status) {
  debug_level = level;
  return Run(__func__, status, [&](State& state) {
    state.signer.FindServer();
    return LoadVault(value != nullptr ? value : "", state.validator, state.signer);
  });
}

int release(uint32_t* status) {
  return Run(__func__, status, [](State& state) {
    state.validator.Clear();
    state.signer.RemoveAll();
    return absl::OkStatus();
  });
}

int validate(Validation* data) {
  if (data == nullptr) return -1;
  uint32_t verdict = 0;
  const bool is_judged = Run(__func__, &data->status, [&](State& state) {
    ASSIGN_OR_RETURN(verdict, state.validator.Validate(*data));
    return absl::OkStatus();
  });
  if (!is_judged) return -1;
  data->status = verdict;
  return verdict == 0;
}

int sign(int count, Signing** data) {
  bool has_signed_all = data != nullptr && count > 0;
  for (int i = 0; data != nullptr && i < count; ++i) {
    Signing* const one = data[i];
    has_signed_all &= one != nullptr && Run(__func__, &one->status, [&](State& state) {
                        RETURN_IF_ERROR(CheckSuite(one->algorithm));
                        return state.signer.Sign(*one);
                      });
  }
  return has_signed_all;
}

uint8_t registerPublicKey(const Key* key, uint8_t source, uint32_t* status) {
  return Run(__func__, status, [&](State& state) {
    RETURN_IF_ERROR(CheckKey(key, /*needs_data=*/true));
    return state.validator.Add(key->asn.get(), key->ski, {key->data, key->size}, source);
  });
}

uint8_t unregisterPublicKey(const Key* key, uint8_t source, uint32_t* status) {
  return Run(__func__, status, [&](State& state) {
    RETURN_IF_ERROR(CheckKey(key, /*needs_data=*/false));
    return Found(state.validator.Remove(key->asn.get(), key->ski, source));
  });
}

uint8_t cleanKeys(uint8_t source, uint32_t* status) {
  return Run(__func__, status, [&](State& state) {
    state.validator.RemoveAll(source);
    return absl::OkStatus();
  });
}

uint8_t registerPrivateKey(const Key* key, uint32_t* status) {
  return Run(__func__, status, [&](State& state) {
    RETURN_IF_ERROR(CheckKey(key, /*needs_data=*/true));
    return state.signer.Add(key->asn.get(), key->ski, {key->data, key->size});
  });
}

uint8_t unregisterPrivateKey(uint32_t big_endian_as, const uint8_t* ski, uint8_t algorithm,
                             uint32_t* status) {
  return Run(__func__, status, [&](State& state) {
    RETURN_IF_ERROR(CheckSuite(algorithm));
    return Found(ski != nullptr && state.signer.Remove(std::bit_cast<Big32>(big_endian_as).get(),
                                                       {ski, bgpsec::kSkiSize}));
  });
}

uint8_t cleanPrivateKeys(uint32_t* status) {
  return Run(__func__, status, [](State& state) {
    state.signer.RemoveAll();
    return absl::OkStatus();
  });
}

bool freeHashMessage(Hashed* hashed) {
  Free(hashed);
  return true;
}

bool freeSignature(Signature* signature) {
  if (signature == nullptr || !signature->is_plugins_own) return false;
  Free(signature);
  return true;
}

bool isAlgorithmSupported(uint8_t algorithm) { return algorithm == bgpsec::kSuiteP256; }

// Only failures are ever said, so the level changes nothing.
int getDebugLevel() { return debug_level; }
int setDebugLevel(int level) { return debug_level.exchange(level); }

}  // namespace pathseal::srx
