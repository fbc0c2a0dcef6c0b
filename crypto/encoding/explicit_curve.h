// A curve spelt out in full, as SpecifiedECDomain of SEC 1, section C.2.
#pragma once

#include "base/bytes.h"
#include "base/wiping.h"
#include "crypto/base/secret.h"
#include "crypto/curves/curve.h"

namespace pathseal::crypto {

// The whole element.
SecretBytes SpellOut(const Curve& curve);

// Whether that element's contents give the same field, equation, generator, order and cofactor.
bool SpellsOut(ByteView fields, const Curve& curve);

}  // namespace pathseal::crypto
