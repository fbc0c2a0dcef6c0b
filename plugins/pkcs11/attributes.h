// An object of PKCS #11 is a set of attributes, and so is a caller's template.
#pragma once

#include <p11-kit/pkcs11.h>

#include <map>
#include <optional>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "base/wiping.h"

namespace pathseal::pkcs11 {

class Attributes {
 public:
  static absl::StatusOr<Attributes> Of(const CK_ATTRIBUTE* list, CK_ULONG count);

  void Set(CK_ATTRIBUTE_TYPE type, std::string_view bytes) {
    values_[type].assign(bytes.begin(), bytes.end());
  }
  void SetNumber(CK_ATTRIBUTE_TYPE type, CK_ULONG number);
  void SetFlags(std::initializer_list<CK_ATTRIBUTE_TYPE> types, bool flag);

  // Empty if it is absent; the last two also if it has another size.
  std::optional<std::string_view> Get(CK_ATTRIBUTE_TYPE type) const;
  std::optional<CK_ULONG> Number(CK_ATTRIBUTE_TYPE type) const;
  std::optional<bool> Flag(CK_ATTRIBUTE_TYPE type) const;

  bool Matches(const Attributes& wanted) const;

  // As C_GetAttributeValue does: it fills all that it can, even if it fails.
  absl::Status CopyTo(std::span<CK_ATTRIBUTE> list) const;

 private:
  bool IsSensitive(CK_ATTRIBUTE_TYPE type) const;

  std::map<CK_ATTRIBUTE_TYPE, SecretBytes> values_;  // One may be a shared secret.
};

}  // namespace pathseal::pkcs11
