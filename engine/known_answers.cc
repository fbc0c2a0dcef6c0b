// OpenSSL's answers to the self-test. tests/differential/selftest_test.cc computes them.
#include <algorithm>
#include <array>
#include <utility>

#include "engine/selftest.h"

namespace pathseal::engine {

uint64_t KnownAnswerFor(const crypto::Curve& curve) {
  using Row = std::pair<std::string_view, uint64_t>;
  static constexpr auto kAnswers = std::to_array<Row>({
      {"P-256", 0xdfc6de06053cb2e2},     {"secp160k1", 0xa014d0775366319c},
      {"secp160r1", 0x79c96cf88d46c00d}, {"P-192", 0x787b3ce96716d95e},
      {"secp192k1", 0x790653d968535fd6}, {"P-224", 0x81391844b73f7cb3},
      {"secp224k1", 0xad444eeae069d22c}, {"SM2", 0xed10d7a5c2acbf92},
      {"secp256k1", 0x9c35b2daf5405e8e}, {"P-384", 0x82e5e7fabe07b61c},
      {"P-521", 0x5b5ae0e592e17e01},     {"sect163k1", 0xb927dd332fb249cd},
      {"sect163r1", 0x737a0cf0aa745806}, {"sect163r2", 0x1db37022a409fa7c},
      {"sect193r1", 0xe2313cf7f14a7053}, {"sect193r2", 0x9dd98372b3122815},
      {"sect233k1", 0xfc285eda5b6859e7}, {"sect233r1", 0x3dda2c73d982d132},
      {"sect239k1", 0xcb82ac8d851dc4e7}, {"CURVE2251", 0xcaaf1aa3e6509181},
      {"sect283k1", 0x75f83b4d37985a03}, {"sect283r1", 0x64bf1ae8529ed883},
      {"sect409k1", 0x2069be1f14618f11}, {"sect409r1", 0x2b043929567827dd},
      {"sect571k1", 0x9b51d137674c7376}, {"sect571r1", 0x4dc81e0761e73a53},
  });
  const auto row = std::ranges::find(kAnswers, curve.name, &Row::first);
  return row == kAnswers.end() ? 0 : row->second;
}

}  // namespace pathseal::engine
