// The large communities (RFC 8092) by which the router learns about a signed route.
#pragma once

#include <zlib.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/byte_reader.h"
#include "base/bytes.h"

namespace pathseal::gateway {

// The middle numbers of LOCAL_AS:8205:VERDICT and LOCAL_AS:8206:SESSION.
inline constexpr uint32_t kVerdictMark = 8205, kSessionMark = 8206;

enum class Verdict : uint8_t { kValid = 1, kNotValid = 2, kUnchecked = 3 };

inline uint32_t MarkOfSession(std::string_view name) {
  return crc32_z(0, AsBytes(name).data(), name.size());
}

inline std::string EncodeMarks(uint32_t local_as, Verdict verdict, uint32_t session) {
  std::string marks;
  for (const uint32_t word :
       {local_as, kVerdictMark, static_cast<uint32_t>(verdict), local_as, kSessionMark, session}) {
    AppendU32(marks, word);
  }
  return marks;
}

// Those that an UPDATE had.
struct Marks {
  // Notes the marks among `communities`, and returns the other communities.
  std::string Extract(ByteView communities, uint32_t local_as) {
    std::string others;
    for (ByteReader reader(communities); !reader.empty();) {
      const ByteView community = reader.Bytes(12);
      ByteReader words(community);
      const uint32_t asn = words.U32(), kind = words.U32(), value = words.U32();
      if (asn == local_as && kind == kVerdictMark) {
        not_valid |= value == static_cast<uint32_t>(Verdict::kNotValid);
      } else if (asn == local_as && kind == kSessionMark) {
        session = value;
      } else {
        AppendBytes(others, community);
      }
    }
    return others;
  }

  bool not_valid = false;
  std::optional<uint32_t> session;
};

}  // namespace pathseal::gateway
