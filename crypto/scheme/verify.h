// Verification, by ECDSA or by SM2 as the key's curve has it. Every input is public.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "crypto/base/backend.h"
#include "crypto/base/bytes.h"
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

// Why `item` got `verdict`; empty for kValid.
std::string ExplainVerdict(const VerifyItem& item, Verdict verdict);

}  // namespace pathseal::crypto
