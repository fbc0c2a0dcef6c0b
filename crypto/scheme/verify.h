// Verification, by ECDSA or by SM2 as the key's curve has it. Every input is public.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "absl/functional/function_ref.h"
#include "base/bytes.h"
#include "crypto/base/backend.h"
#include "crypto/scheme/key_table.h"
#include "crypto/scheme/keys.h"
#include "crypto/scheme/signature.h"

namespace pathseal::crypto {

enum class Verdict : uint8_t { kValid, kInvalid, kMalformedSignature };

struct VerifyItem {
  const PublicKey* key;
  KeyTable table;
  ByteView digest;  // Of any length.
  ByteView signature;
  SignatureEncoding encoding = SignatureEncoding::kDer;
  bool require_low_s = false;
};

// Writes one exact verdict per item, in order. Items never affect each other, and may mix curves
// and layouts. Those with the same curve and layout share lanes: prefer batches of 256 or more.
void VerifyBatchVartime(Backend backend, std::span<const VerifyItem> items, std::span<Verdict> out);

// Calls task(0) and task(1), at once if it can, and returns when both have.
using RunBoth = absl::FunctionRef<void(absl::FunctionRef<void(size_t)> task)>;

// The same verdict for one item without a table. On a binary curve that can halve or has the
// Frobenius map, the work is cut in two for `run_both` (Taverne et al.).
Verdict VerifyInSharesVartime(Backend backend, const VerifyItem& item, RunBoth run_both);

// Why `item` got `verdict`; empty for kValid.
std::string ExplainVerdict(const VerifyItem& item, Verdict verdict);

}  // namespace pathseal::crypto
