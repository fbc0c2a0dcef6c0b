// What the commands share in making requests and reading responses.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/cli/commands.h"
#include "client/client.h"
#include "crypto/scheme/keys.h"

namespace pathseal::cli {

using client::kBatchBytes;
using client::kBatchItems;

absl::StatusOr<v1::SignOptions> ToWire(const SignOptions& options);
absl::StatusOr<v1::VerifyOptions> ToWire(const VerifyOptions& options);

// Parses the key here, so that a private key given by mistake goes nowhere.
absl::StatusOr<crypto::PublicKey> ReadPublicKey(const PublicKeyFile& file);

absl::StatusOr<v1::Key> GetKey(const client::Client& client, const std::string& name);

// Empty if there is no such key, or the caller may not see it.
std::optional<crypto::PublicKey> LookUpPublicKey(const client::Client& client,
                                                 const std::string& name);

// The API has 0 for no AS.
inline io::Cell AsnCell(uint32_t asn) { return asn == 0 ? io::Cell() : asn; }

// Fails unless a response has a result for each item.
absl::Status CheckCount(size_t results, size_t items);

// Why item `index` of a batch failed.
std::string_view ErrorOf(const google::protobuf::RepeatedPtrField<v1::ItemError>& errors,
                         size_t index);

}  // namespace pathseal::cli
