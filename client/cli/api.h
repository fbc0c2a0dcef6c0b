// What the commands share in talking to the server.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/status.h"
#include "client/cli/commands.h"
#include "client/client.h"
#include "crypto/scheme/keys.h"

namespace pathseal::cli {

using client::kBatchBytes;
using client::kBatchItems;

// From --server, --state-dir, PATHSEAL_SERVER or the default state folder, in that order.
absl::StatusOr<std::string> ServerAddress(const Common& common);

// If no server answers, the error says how to start one.
absl::StatusOr<client::Client> Connect(const Common& common);

// The command line names an enum's values as the API does, without the prefix and in lower case.
// The list is indexed by value, and the name of 0 is empty.
std::vector<std::string> EnumNames(const google::protobuf::EnumDescriptor& type);
absl::StatusOr<int> FindName(const std::vector<std::string>& names, std::string_view what,
                             std::string_view name);

template <class Enum>
const std::vector<std::string>& NamesOf() {
  static const auto names = EnumNames(*google::protobuf::GetEnumDescriptor<Enum>());
  return names;
}

template <class Enum>
std::string NameOf(Enum value) {
  const size_t index = value;  // A newer server may know more values.
  return index < NamesOf<Enum>().size() ? NamesOf<Enum>()[index] : absl::StrCat(int{value});
}

// Ignores letter case and punctuation. Empty text gives the value 0, the server's default.
template <class Enum>
absl::StatusOr<Enum> Parse(std::string_view what, std::string_view name) {
  ASSIGN_OR_RETURN(const int value, FindName(NamesOf<Enum>(), what, name));
  return static_cast<Enum>(value);
}

absl::StatusOr<v1::SignOptions> ToWire(const SignOptions& options);
absl::StatusOr<v1::VerifyOptions> ToWire(const VerifyOptions& options);

// Parses the key here, so that a private key given by mistake goes nowhere.
absl::StatusOr<crypto::PublicKey> ReadPublicKey(const PublicKeyFile& file);

absl::StatusOr<v1::Key> GetKey(const client::Client& client, const std::string& name);

// The API has 0 for no AS.
inline io::Cell AsnCell(uint32_t asn) { return asn == 0 ? io::Cell() : asn; }

// Fails unless a response has a result for each item.
absl::Status CheckCount(size_t results, size_t items);

// Why item `index` of a batch failed.
std::string_view ErrorOf(const google::protobuf::RepeatedPtrField<v1::ItemError>& errors,
                         size_t index);

}  // namespace pathseal::cli
