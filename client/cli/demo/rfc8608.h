// The examples of RFC 8608, appendix A (S. Turner and O. Borchert, 2019), in hex.
#pragma once

#include <cstdint>
#include <string_view>

namespace pathseal::demo::rfc8608 {

struct RouterKey {
  uint32_t asn;
  std::string_view point;  // SEC 1, on P-256.
};

inline constexpr RouterKey kKeys[] = {
    {64496,
     "047391babb92a0cb3be10e59b19ebffb214e04a91e0cba1b139a7d38d90f77e55a"
     "a05b8e695678e0fa16904b55d9d4f5c0dfc58895ee50bc4f75d205a25bd36ff5"},
    {65536,
     "0428fc5fe9afcf5f4cab3f5f85cb212fc1e9d0e0dbeaee425bd2f0d3175aa0e989"
     "ea9b603e38f35fb329df495641f2ba040f1c3ac6138307f257cba6b8b588f41f"},
};

// Both UPDATEs go from AS64496 through AS65536 to AS65537.
inline constexpr uint32_t kPeerAs = 65536;
inline constexpr uint32_t kLocalAs = 65537;

// Sections A.3 and A.4, with one octet changed: the RFC prints the BGPsec_PATH attribute with
// type 30, and the assigned type is 33. The type is not signed.
inline constexpr std::string_view kUpdates[] = {
    "ffffffffffffffffffffffffffffffff010302000000ec4001010280040400000000800e0d000101"
    "04c63364640018c00002902100cd000e01000001000001000000fbf000bf0147f23bf1ab2f8a9d26"
    "864ebbd8df2711c74406ec00483046022100efd48b2aacb6a8fd1140dd9cd45e81d69d2c877b56aa"
    "f991c34d0ea84eaf371602210090f2c129abb2f39b6a07963bd555a87ab2b7333b7b91f1668fd861"
    "8c83fac3f1ab4d910f55cae71a215ef3cafe3acc45b5eec15400483046022100efd48b2aacb6a8fd"
    "1140dd9cd45e81d69d2c877b56aaf991c34d0ea84eaf37160221008e21f60e44c6066c8b8a95a3c0"
    "9d3ad4379585a2d728eead07a17ed7aa055eca",

    "ffffffffffffffffffffffffffffffff011002000000f94001010280040400000000800e1a000201"
    "10fd0000000000000000000000c6336464002020010db8902100cd000e01000001000001000000fb"
    "f000bf0147f23bf1ab2f8a9d26864ebbd8df2711c74406ec00483046022100efd48b2aacb6a8fd11"
    "40dd9cd45e81d69d2c877b56aaf991c34d0ea84eaf3716022100d1b94f6251046d2136a105b0f472"
    "7cc5bcd674d97d28e61b8f43bdde91c30626ab4d910f55cae71a215ef3cafe3acc45b5eec1540048"
    "3046022100efd48b2aacb6a8fd1140dd9cd45e81d69d2c877b56aaf991c34d0ea84eaf3716022100"
    "e2a02c68fe53cb96934c781f5a14a2971979200c9156edf855058e8053f4acd3",
};

}  // namespace pathseal::demo::rfc8608
