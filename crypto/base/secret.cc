#include "crypto/base/secret.h"

#include <valgrind/memcheck.h>

namespace pathseal::crypto {

[[gnu::noinline]] void WipeStack(size_t size) { Wipe(__builtin_alloca(size), size); }

// These requests are a few no-ops outside Valgrind, so the taint test checks the shipped code.
void MarkSecret(const void* memory, size_t size) { VALGRIND_MAKE_MEM_UNDEFINED(memory, size); }
void MarkPublic(const void* memory, size_t size) { VALGRIND_MAKE_MEM_DEFINED(memory, size); }

}  // namespace pathseal::crypto
