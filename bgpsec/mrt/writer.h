// Writes MRT records (RFC 6396).
#pragma once

#include <cstdint>
#include <string>

#include "base/bytes.h"

namespace pathseal::bgpsec::mrt {

struct MessageHeader {
  uint32_t time = 0;
  uint32_t peer_as = 0;   // The sender.
  uint32_t local_as = 0;  // The receiver, whose address is written as zeros.
  ByteView peer_address;  // 4 or 16 bytes; empty for 0.0.0.0.
};

// Appends a BGP4MP_MESSAGE_AS4 record. It names both ASes, so the dump validates with no options.
// `message` comes from BuildSignedUpdate or BuildUpdate, for example.
void AppendMessageRecord(std::string& out, const MessageHeader& header, ByteView message);

}  // namespace pathseal::bgpsec::mrt
