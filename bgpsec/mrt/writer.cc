#include "bgpsec/mrt/writer.h"

#include "base/byte_reader.h"
#include "bgpsec/mrt/format.h"
#include "bgpsec/prefix.h"

namespace pathseal::bgpsec::mrt {

void AppendMessageRecord(std::string& out, const MessageHeader& header, ByteView message) {
  const uint16_t afi = header.peer_address.size() == AddressSize(kAfiIpv6) ? kAfiIpv6 : kAfiIpv4;
  const size_t addresses_size = 2 * AddressSize(afi);
  const ByteView peer =
      header.peer_address.size() == AddressSize(afi) ? header.peer_address : ByteView();

  AppendU32(out, header.time);
  AppendU16(out, kBgp4mp);
  AppendU16(out, kMessageAs4);
  AppendU32(out, 4 + 4 + 2 + 2 + addresses_size + message.size());
  AppendU32(out, header.peer_as);
  AppendU32(out, header.local_as);
  AppendU16(out, 0);  // Interface index.
  AppendU16(out, afi);
  AppendBytes(out, peer);
  out.append(addresses_size - peer.size(), '\0');
  AppendBytes(out, message);
}

}  // namespace pathseal::bgpsec::mrt
