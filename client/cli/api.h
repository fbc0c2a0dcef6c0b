// What the commands share in making requests and reading responses.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/commands.h"
#include "client/cli/message.h"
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

// The version that --ski names, which must not be retired; without one, the active version.
absl::StatusOr<std::string> PinnedSki(const v1::Key& key, const std::string& text);

// Those that are not retired, the active one first.
std::vector<const v1::KeyVersion*> VerifyingVersions(const v1::Key& key);
absl::StatusOr<std::vector<crypto::PublicKey>> VerifyingPoints(const v1::Key& key);

// The SKI of its oldest version, which stays the same as the key is rotated.
std::string IdentityOf(const v1::Key& key);

// The digest to verify a signature by a stored key with, whose VerifyingPoints those are. On SM2 it
// depends on the version, so the server cannot try them all on one digest.
absl::StatusOr<std::string> DigestToVerify(const client::Client& client,
                                           std::span<const crypto::PublicKey> points,
                                           const v1::VerifyOptions& options,
                                           const std::string& signature, Message& message);

// The value of --ski, which may be empty.
absl::StatusOr<std::string> ParseSki(const std::string& text);

// Unix time as in RFC 3339.
std::string TimeText(int64_t time);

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
