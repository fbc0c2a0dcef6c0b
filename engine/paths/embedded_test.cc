// Validation as a program would embed it. BUILD links no key store, no threads and one curve.
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <string>
#include <vector>

#include "bgpsec/testing/reference.h"
#include "crypto/curves/registry.h"
#include "engine/paths/validate.h"

namespace pathseal::engine {
namespace {

size_t CountEntries(const char* folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

TEST(EmbeddedTest, ValidatesWithNoThreadOrFileAndOneCurve) {
  std::vector<rpki::RouterKey> trusted;
  for (const reference::ExampleKey& key : reference::Rfc8608Keys()) {
    trusted.push_back(
        rpki::RouterKey::Create(key.asn, AsBytes(key.ski), AsBytes(key.spki)).value());
  }
  const auto find_keys = [&](uint32_t asn, ByteView ski) -> std::span<const rpki::RouterKey> {
    const auto key = std::ranges::find(trusted, asn, &rpki::RouterKey::asn);
    return {key, key != trusted.end() && std::ranges::equal(key->ski, ski) ? 1U : 0U};
  };
  const std::string good = reference::Rfc8608Examples().at(0).update;
  std::string forged = good;
  forged.back() ^= 1;
  // Enough for several slices, and to earn tables.
  std::vector<bgpsec::Route> routes(500, {.update = AsBytes(good)});
  routes[321].update = AsBytes(forged);
  const ValidatePathsRequest request{bgpsec::Session{.local_as = 65537, .peer_as = 65536}, routes};

  const size_t files = CountEntries("/proc/self/fd");
  Runner this_thread;
  Verifier verifier(crypto::BestBackend(), 16 << 20, this_thread);
  precompute::HopCache no_hops(0);
  const auto result = ValidatePaths(verifier, no_hops, {}, find_keys, request).value();
  EXPECT_EQ(result.tally.ok, routes.size() - 1);
  EXPECT_EQ(result.results[321].fault, PathFault::kBadSignature);

  trusted.clear();
  EXPECT_EQ(ValidatePaths(verifier, no_hops, {}, find_keys, request).value().hops.key_not_found,
            routes.size());

  EXPECT_EQ(CountEntries("/proc/self/task"), 1U);
  EXPECT_EQ(CountEntries("/proc/self/fd"), files);
  EXPECT_EQ(crypto::AllCurves().size(), 1U);
}

}  // namespace
}  // namespace pathseal::engine
