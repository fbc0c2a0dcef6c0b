// The framing of BGP messages, and NOTIFICATIONs (RFC 4271, sections 4.1, 4.5 and 6).
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "bgpsec/update.h"

namespace pathseal::gateway {

enum class MessageType : uint8_t { kOpen = 1, kUpdate, kNotification, kKeepalive, kRouteRefresh };

// Without extended messages (RFC 8654).
inline constexpr size_t kPlainMessageSize = 4096;

// A NOTIFICATION's code, and in the low byte its subcode.
enum class ErrorCode : uint16_t {
  kNotSynchronized = 0x101,
  kBadLength = 0x102,
  kBadType = 0x103,
  kMalformedOpen = 0x200,
  kUnsupportedVersion = 0x201,
  kBadPeerAs = 0x202,
  kBadIdentifier = 0x203,
  kUnsupportedParameter = 0x204,
  kUnacceptableHoldTime = 0x206,
  kUnsupportedCapability = 0x207,
  kMalformedAttributes = 0x301,
  kBadOptionalAttribute = 0x309,
  kBadPrefixes = 0x30a,
  kHoldTimerExpired = 0x400,
  kUnexpectedInOpenSent = 0x501,
  kUnexpectedInOpenConfirm = 0x502,
  kUnexpectedInEstablished = 0x503,
  kCease = 0x600,
  kTooManyPrefixes = 0x601,
  kDeconfigured = 0x603,
  kConnectionRejected = 0x605,
  kReconfigured = 0x606,
  kCollision = 0x607,
  kSendHoldTimerExpired = 0x800,  // RFC 9687.
};

// Why the gateway ends a connection.
struct Fault {
  std::string ToMessage() const;

  ErrorCode code;
  std::string why;  // For the log.
  std::string data;
};

void AppendMessage(std::string& out, MessageType type, std::string_view body = "");

// `header` has the first 19 bytes of a message, which may have `longest`.
std::optional<Fault> CheckHeader(ByteView header, size_t longest);

// These take a message whose header has passed.
inline size_t LengthOf(ByteView message) { return LoadU16(&message[16]); }
inline MessageType TypeOf(ByteView message) { return MessageType{message[18]}; }
inline ByteView BodyOf(ByteView message) { return message.subspan(bgpsec::kMessageHeaderSize); }

// For the log, such as `NOTIFICATION 6/2 (Cease): "maintenance"`.
std::string DescribeNotification(ByteView body);

}  // namespace pathseal::gateway
