#include "gateway/bgp/message.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "base/byte_reader.h"
#include "base/escape.h"

namespace pathseal::gateway {

using bgpsec::kMessageHeaderSize;

std::string Fault::ToMessage() const {
  std::string body, message;
  AppendU16(body, static_cast<uint16_t>(code));
  AppendMessage(message, MessageType::kNotification, body + data);
  return message;
}

void AppendMessage(std::string& out, MessageType type, std::string_view body) {
  out.append(bgpsec::kMarkerSize, '\xff');
  AppendU16(out, kMessageHeaderSize + body.size());
  AppendU8(out, static_cast<uint8_t>(type));
  out += body;
}

std::optional<Fault> CheckHeader(ByteView header, size_t longest) {
  if (std::ranges::count(header.first(bgpsec::kMarkerSize), 0xff) != bgpsec::kMarkerSize) {
    return Fault{ErrorCode::kNotSynchronized, "a message lacks BGP's marker"};
  }
  size_t shortest = kMessageHeaderSize;
  switch (TypeOf(header)) {
    case MessageType::kOpen:
      shortest += 10;
      longest = kPlainMessageSize;
      break;
    case MessageType::kUpdate:
    case MessageType::kRouteRefresh:
      shortest += 4;
      break;
    case MessageType::kNotification:
      shortest += 2;
      break;
    case MessageType::kKeepalive:
      longest = shortest;
      break;
    default:
      return Fault{ErrorCode::kBadType, absl::StrCat("a message has the unknown type ", header[18]),
                   std::string(AsString(header.subspan(18, 1)))};
  }
  if (LengthOf(header) >= shortest && LengthOf(header) <= longest) return std::nullopt;
  return Fault{ErrorCode::kBadLength,
               absl::StrCat("a message of type ", header[18], " has ", LengthOf(header), " bytes"),
               std::string(AsString(header.subspan(16, 2)))};
}

std::string DescribeNotification(ByteView body) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"unknown", "Message Header Error", "OPEN Message Error", "UPDATE Message Error",
       "Hold Timer Expired", "Finite State Machine Error", "Cease", "ROUTE-REFRESH Message Error",
       "Send Hold Timer Expired"});
  ByteReader reader(body);
  const size_t code = reader.U8(), subcode = reader.U8();
  // A shutdown or a reset may say why (RFC 9003).
  const bool has_text = code == 6 && (subcode == 2 || subcode == 4);
  const std::string_view text = has_text ? AsString(reader.Bytes(reader.U8())) : "";
  return absl::StrCat("NOTIFICATION ", code, "/", subcode, " (",
                      kNames[code < kNames.size() ? code : 0], ")",
                      text.empty() ? "" : ": " + Quote(text, UINT8_MAX));
}

}  // namespace pathseal::gateway
