// `pkcs11 THREADS MODULE...` prints how many P-256 signatures a second each PKCS #11 module makes
// with its first key that signs. The modules take turns, so that a noisy moment falls on all alike.
#include <dlfcn.h>
#include <p11-kit/pkcs11.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

namespace {

void Need(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "Failed: %s\n", what);
  std::exit(1);
}

class Module {
 public:
  Module(const char* path, size_t threads) : sessions_(threads) {
    void* library = dlopen(path, RTLD_NOW);
    Need(library != nullptr, path);
    reinterpret_cast<CK_C_GetFunctionList>(dlsym(library, "C_GetFunctionList"))(&p11_);
    CK_C_INITIALIZE_ARGS arguments{.flags = CKF_OS_LOCKING_OK};
    std::array<CK_SLOT_ID, 16> slots;
    CK_ULONG count = slots.size();
    Need(p11_->C_Initialize(&arguments) == CKR_OK &&
             p11_->C_GetSlotList(CK_TRUE, slots.data(), &count) == CKR_OK,
         "finding a token");
    for (CK_SESSION_HANDLE& session : sessions_)
      Need(p11_->C_OpenSession(slots[0], CKF_SERIAL_SESSION, nullptr, nullptr, &session) == CKR_OK,
           "C_OpenSession");
    std::array<CK_UTF8CHAR, 4> pin = {'1', '2', '3', '4'};
    CK_BBOOL yes = CK_TRUE;
    CK_ATTRIBUTE signs = {CKA_SIGN, &yes, sizeof yes};
    const CK_SESSION_HANDLE first = sessions_[0];
    Need(p11_->C_Login(first, CKU_USER, pin.data(), pin.size()) == CKR_OK &&
             p11_->C_FindObjectsInit(first, &signs, 1) == CKR_OK &&
             p11_->C_FindObjects(first, &key_, 1, &count) == CKR_OK && count == 1 &&
             p11_->C_FindObjectsFinal(first) == CKR_OK,
         "finding a key, with the PIN 1234");
  }

  double MeasureRate() {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = Clock::now(), end = start + std::chrono::milliseconds(100);
    std::atomic<size_t> count = 0;
    std::vector<std::jthread> threads;
    threads.reserve(sessions_.size());
    for (const CK_SESSION_HANDLE session : sessions_) {
      threads.emplace_back([&, session] {
        for (; Clock::now() < end; ++count) Sign(session);
      });
    }
    threads.clear();
    return count / std::chrono::duration<double>(Clock::now() - start).count();
  }

 private:
  void Sign(CK_SESSION_HANDLE session) {
    CK_MECHANISM mechanism = {CKM_ECDSA};
    std::array<CK_BYTE, 64> digest{1}, signature;
    CK_ULONG size = signature.size();
    Need(p11_->C_SignInit(session, &mechanism, key_) == CKR_OK &&
             p11_->C_Sign(session, digest.data(), 32, signature.data(), &size) == CKR_OK,
         "signing");
  }

  CK_FUNCTION_LIST* p11_ = nullptr;
  std::vector<CK_SESSION_HANDLE> sessions_;
  CK_OBJECT_HANDLE key_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  Need(argc > 2, "give THREADS and a MODULE");
  constexpr size_t kRounds = 41;
  std::vector<Module> modules;
  for (int i = 2; i < argc; ++i) modules.emplace_back(argv[i], std::stoul(argv[1]));
  std::vector<std::array<double, kRounds>> rates(modules.size());
  for (size_t round = 0; round < kRounds; ++round) {
    for (size_t i = 0; i < modules.size(); ++i) rates[i][round] = modules[i].MeasureRate();
  }
  for (size_t i = 0; i < modules.size(); ++i) {
    std::ranges::sort(rates[i]);
    std::printf("%8.0f a second (median of %zu)  %s\n", rates[i][kRounds / 2], kRounds,
                argv[2 + i]);
  }
}
