#include "rpki/rtr/session.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "base/byte_reader.h"
#include "base/escape.h"
#include "base/status.h"

namespace pathseal::rpki::rtr {

enum class Session::Error : uint16_t {
  kCorruptData = 0,
  kInternalError = 1,
  kUnsupportedVersion = 4,
  kUnsupportedPduType = 5,
  kUnknownWithdrawal = 6,
  kDuplicateAnnouncement = 7,
  kUnexpectedVersion = 8,
};

namespace {

constexpr uint8_t kVersion = 1;
constexpr size_t kHeaderSize = 8;
constexpr size_t kMaxPduSize = 65'535;

enum PduType : uint8_t {
  kSerialNotify = 0,
  kSerialQuery = 1,
  kResetQuery = 2,
  kCacheResponse = 3,
  kIpv4Prefix = 4,
  kIpv6Prefix = 6,
  kEndOfData = 7,
  kCacheReset = 8,
  kRouterKey = 9,
  kErrorReport = 10,
};

// Empty for a type that no cache sends.
std::optional<bool> HasRightSize(ByteView pdu) {
  switch (pdu[1]) {
    case kCacheResponse:
    case kCacheReset:
      return pdu.size() == kHeaderSize;
    case kSerialNotify:
      return pdu.size() == 12;
    case kIpv4Prefix:
      return pdu.size() == 20;
    case kEndOfData:
      return pdu.size() == 24;
    case kIpv6Prefix:
      return pdu.size() == 32;
    case kRouterKey:
      return pdu.size() >= 32;
    default:
      return std::nullopt;
  }
}

void AppendHeader(std::string& out, PduType type, uint16_t field, size_t body_size) {
  AppendU8(out, kVersion);
  AppendU8(out, type);
  AppendU16(out, field);
  AppendU32(out, kHeaderSize + body_size);
}

absl::Status OnlyVersionZero() {
  return absl::UnimplementedError(
      "the cache speaks only RTR version 0, which carries no router keys; enable version 1");
}

absl::Status ReadErrorReport(ByteView pdu) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"Corrupt Data", "Internal Error", "No Data Available", "Invalid Request",
       "Unsupported Protocol Version", "Unsupported PDU Type", "Withdrawal of Unknown Record",
       "Duplicate Announcement Received", "Unexpected Protocol Version"});
  constexpr size_t kNoData = 2, kUnsupportedVersion = 4;
  const size_t code = LoadU16(&pdu[2]);
  // A cache without data may answer before it has looked at the query's version.
  if ((pdu[0] == 0 && code != kNoData) || (pdu[0] <= kVersion && code == kUnsupportedVersion)) {
    return OnlyVersionZero();
  }
  ByteReader reader(pdu.subspan(kHeaderSize));
  reader.Bytes(reader.U32());  // The PDU at fault.
  const std::string_view text = AsString(reader.Bytes(reader.U32()));
  return absl::UnavailableError(absl::StrCat("the cache reports error ", code, " (",
                                             code < kNames.size() ? kNames[code] : "unknown", ")",
                                             text.empty() ? "" : ": " + Quote(text)));
}

}  // namespace

absl::Status Session::Receive(ByteView bytes) {
  input_ += AsString(bytes);
  ByteView rest = AsBytes(input_);
  while (rest.size() >= kHeaderSize) {
    const size_t size = LoadU32(&rest[4]);
    if (size < kHeaderSize || size > kMaxPduSize) {
      return Refuse(Error::kCorruptData, rest.first(kHeaderSize),
                    absl::StrCat("a PDU claims ", size, " bytes; is this an RTR port?"));
    }
    if (rest.size() < size) break;
    RETURN_IF_ERROR(Handle(rest.first(size)));
    rest = rest.subspan(size);
  }
  input_.erase(0, input_.size() - rest.size());
  return absl::OkStatus();
}

void Session::Refresh() {
  if (state_ != State::kIdle) return;
  AppendHeader(output_, kSerialQuery, session_id_, 4);
  AppendU32(output_, serial_);
  state_ = State::kQuerying;
  resetting_ = false;
}

void Session::SendResetQuery() {
  AppendHeader(output_, kResetQuery, 0, 0);
  state_ = State::kQuerying;
  resetting_ = true;
  records_ = {};
  records_changed_ = true;
}

