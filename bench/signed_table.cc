#include "bench/signed_table.h"

#include <map>
#include <random>
#include <utility>

#include "base/byte_reader.h"
#include "bgpsec/extend.h"
#include "client/cli/local_signer.h"
#include "crypto/curves/registry.h"

namespace pathseal::bench {

const SignedTable& SignedTable::Of(size_t route_count, size_t key_count) {
  static std::map<std::pair<size_t, size_t>, SignedTable> made;
  return made.try_emplace({route_count, key_count}, route_count, key_count).first->second;
}

SignedTable::SignedTable(size_t route_count, size_t key_count) : routes(route_count) {
  cli::LocalSigner signer(crypto::P256());
  std::vector<crypto::PrivateKey> private_keys;
  std::vector<double> weights;
  for (uint32_t i = 0; i < key_count; ++i) {
    const crypto::PublicKey& key = private_keys.emplace_back(signer.NewKey()).public_key();
    keys.push_back({kPeerAs + i, key.ComputeSki(), crypto::PackedKey(key)});
    weights.push_back(i == 0 ? 0 : 1.0 / i);
  }
  std::discrete_distribution<size_t> pick_key(weights.begin(), weights.end());
  std::mt19937_64 random(key_count);

  std::vector<uint8_t> scratch;
  const auto extend = [&](Route& route, size_t from, uint32_t to_as) {
    const auto outgoing = bgpsec::PrepareToSign({.afi = bgpsec::kAfiIpv4,
                                                 .nlri = AsBytes(route.nlri),
                                                 .bgpsec_path = AsBytes(route.path),
                                                 .originate = route.path.empty()});
    const auto hop = bgpsec::Extension::Create(outgoing.value(), keys[from].asn, {to_as}).value();
    const auto signature = signer.Sign(private_keys[from], hop.ComputeDigest(scratch).view());
    scratch.resize(hop.max_size());
    route.path = AsString(hop.Write(keys[from].ski, signature.view(), scratch));
  };
  for (size_t i = 0; i < route_count; ++i) {
    AppendU32(routes[i].nlri, 24 << 24 | i);
    size_t from = pick_key(random);
    for (size_t hop = 1; hop < kHops; ++hop) {
      size_t to = hop + 1 == kHops ? 0 : from;
      while (to == from) to = pick_key(random);
      extend(routes[i], from, keys[to].asn);
      from = to;
    }
    extend(routes[i], from, kLocalAs);
  }
}

}  // namespace pathseal::bench
