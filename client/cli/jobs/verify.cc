// `verify --batch`.
#include "client/cli/connect.h"
#include "client/cli/io/key_forms.h"
#include "client/cli/jobs/records.h"
#include "client/cli/jobs/verify_job.h"
#include "crypto/curves/registry.h"
#include "crypto/encoding/der.h"
#include "crypto/encoding/private_key_signs.h"
#include "crypto/encoding/public_key.h"

namespace pathseal::cli {
namespace {

// Whether the server may be left to parse it. Anything else could be a private key, which must go
// nowhere, and is parsed here.
bool IsSurelyPublic(ByteView data, std::string_view curve_name) {
  if (crypto::HoldsPrivateKey(data)) return false;
  if (crypto::der::SoleSequence(data) || AsString(data).starts_with("-----BEGIN")) return true;
  if (curve_name.empty() || data.empty() || data[0] < 2 || data[0] > 4) return false;
  const absl::StatusOr<const crypto::Curve*> curve = crypto::FindCurve(curve_name);
  return curve.ok() && data.size() == 1 + (data[0] == 4 ? 2 : 1) * (*curve)->field_bytes();
}

// Turns rows into a job's items.
struct SignedRecords {
  absl::Status Fill(const io::Record& record, Row& row, v1::VerifyItem& item) const {
    const std::string identity =
        absl::StrCat(Value(record, kKey).size(), ":", Value(record, kCurve).size(), ":",
                     Value(record, kKey), Value(record, kCurve), Value(record, kPublicKey));
    // First, so that the summary has the key of a row that is bad otherwise.
    absl::Status has_key = job.SetKey(row, item, identity, [&] { return KeyOf(record); });
    RETURN_IF_ERROR(SetInput(record, item));
    if (Value(record, kSignature).empty()) return BadInput("the row has no signature");
    if (Value(record, kSignature).size() > 4096) return BadInput("signature is far too long");
    ASSIGN_OR_RETURN(*item.mutable_signature(),
                     At("signature", io::DecodeSignatureText(Value(record, kSignature))));
    if (record.values[kHash] || record.values[kEncoding] || record.values[kSm2Id]) {
      *item.mutable_options() = job.defaults();
      RETURN_IF_ERROR(Complete(record, *item.mutable_options()));
    }
    return has_key;
  }

  absl::StatusOr<JobKey> KeyOf(const io::Record& record) const {
    const std::string_view name = Value(record, kKey), text = Value(record, kPublicKey);
    std::string_view curve = Value(record, kCurve);
    if (!name.empty() && !text.empty()) return BadInput("the row has both key and public_key");
    if (!IsUtf8(name) || !IsUtf8(curve)) return BadInput("key or curve is not UTF-8");
    io::KeyData data;
    if (!text.empty()) {
      ASSIGN_OR_RETURN(data, At("public_key",
                                io::DecodeKey(AsBytes(text), curve.empty() ? bound.curve : curve)));
    }
    if (!data.curve.empty()) curve = data.curve;
    if (curve.empty()) {
      curve = bound.curve;
    } else if (!bound.curve.empty() && !IsSameCurve(curve, bound.curve)) {
      return Differs(kCurve, "the command line's");
    }
    if (bound.is_given()) {
      RETURN_IF_ERROR(CheckIsBoundKey(name, data.bytes, curve));
      if (bound.points.size() < 2 || data.bytes.empty()) return JobKey(bound);
      // The row names one of the key's versions, so another will not do.
      JobKey chosen{.label = bound.name};
      chosen.ref.mutable_public_key()->set_data(
          crypto::EncodeSpki(*crypto::ParsePublicKey(data.bytes, curve)));
      return chosen;
    }
    v1::KeyRef key;
    if (!name.empty()) {
      RETURN_IF_ERROR(io::CheckIsName(name));
      if (!bound.curve.empty()) {
        ASSIGN_OR_RETURN(const v1::Key stored, GetKey(client, std::string(name)));
        if (!IsSameCurve(stored.curve(), bound.curve)) return Differs(kKey, "--curve");
      }
      key.set_name(name);
    } else if (text.empty()) {
      return BadInput("the row has no key or public_key, and the command line gives none");
    } else if (!IsSurelyPublic(data.bytes, curve)) {
      ASSIGN_OR_RETURN(const auto point, crypto::ParsePublicKey(data.bytes, curve));
      key.mutable_public_key()->set_data(crypto::EncodeSpki(point));
    } else {
      key.mutable_public_key()->set_data(AsString(data.bytes));
      key.mutable_public_key()->set_curve(curve);
    }
    return JobKey{key};
  }

  // A row may repeat the command line's key, in any form.
  absl::Status CheckIsBoundKey(std::string_view name, ByteView data, std::string_view curve) const {
    const std::string_view flag = bound.name.empty() ? "--public-key" : "--key";
    if (!name.empty() && name != bound.name) return Differs(kKey, flag);
    if (data.empty()) return absl::OkStatus();
    if (bound.points.empty()) {
      return BadInput("the row has a public_key, and --key cannot be looked up to compare them");
    }
    const absl::StatusOr<crypto::PublicKey> point = crypto::ParsePublicKey(data, curve);
    return point.ok() && std::ranges::count(bound.points, *point) > 0 ? absl::OkStatus()
                                                                      : Differs(kPublicKey, flag);
  }

  const client::Client& client;
  const BoundKey& bound;
  VerifyJob& job;
};

}  // namespace

Outcome VerifyBatch(const Common& common, const VerifyOptions& options) {
  ASSIGN_OR_RETURN(const v1::VerifyOptions defaults, ToWire(options));
  ASSIGN_OR_RETURN(const auto client, Connect(common));
  ASSIGN_OR_RETURN(const BoundKey bound, BoundKey::Of(client, options));
  VerifyJob job(client, options, defaults);
  const SignedRecords records{client, bound, job};
  return RunRecords(
      common, options, std::size(kColumns), defaults.SerializeAsString() + bound.settings, job,
      [&](const io::Record& record, Row& row) {
        return job.AddItem([&](v1::VerifyItem& item) { return records.Fill(record, row, item); });
      });
}

}  // namespace pathseal::cli