absl::Status Session::Handle(ByteView pdu) {
  const uint8_t version = pdu[0], type = pdu[1];
  if (type == kErrorReport) {
    // That is how a cache answers a Serial Query whose session is not its own.
    must_flush_ =
        state_ == State::kQuerying && !resetting_ && Error{LoadU16(&pdu[2])} == Error::kCorruptData;
    return ReadErrorReport(pdu);
  }
  if (type == kSerialNotify && !negotiated_) return absl::OkStatus();  // Section 7.
  if (version != kVersion) {
    if (version == 0 && !negotiated_) return OnlyVersionZero();
    return Refuse(negotiated_ ? Error::kUnexpectedVersion : Error::kUnsupportedVersion, pdu,
                  absl::StrCat("a PDU has version ", version, ", not 1"));
  }
  negotiated_ = true;

  const std::optional<bool> has_right_size = HasRightSize(pdu);
  if (!has_right_size) {
    return Refuse(Error::kUnsupportedPduType, pdu, absl::StrCat("PDU type ", type, " is unknown"));
  }
  if (!*has_right_size) {
    return Refuse(Error::kCorruptData, pdu,
                  absl::StrCat("a PDU of type ", type, " has ", pdu.size(), " bytes"));
  }

  if (state_ == State::kReceiving) {
    if (type == kIpv4Prefix || type == kIpv6Prefix) return absl::OkStatus();
    if (type == kRouterKey) return HandleRouterKey(pdu);
    if (type == kEndOfData) return HandleEndOfData(pdu);
  }
  if (type == kSerialNotify) return HandleNotify(pdu);
  if (type == kCacheResponse && state_ == State::kQuerying) return HandleResponse(pdu);
  if (type == kCacheReset && (state_ == State::kIdle || !resetting_)) {
    SendResetQuery();
    return absl::OkStatus();
  }
  return Refuse(Error::kCorruptData, pdu, absl::StrCat("a PDU of type ", type, " is out of turn"));
}

absl::Status Session::CheckSessionId(ByteView pdu) {
  must_flush_ = LoadU16(&pdu[2]) != session_id_;
  if (!must_flush_) return absl::OkStatus();
  return Refuse(Error::kCorruptData, pdu, "the cache has changed its session ID");
}

absl::Status Session::HandleNotify(ByteView pdu) {
  // The answer to a Reset Query sets the ID anew.
  if (state_ != State::kQuerying || !resetting_) RETURN_IF_ERROR(CheckSessionId(pdu));
  notified_ = {LoadU16(&pdu[2]), LoadU32(&pdu[kHeaderSize])};
  CatchUp();
  return absl::OkStatus();
}

// Acts on the last Serial Notify, once no query is open.
void Session::CatchUp() {
  if (state_ != State::kIdle || !notified_) return;
  const auto [session_id, serial] = *std::exchange(notified_, std::nullopt);
  if (session_id == session_id_ && serial != serial_) Refresh();
}

absl::Status Session::HandleResponse(ByteView pdu) {
  if (!resetting_) RETURN_IF_ERROR(CheckSessionId(pdu));
  session_id_ = LoadU16(&pdu[2]);
  state_ = State::kReceiving;
  if (room_ != nullptr) room_before_ = room_->size();
  return absl::OkStatus();
}

absl::Status Session::HandleRouterKey(ByteView pdu) {
  const bool announces = (pdu[2] & 1) != 0;
  const ByteView record = pdu.subspan(kHeaderSize);
  records_changed_ = true;
  if (!announces) {
    if (records_.Withdraw(record)) return absl::OkStatus();
    return Refuse(Error::kUnknownWithdrawal, pdu, "the cache withdraws a key that it never sent");
  }
  if (!records_.Announce(record)) {
    return Refuse(Error::kDuplicateAnnouncement, pdu, "the cache announces a key twice");
  }
  if (room_ != nullptr && !room_->Resize(std::max(room_->size(), records_.size()))) {
    room_->Shrink(room_before_);  // At once, or a cache that loads beside this one would fail too.
    Refuse(Error::kInternalError, pdu, TooManyKeys().message()).IgnoreError();
    return TooManyKeys();
  }
  return absl::OkStatus();
}

absl::Status Session::HandleEndOfData(ByteView pdu) {
  RETURN_IF_ERROR(CheckSessionId(pdu));
  ByteReader reader(pdu.subspan(kHeaderSize));
  serial_ = reader.U32();
  using std::chrono::seconds;
  // Routinator counts Refresh down to its next run, and so may reach 0.
  const Timers timers{seconds(std::max(1U, reader.U32())), seconds(reader.U32()),
                      seconds(reader.U32())};
  for (const auto& [name, value, least, most] :
       {std::tuple("Refresh", timers.refresh, seconds(1), seconds(86'400)),
        std::tuple("Retry", timers.retry, seconds(1), seconds(7'200)),
        std::tuple("Expire", timers.expire, bounds_.least_expire, seconds(172'800))}) {
    if (value >= least && value <= most) continue;
    return Refuse(Error::kCorruptData, pdu,
                  absl::StrCat("the ", name, " Interval is ", value.count(), " s; it must be from ",
                               least.count(), " to ", most.count()));
  }
  state_ = State::kIdle;
  if (!sync_) sync_.emplace();
  sync_->timers = timers;

  if (std::exchange(records_changed_, false)) sync_->keys = records_.Commit();
  CatchUp();
  return absl::OkStatus();
}

absl::Status Session::Refuse(Error error, ByteView pdu, std::string_view cause) {
  if (pdu[1] != kErrorReport) {  // One report never answers another.
    pdu = pdu.first(std::min<size_t>(pdu.size(), 256));
    AppendHeader(output_, kErrorReport, static_cast<uint16_t>(error),
                 4 + pdu.size() + 4 + cause.size());
    AppendU32(output_, pdu.size());
    AppendBytes(output_, pdu);
    AppendU32(output_, cause.size());
    output_ += cause;
  }
  return absl::DataLossError(cause);
}

}  // namespace pathseal::rpki::rtr
