// A binary curve under another name, so that these kernels do not clash with the library's.
#pragma once

#include "crypto/curves/binary/list.h"

namespace pathseal::crypto {

template <class Parameters>
struct Timed : Parameters {};
using TimedParameters = Timed<PATHSEAL_TIMED>;

}  // namespace pathseal::crypto
