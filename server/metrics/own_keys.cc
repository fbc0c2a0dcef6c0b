#include "server/metrics/own_keys.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/time/clock.h"
#include "crypto/encoding/x509.h"

namespace pathseal::server {
namespace {

constexpr size_t kMostKeysOfAMetric = 1000;

struct KeySample {
  double value;
  std::string_view key, source;
};

template <class Order>
void AddWorst(metrics::Family family, std::vector<KeySample> samples, Order order) {
  const auto end = samples.begin() + std::min(samples.size(), kMostKeysOfAMetric);
  std::ranges::partial_sort(samples, end, order, &KeySample::value);
  for (const KeySample& sample : std::ranges::subrange(samples.begin(), end)) {
    if (sample.source.empty()) {
      family.Add({{"key", sample.key}}, sample.value);
    } else {
      family.Add({{"key", sample.key}, {"by", sample.source}}, sample.value);
    }
  }
}

// By the files of router keys, and by the certificate that the version keeps.
rpki::Expiry ExpiryOfActive(const keystore::StoredKey& key, const rpki::RouterKeys& router_keys) {
  const keystore::Version& version = key.active();
  rpki::Expiry expiry = router_keys.ExpiryOf(key.asn, version.ski());
  if (version.chain.empty()) return expiry;
  crypto::ForEachCertificate(AsBytes(version.chain[0]), [&](const X509& certificate) {
    expiry.by_certificate =
        std::max<std::optional<absl::Time>>(expiry.by_certificate, crypto::ExpiryOf(certificate));
    return absl::OkStatus();
  }).IgnoreError();
  return expiry;
}

}  // namespace

void AddOwnKeys(metrics::Families& page, const keystore::KeyStore& store,
                const rpki::RouterKeys& router_keys) {
  const absl::Time now = absl::Now();
  const auto trusted = router_keys.ForValidation();
  const std::vector<keystore::KeyHandle> keys = store.List("", SIZE_MAX);
  std::vector<KeySample> ages, present, left;
  for (const keystore::KeyHandle& key : keys) {
    if (key->purpose == keystore::Purpose::kVerify || key->disabled) continue;
    const keystore::Version& version = key->active();
    if (version.created != 0)
      ages.emplace_back(absl::ToDoubleSeconds(now - absl::FromUnixSeconds(version.created)),
                        key->name);
    if (key->purpose != keystore::Purpose::kBgpsec) continue;
    if (trusted.ok())
      present.emplace_back(!(*trusted)->Find(key->asn, version.ski()).empty(), key->name);
    const auto [by_certificate, by_feed] = ExpiryOfActive(*key, router_keys);
    if (by_certificate)
      left.emplace_back(absl::ToDoubleSeconds(*by_certificate - now), key->name, "certificate");
    if (by_feed) left.emplace_back(absl::ToDoubleSeconds(*by_feed - now), key->name, "feed");
  }
  AddWorst(metrics::Gauge(page, "pathseal_key_age_seconds",
                          "Time since a key's active version was made. Rotate old ones."),
           std::move(ages), std::greater());
  AddWorst(metrics::Gauge(page, "pathseal_key_in_rpki",
                          "1 if the router keys hold a BGPsec key's active version. If not, others "
                          "find its routes not valid."),
           std::move(present), std::less());
  AddWorst(metrics::Gauge(page, "pathseal_key_expires_in_seconds",
                          "Time until a BGPsec key's active version expires, by its certificate or "
                          "by a validator's output. Renew it before then."),
           std::move(left), std::less());
}

}  // namespace pathseal::server
