#include "rpki/files/certificate.h"

#include <openssl/err.h>
#include <openssl/x509.h>
#include <openssl/x509v3.h>

#include <array>
#include <ctime>
#include <memory>
#include <string>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "base/byte_reader.h"
#include "base/escape.h"
#include "base/status.h"
#include "crypto/encoding/pem.h"
#include "crypto/encoding/public_key.h"

namespace pathseal::rpki {
namespace {

using Certificate = std::unique_ptr<X509, decltype(&X509_free)>;

struct AsRange {
  uint64_t first, last;
};

// Takes one certificate off `der`; null if none starts there.
Certificate TakeCertificate(ByteView& der) {
  const uint8_t* at = der.data();
  Certificate certificate(d2i_X509(nullptr, &at, static_cast<long>(der.size())), X509_free);
  if (certificate) der = der.subspan(at - der.data());
  return certificate;
}

// Whether `der` starts like a certificate, a SEQUENCE of 128 bytes or more, but ends before it.
bool IsCutShort(ByteView der) {
  ByteReader reader(der);
  if (reader.U8() != 0x30) return false;
  const uint8_t form = reader.U8();
  if (form == 0x81 || form == 0x82) reader.Bytes(form == 0x81 ? reader.U8() : reader.U16());
  return !reader.ok();
}

std::string SpkiOf(const X509& certificate) {
  uint8_t* der = nullptr;
  const int size = i2d_X509_PUBKEY(X509_get_X509_PUBKEY(&certificate), &der);
  if (size <= 0) return "";
  std::string spki(AsString({der, static_cast<size_t>(size)}));
  OPENSSL_free(der);
  return spki;
}

// From the extension, or else from the key.
std::string SkiOf(X509& certificate, std::string_view spki) {
  if (const ASN1_OCTET_STRING* ski = X509_get0_subject_key_id(&certificate)) {
    return std::string(
        AsString({ASN1_STRING_get0_data(ski), static_cast<size_t>(ASN1_STRING_length(ski))}));
  }
  const absl::StatusOr<crypto::PublicKey> key = crypto::ParseSpki(AsBytes(spki));
  return key.ok() ? std::string(AsString(key->ComputeSki())) : "";
}

std::string NameOf(const X509& certificate) {
  std::array<char, 256> subject{};
  X509_NAME_oneline(X509_get_subject_name(&certificate), subject.data(), subject.size());
  return absl::StrCat("the certificate ", Quote(subject.data()));
}

// The AS resources of RFC 3779.
absl::StatusOr<std::vector<AsRange>> AsRangesOf(const X509& certificate) {
  const std::unique_ptr<ASIdentifiers, decltype(&ASIdentifiers_free)> extension(
      static_cast<ASIdentifiers*>(
          X509_get_ext_d2i(&certificate, NID_sbgp_autonomousSysNum, nullptr, nullptr)),
      ASIdentifiers_free);
  if (!extension || extension->asnum == nullptr ||
      extension->asnum->type != ASIdentifierChoice_asIdsOrRanges ||
      sk_ASIdOrRange_num(extension->asnum->u.asIdsOrRanges) <= 0) {
    return absl::InvalidArgumentError("it lists no AS numbers");
  }
  const ASIdOrRanges* entries = extension->asnum->u.asIdsOrRanges;
  std::vector<AsRange> ranges(sk_ASIdOrRange_num(entries));
  for (size_t i = 0; i < ranges.size(); ++i) {
    const ASIdOrRange& entry = *sk_ASIdOrRange_value(entries, static_cast<int>(i));
    const bool single = entry.type == ASIdOrRange_id;
    AsRange& range = ranges[i];
    if (ASN1_INTEGER_get_uint64(&range.first, single ? entry.u.id : entry.u.range->min) != 1 ||
        ASN1_INTEGER_get_uint64(&range.last, single ? entry.u.id : entry.u.range->max) != 1 ||
        range.first > range.last || range.last > UINT32_MAX) {
      return absl::InvalidArgumentError("its AS numbers are out of range");
    }
  }
  return ranges;
}

// A date that cannot be read is long past.
absl::Time TimeOf(const ASN1_TIME* date) {
  std::tm fields{};
  if (ASN1_TIME_to_tm(date, &fields) != 1) return absl::InfinitePast();
  return absl::FromTM(fields, absl::UTCTimeZone());
}
absl::Time StartOf(const X509& certificate) { return TimeOf(X509_get0_notBefore(&certificate)); }
absl::Time ExpiryOf(const X509& certificate) { return TimeOf(X509_get0_notAfter(&certificate)); }

absl::Status AddCertificate(X509& certificate, KeyList& list) {
  const std::string spki = SpkiOf(certificate);
  const absl::StatusOr<RouterKey> key =
      RouterKey::Create(/*asn=*/0, AsBytes(SkiOf(certificate, spki)), AsBytes(spki));
  const absl::StatusOr<std::vector<AsRange>> ranges = AsRangesOf(certificate);
  if (!key.ok() || !ranges.ok()) {
    list.Skip(NameOf(certificate), (key.ok() ? ranges.status() : key.status()).message());
    return absl::OkStatus();
  }
  uint64_t count = 0;
  for (const AsRange& range : *ranges) count += range.last - range.first + 1;
  if (count > kMaxAsesPerCertificate) {
    return absl::InvalidArgumentError(
        absl::StrCat(NameOf(certificate), " covers ", count, " ASes; the limit is 65,536"));
  }
  RETURN_IF_ERROR(list.CheckRoom(count));
  ListedKey listed = {*key, ExpiryOf(certificate), StartOf(certificate)};
  for (const AsRange& range : *ranges) {
    for (uint64_t asn = range.first; asn <= range.last; ++asn) {
      listed.key.asn = asn;
      list.keys.push_back(listed);
    }
  }
  return absl::OkStatus();
}

// One at a time, since a parsed certificate takes ten times its size.
absl::Status ForEachCertificate(ByteView file, absl::FunctionRef<absl::Status(X509&)> visit) {
  size_t count = 0;
  for (; const Certificate certificate = TakeCertificate(file); ++count)
    RETURN_IF_ERROR(visit(*certificate));
  if (IsCutShort(file)) return absl::InvalidArgumentError("a certificate is cut short");
  if (count > 0) return absl::OkStatus();

  ASSIGN_OR_RETURN(const std::vector<crypto::PemBlock> blocks, crypto::ParsePem(file));
  for (const crypto::PemBlock& block : blocks) {
    if (!block.label.ends_with("CERTIFICATE")) continue;
    ByteView der(block.der.data(), block.der.size());
    const Certificate certificate = TakeCertificate(der);
    if (!certificate) return absl::InvalidArgumentError("a certificate is damaged");
    RETURN_IF_ERROR(visit(*certificate));
    ++count;
  }
  // A bundle that is cut inside a BEGIN line would otherwise read as whole.
  const std::string_view last_line = AsString(file).substr(AsString(file).find_last_of("\r\n") + 1);
  if (count == 0) return absl::UnimplementedError("it holds no certificate");
  if (!last_line.empty() && std::string_view("-----BEGIN").starts_with(last_line)) {
    return absl::InvalidArgumentError("the PEM is cut short");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ParseCertificates(ByteView file, KeyList& list,
                               const std::optional<Listing>& listing) {
  const absl::Cleanup forget_errors = ERR_clear_error;
  const size_t before = list.keys.size();
  absl::Status status = ForEachCertificate(file, [&](X509& certificate) {
    if (!listing) return AddCertificate(certificate, list);
    list.Add(listing->asn, listing->ski, AsBytes(SpkiOf(certificate)), ExpiryOf(certificate),
             StartOf(certificate));
    return absl::OkStatus();
  });
  if (!status.ok()) list.keys.erase(list.keys.begin() + before, list.keys.end());
  return status;
}

}  // namespace pathseal::rpki
