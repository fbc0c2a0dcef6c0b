#include "crypto/encoding/x509.h"

#include <openssl/err.h>
#include <openssl/x509.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "base/byte_reader.h"
#include "base/escape.h"
#include "base/status.h"
#include "crypto/encoding/pem.h"
#include "crypto/encoding/private_key_signs.h"
#include "crypto/encoding/public_key.h"

namespace pathseal::crypto {
namespace {

using Certificate = Owned<X509, X509_free>;

constexpr size_t kMostCertificates = 10, kLargestChainFile = 256 << 10;

// Takes one certificate off `der`; null if none starts there.
Certificate TakeCertificate(ByteView& der) {
  const uint8_t* at = der.data();
  Certificate certificate(d2i_X509(nullptr, &at, static_cast<long>(der.size())));
  if (certificate) der = der.subspan(at - der.data());
  return certificate;
}

// Whether `der` starts like a certificate, a SEQUENCE of 128 bytes or more, but ends before it.
bool IsCutCertificate(ByteView der) {
  ByteReader reader(der);
  if (reader.U8() != 0x30) return false;
  const uint8_t form = reader.U8();
  if (form == 0x81 || form == 0x82) reader.Bytes(form == 0x81 ? reader.U8() : reader.U16());
  return !reader.ok();
}

absl::Time TimeOf(const ASN1_TIME* date) {
  std::tm fields{};
  if (ASN1_TIME_to_tm(date, &fields) != 1) return absl::InfinitePast();
  return absl::FromTM(fields, absl::UTCTimeZone());
}

// Without repeats, since a leaf and the chain that starts with it are often joined.
absl::StatusOr<std::vector<Certificate>> ReadDistinct(ByteView saved) {
  if (saved.size() > kLargestChainFile) return BadInput("the chain's file is over 256 KiB");
  if (HoldsPrivateKey(saved))
    return BadInput("it holds a private key; give the certificates alone");
  std::vector<Certificate> all;
  const absl::Status status = ForEachCertificate(saved, [&](X509& certificate) {
    const auto is_same = [&](const Certificate& known) {
      return X509_cmp(known.get(), &certificate) == 0;
    };
    if (std::ranges::any_of(all, is_same)) return absl::OkStatus();
    if (all.size() == kMostCertificates)
      return BadInput("a chain may have ", kMostCertificates, " certificates");
    X509_up_ref(&certificate);
    all.emplace_back(&certificate);
    return absl::OkStatus();
  });
  if (status.ok()) return all;
  return BadInput(status.message(),
                  absl::IsUnimplemented(status)
                      ? " in PEM or DER; `openssl pkcs7 -print_certs` converts PKCS #7"
                      : "");
}

// By their names and key identifiers.
bool HasIssued(const Certificate& issuer, const Certificate& subject) {
  return issuer != subject &&
         X509_NAME_cmp(X509_get_subject_name(issuer.get()), X509_get_issuer_name(subject.get())) ==
             0 &&
         X509_check_issued(issuer.get(), subject.get()) != X509_V_ERR_AKID_SKID_MISMATCH;
}

}  // namespace

absl::Status ForEachCertificate(ByteView file, absl::FunctionRef<absl::Status(X509&)> visit) {
  size_t count = 0;
  for (; const Certificate certificate = TakeCertificate(file); ++count)
    RETURN_IF_ERROR(visit(*certificate));
  if (IsCutCertificate(file)) return absl::InvalidArgumentError("a certificate is cut short");
  if (count > 0) return absl::OkStatus();

  ASSIGN_OR_RETURN(const std::vector<PemBlock> blocks, ParsePem(file));
  for (const PemBlock& block : blocks) {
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

std::string SpkiOf(const X509& certificate) {
  return ToDer<X509_PUBKEY>(i2d_X509_PUBKEY, X509_get_X509_PUBKEY(&certificate));
}

std::string NameOf(const X509& certificate) {
  std::array<char, 256> subject{};
  X509_NAME_oneline(X509_get_subject_name(&certificate), subject.data(), subject.size());
  return absl::StrCat("the certificate ", Quote(subject.data()));
}

absl::Time StartOf(const X509& certificate) { return TimeOf(X509_get0_notBefore(&certificate)); }
absl::Time ExpiryOf(const X509& certificate) { return TimeOf(X509_get0_notAfter(&certificate)); }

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

absl::StatusOr<Chain> ReadChain(ByteView saved) {
  const absl::Cleanup forget_errors = ERR_clear_error;
  ASSIGN_OR_RETURN(std::vector<Certificate> all, ReadDistinct(saved));
  const auto leaf = std::ranges::find_if(all, [&](const Certificate& each) {
    return std::ranges::none_of(all,
                                [&](const Certificate& other) { return HasIssued(each, other); });
  });
  if (leaf != all.end()) std::iter_swap(all.begin(), leaf);
  for (auto next = all.begin() + 1; next != all.end(); ++next) {
    const auto issuer = std::find_if(
        next, all.end(), [&](const Certificate& each) { return HasIssued(each, next[-1]); });
    if (issuer == all.end())
      return BadInput(NameOf(**next), " is not in one chain with ", NameOf(*all[0]));
    std::iter_swap(next, issuer);
  }
  ASSIGN_OR_RETURN(const PublicKey key, At(NameOf(*all[0]), ParseSpki(AsBytes(SpkiOf(*all[0])))));
  Chain chain{key};
  for (const Certificate& each : all)
    chain.certificates.push_back(ToDer<X509>(i2d_X509, each.get()));
  return chain;
}

}  // namespace pathseal::crypto
