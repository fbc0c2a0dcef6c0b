// The files that the server reads.
#include "absl/log/check.h"
#include "base/unicode.h"
#include "base/wiping.h"
#include "crypto/curves/registry.h"
#include "crypto/encoding/csr.h"
#include "crypto/encoding/names.h"
#include "crypto/encoding/x509.h"
#include "crypto/scheme/hash.h"
#include "keystore/format.h"
#include "keystore/versions.h"
#include "rpki/files/certificate.h"
#include "rpki/files/csv.h"
#include "rpki/files/json_feed.h"
#include "rpki/files/slurm.h"
#include "rpki/profile/profile.h"
#include "rpki/testing.h"
#include "server/access/policy.h"
#include "tests/fuzz/target.h"

namespace pathseal::fuzz {
namespace {

constexpr size_t kChecksumSize = 32;

const keystore::StoreKey& TheStoreKey() {
  static const auto key = keystore::StoreKey::FromSecret(AsBytes(std::string(32, 'k'))).value();
  return key;
}

Seeds KeyFileSeeds() {
  const std::vector routers = {reference::Router(64496), reference::Router(65536)};
  Seeds seeds = {rpki::FeedOf(routers),
                 rpki::JsonFeed(rpki::JsonEntry(routers[0], R"(, "expires": 1)")),
                 rpki::CsvOf(routers), rpki::SlurmOf(R"({"asn": 1})", routers),
                 rpki::CertificateOf(routers[0], "AS:1-5,AS:9")};
  const auto pair = [] {
    return keystore::MakePair(crypto::PrivateKey::Generate(crypto::P256(), crypto::BestBackend()));
  };
  auto key = keystore::StoredKey::Of("a", keystore::Purpose::kBgpsec, 1, pair(), 1);
  CHECK_OK(AddVersion(key, pair(), true, 2));
  seeds.emplace_back(R"(CN=a\,b, O=\c3\a9 ,C=NL)");
  seeds.push_back(
      crypto::CreateRouterCsr(*key.active().pair->private_key, crypto::BestBackend(), 1, 2)
          .value());
  for (const keystore::StoreKey* store_key : {&TheStoreKey(), {}}) {
    const SecretBytes file = Serialize(key, store_key);
    seeds.emplace_back(AsString(file).substr(0, file.size() - kChecksumSize));
  }
  return seeds;
}

// Router keys in every format, the key store's files, certificates, requests and their names.
void KeyFile(ByteView input) {
  std::string stored(AsString(input));
  stored += AsString(ComputeDigest(crypto::Hash::kSha256, {input}).view());  // Or none would pass.
  for (const keystore::StoreKey* store_key : {&TheStoreKey(), {}}) {
    const auto key = Deserialize(AsBytes(stored), store_key, crypto::BestBackend());
    if (!key.ok()) continue;
    const auto again =
        keystore::Deserialize(Serialize(*key, nullptr), nullptr, crypto::BestBackend());
    CHECK(again->active().ski() == key->active().ski());
  }

  rpki::Inspect(input, absl::UnixEpoch()).IgnoreError();
  crypto::ReadChain(input).IgnoreError();
  crypto::EncodeSubject(AsString(input)).IgnoreError();
  crypto::EncodeAlternativeNames(std::array{AsString(input)}).IgnoreError();

  rpki::KeyList list;
  ParseCertificates(input, list).IgnoreError();
  if (const auto text = ToUtf8(std::string(AsString(input))); text.ok()) {
    rpki::FeedPruner feed;
    feed.Append(*text);
    TakeWholeEntries(feed, list).IgnoreError();
    ParseJsonFeed(feed, list).IgnoreError();
    ParseCsvFeed(*text, list).IgnoreError();
    rpki::ParseSlurm(*text).IgnoreError();
  }
  if (!list.keys.empty())
    CHECK(list.keys.back().key.ski == list.keys.back().key.key.Unpack().ComputeSki());
  for (const std::string& warning : list.warnings) CHECK_EQ(warning.find('\n'), std::string::npos);
}

Seeds PolicySeeds() {
  return {R"({"comment": "", "grants": [{"identities": ["r1.example", "spiffe://lab/job"],
             "operations": ["sign", "path_sign", "delete"], "keys": ["edge-*", "*a*b*", "c"]}]})"};
}

void Policy(ByteView input) {
  const auto policy = server::Policy::Parse(std::string(AsString(input)));
  CHECK_EQ(policy.status().message().find('\n'), std::string::npos);
  if (!policy.ok()) return;
  const std::string known = "r1.example", stranger = "a b";
  const bool signs = policy->Allows({&known, 1}, server::Right::kSign, "edge-ab");
  CHECK(!signs || policy->Allows({&known, 1}, server::Right::kRead, std::nullopt));
  CHECK(!policy->Allows({&stranger, 1}, server::Right::kRead, std::nullopt));
}

}  // namespace

std::vector<Target> ServerTargets() {
  return {{"key_file", KeyFileSeeds, KeyFile}, {"policy", PolicySeeds, Policy}};
}

}  // namespace pathseal::fuzz
