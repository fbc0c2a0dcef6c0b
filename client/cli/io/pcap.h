// The packets of pcap and pcapng, read by libpcap.
#pragma once

#include <cstdint>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "bgpsec/capture/packet.h"
#include "client/cli/io/input.h"

namespace pathseal::io {

bool LooksLikePcap(std::string_view start);

using PacketVisitor =
    absl::FunctionRef<bool(ByteView bytes, const bgpsec::capture::Packet& packet, uint32_t time)>;

// Visits the packets until `visit` returns false. `time` is in seconds since 1970. The error is the
// file's, and ends it.
absl::Status ForEachPacket(Input& input, PacketVisitor visit);

}  // namespace pathseal::io
