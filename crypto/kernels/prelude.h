// Starts every kernel file.
//
// All shared and system headers come here, before any instruction set is switched on, and all
// that follows has internal linkage. With -m flags instead, the linker could pick an AVX-512 copy
// of a shared inline function for callers on any CPU.
//
// A kernel file then includes .inc files, from the lanes up, inside its own namespace. Each starts
// by naming what it needs from those before it, and what it defines for those after. All may use
// this prelude and the curve's Parameters. The contracts between the layers are in
// crypto/field/lanes/contract.inc, crypto/field/contract.inc and crypto/group/contract.inc.
#pragma once

#include <immintrin.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <numeric>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "crypto/base/integer.h"
#include "crypto/base/pages.h"
#include "crypto/base/secret.h"
#include "crypto/field/binary/carryless.h"
#include "crypto/field/constants.h"
#include "crypto/field/inverse.h"
#include "crypto/kernels/table.h"
#include "crypto/kernels/this_curve.h"

#define PATHSEAL_PRAGMA(text) _Pragma(#text)
#define PATHSEAL_BEGIN_TARGET(features) \
  PATHSEAL_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define PATHSEAL_END_TARGET PATHSEAL_PRAGMA(clang attribute pop)

// PATHSEAL_HIDE hides a vector's value from the optimiser, as Opaque does a word's. Seeing a mask,
// the optimiser would turn a selection into a masked load or store, whose time depends on the mask.
// PATHSEAL_PIN does the same, and also keeps its order among other pins.
#if __has_feature(memory_sanitizer)
#define PATHSEAL_HIDE(constraint, vector)
#define PATHSEAL_PIN(constraint, vector)
#else
#define PATHSEAL_HIDE(constraint, vector) asm("" : constraint(vector))
#define PATHSEAL_PIN(constraint, vector) asm volatile("" : constraint(vector))
#endif

// Instrumented code is many times larger, so it is left to the compiler's judgement.
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define PATHSEAL_INLINE inline
#define PATHSEAL_INLINE_LAMBDA
#define PATHSEAL_UNROLL
#else
#define PATHSEAL_INLINE [[gnu::always_inline]] inline
#define PATHSEAL_INLINE_LAMBDA __attribute__((always_inline))
#define PATHSEAL_UNROLL PATHSEAL_PRAGMA(unroll)
#endif
