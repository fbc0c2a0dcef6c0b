#include "plugins/pkcs11/attributes.h"

#include <algorithm>
#include <cstring>

#include "plugins/host.h"

namespace pathseal::pkcs11 {

using plugins::Refusal;

absl::StatusOr<Attributes> Attributes::Of(const CK_ATTRIBUTE* list, CK_ULONG count) {
  constexpr size_t kLongestValue = 1 << 20;
  if (list == nullptr && count > 0) return Refusal(CKR_ARGUMENTS_BAD, "the template is null");
  Attributes made;
  for (const CK_ATTRIBUTE& each : std::span(list, count)) {
    if ((each.pValue == nullptr && each.ulValueLen > 0) || each.ulValueLen > kLongestValue)
      return Refusal(CKR_ATTRIBUTE_VALUE_INVALID, "the attribute 0x", absl::Hex(each.type),
                     " is null, or far too long");
    made.Set(each.type, {static_cast<const char*>(each.pValue), each.ulValueLen});
  }
  return made;
}

void Attributes::SetNumber(CK_ATTRIBUTE_TYPE type, CK_ULONG number) {
  Set(type, {reinterpret_cast<const char*>(&number), sizeof number});
}

void Attributes::SetFlags(std::initializer_list<CK_ATTRIBUTE_TYPE> types, bool flag) {
  for (const CK_ATTRIBUTE_TYPE type : types) values_[type] = {static_cast<CK_BBOOL>(flag)};
}

std::optional<std::string_view> Attributes::Get(CK_ATTRIBUTE_TYPE type) const {
  const auto found = values_.find(type);
  return found != values_.end() ? std::optional(AsString(found->second)) : std::nullopt;
}

std::optional<CK_ULONG> Attributes::Number(CK_ATTRIBUTE_TYPE type) const {
  const std::string_view bytes = Get(type).value_or("");
  CK_ULONG number = 0;
  if (bytes.size() != sizeof number) return std::nullopt;
  std::memcpy(&number, bytes.data(), sizeof number);
  return number;
}

std::optional<bool> Attributes::Flag(CK_ATTRIBUTE_TYPE type) const {
  const std::string_view bytes = Get(type).value_or("");
  return bytes.size() == 1 ? std::optional(bytes[0] != 0) : std::nullopt;
}

bool Attributes::IsSensitive(CK_ATTRIBUTE_TYPE type) const {
  return type == CKA_VALUE && (Flag(CKA_SENSITIVE) == true || Flag(CKA_EXTRACTABLE) == false);
}

bool Attributes::Matches(const Attributes& wanted) const {
  return std::ranges::all_of(wanted.values_, [&](const auto& each) {
    // A search must not compare secrets.
    const bool is_secret = each.first == CKA_VALUE && Number(CKA_CLASS) != CKO_CERTIFICATE;
    return !is_secret && Get(each.first) == AsString(each.second);
  });
}

absl::Status Attributes::CopyTo(std::span<CK_ATTRIBUTE> list) const {
  absl::Status status;
  for (CK_ATTRIBUTE& each : list) {
    const std::optional<std::string_view> bytes = Get(each.type);
    const CK_RV fault = IsSensitive(each.type) ? CKR_ATTRIBUTE_SENSITIVE
                        : !bytes               ? CKR_ATTRIBUTE_TYPE_INVALID
                        : each.pValue != nullptr && each.ulValueLen < bytes->size()
                            ? CKR_BUFFER_TOO_SMALL
                            : CKR_OK;
    each.ulValueLen = fault == CKR_OK ? bytes->size() : CK_UNAVAILABLE_INFORMATION;
    if (fault != CKR_OK) {
      status.Update(Refusal(fault));
    } else if (each.pValue != nullptr) {
      std::ranges::copy(*bytes, static_cast<char*>(each.pValue));
    }
  }
  return status;
}

}  // namespace pathseal::pkcs11
