#include "client/blocking/channel.h"

#include <algorithm>
#include <array>
#include <new>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "base/byte_reader.h"
#include "base/limits.h"
#include "base/status.h"
#include "proto/wire/reader.h"
#include "proto/wire/writer.h"

namespace pathseal::blocking {
namespace {

constexpr size_t kMessageHeader = 5;  // A flag for compression, and the length.

absl::Status Http2Error(int64_t error) {
  return absl::UnavailableError(absl::StrCat("HTTP/2 has failed: ", nghttp2_strerror(error)));
}

std::string WithoutPercents(std::string_view text) {
  std::string plain;
  for (std::string byte; !text.empty();) {
    const bool is_escape =
        text[0] == '%' && text.size() >= 3 && absl::HexStringToBytes(text.substr(1, 2), &byte);
    plain += is_escape ? byte[0] : text[0];
    text.remove_prefix(is_escape ? 3 : 1);
  }
  return plain;
}

nghttp2_nv Header(std::string_view name, std::string_view value) {
  return {const_cast<uint8_t*>(AsBytes(name).data()), const_cast<uint8_t*>(AsBytes(value).data()),
          name.size(), value.size()};
}

bool HasMessage(ByteView inbox) {
  return inbox.size() >= kMessageHeader && inbox.size() - kMessageHeader >= LoadU32(&inbox[1]);
}

// A stream's response holds the batch's, or its error.
absl::StatusOr<SecretBytes> Unwrapped(ByteView response) {
  ByteView batch;
  absl::StatusCode code = absl::StatusCode::kOk;
  std::string_view message;
  RETURN_IF_ERROR(wire::Decode(response, [&](const wire::Field& field) {
    field.Read(1, batch);
    field.Visit(2, [&](const wire::Field& error) {
      error.Read(1, code);
      error.Read(2, message);
    });
  }));
  RETURN_IF_ERROR(absl::Status(code, message));
  return SecretBytes(batch.begin(), batch.end());
}

}  // namespace

Channel::Stream* Channel::StreamOf(nghttp2_session* session, int32_t id) {
  return static_cast<Stream*>(nghttp2_session_get_stream_user_data(session, id));
}

const nghttp2_session_callbacks* Channel::Callbacks() {
  static const nghttp2_session_callbacks* const callbacks = [] {
    nghttp2_session_callbacks* made = nullptr;
    if (nghttp2_session_callbacks_new(&made) != 0) throw std::bad_alloc();
    nghttp2_session_callbacks_set_on_header_callback(
        made, [](nghttp2_session* session, const nghttp2_frame* frame, const uint8_t* name_bytes,
                 size_t name_size, const uint8_t* value_bytes, size_t value_size, uint8_t, void*) {
          const std::string_view name = AsString({name_bytes, name_size}),
                                 value = AsString({value_bytes, value_size});
          Stream* stream = StreamOf(session, frame->hd.stream_id);
          if (stream == nullptr) return 0;
          if (int code = 0; name == "grpc-status" && absl::SimpleAtoi(value, &code))
            stream->code = static_cast<absl::StatusCode>(code);
          if (name == "grpc-message") stream->message = WithoutPercents(value);
          return 0;
        });
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(
        made,
        [](nghttp2_session* session, uint8_t, int32_t id, const uint8_t* bytes, size_t size,
           void*) -> int {
          Stream* stream = StreamOf(session, id);
          if (stream == nullptr) return 0;
          if (stream->inbox.size() + size > kMessageHeader + kMaxMessageBytes)
            return NGHTTP2_ERR_CALLBACK_FAILURE;
          stream->inbox.insert(stream->inbox.end(), bytes, bytes + size);
          return 0;
        });
    nghttp2_session_callbacks_set_on_stream_close_callback(
        made, [](nghttp2_session* session, int32_t id, uint32_t, void*) {
          if (Stream* stream = StreamOf(session, id)) stream->is_closed = true;
          return 0;
        });
    return made;
  }();
  return callbacks;
}

Channel::Channel(Transport transport)
    : transport_(std::move(transport)), session_(nullptr, nghttp2_session_del) {
  nghttp2_session* session = nullptr;
  if (nghttp2_session_client_new(&session, Callbacks(), nullptr) != 0) throw std::bad_alloc();
  session_.reset(session);
  const nghttp2_settings_entry settings[] = {
      {NGHTTP2_SETTINGS_ENABLE_PUSH, 0}, {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, kMaxMessageBytes}};
  has_failed_ =
      nghttp2_submit_settings(session, NGHTTP2_FLAG_NONE, settings, std::size(settings)) != 0 ||
      nghttp2_session_set_local_window_size(session, NGHTTP2_FLAG_NONE, 0, kMaxMessageBytes) != 0;
}

bool Channel::is_usable() const {
  return !has_failed_ && nghttp2_session_check_request_allowed(session_.get()) != 0;
}

absl::Status Channel::Open(const Method& method, Stream& stream) {
  const nghttp2_nv headers[] = {Header(":method", "POST"),
                                Header(":scheme", "http"),
                                Header(":authority", "pathseal"),
                                Header(":path", method.path),
                                Header("content-type", "application/grpc"),
                                Header("te", "trailers")};
  const auto read = [](nghttp2_session* session, int32_t id, uint8_t* room, size_t size,
                       uint32_t* flags, nghttp2_data_source*, void*) -> nghttp2_ssize {
    Stream* own = StreamOf(session, id);
    if (own == nullptr) return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    if (own->sent == own->outbox.size()) return NGHTTP2_ERR_DEFERRED;
    size = own->outbox.copy(reinterpret_cast<char*>(room), size, own->sent);
    own->sent += size;
    if (own->sent == own->outbox.size() && !own->stays_open) *flags |= NGHTTP2_DATA_FLAG_EOF;
    return size;
  };
  const nghttp2_data_provider2 provider{.read_callback = read};
  stream.stays_open = method.is_stream;
  stream.id = nghttp2_submit_request2(session_.get(), nullptr, headers, std::size(headers),
                                      &provider, &stream);
  return stream.id > 0 ? absl::OkStatus() : Http2Error(stream.id);
}

// All that is ready leaves in one write.
absl::Status Channel::Flush(Deadline deadline) {
  frames_.clear();
  const uint8_t* bytes = nullptr;
  for (nghttp2_ssize size = 0; (size = nghttp2_session_mem_send2(session_.get(), &bytes)) != 0;) {
    if (size < 0) return Http2Error(size);
    AppendBytes(frames_, {bytes, static_cast<size_t>(size)});
  }
  return transport_.Write(AsBytes(frames_), deadline);
}

// Until the call has ended, or a stream has its next message. An error is the connection's.
absl::Status Channel::Exchange(const Method& method, Stream& stream, Deadline deadline) {
  if (stream.id == 0) {
    RETURN_IF_ERROR(Open(method, stream));
  } else {
    nghttp2_session_resume_data(session_.get(), stream.id);
  }
  std::array<uint8_t, 16 << 10> room;
  while (true) {
    RETURN_IF_ERROR(Flush(deadline));
    if (stream.is_closed) return absl::UnavailableError("the server has dropped the call");
    ASSIGN_OR_RETURN(const size_t size, transport_.Read(room, deadline));
    const nghttp2_ssize used = nghttp2_session_mem_recv2(session_.get(), room.data(), size);
    Wipe(room.data(), size);  // It may hold a shared secret.
    if (used < 0) return Http2Error(used);
    if (stream.code || (method.is_stream && HasMessage(stream.inbox))) return absl::OkStatus();
  }
}

absl::StatusOr<SecretBytes> Channel::Call(const Method& method, ByteView request,
                                          Deadline deadline) {
  Stream& stream = streams_[method.path];
  const auto forget_if_ended = [&] {
    if (!stream.code && !stream.is_closed) return;
    nghttp2_session_set_stream_user_data(session_.get(), stream.id, nullptr);
    if (!stream.is_closed)
      nghttp2_submit_rst_stream(session_.get(), NGHTTP2_FLAG_NONE, stream.id, NGHTTP2_CANCEL);
    stream = {};
  };
  forget_if_ended();
  const bool was_open = stream.id != 0;
  wire::Writer wrapped;
  if (method.is_stream) wrapped.Bytes(1, request);
  const ByteView message = method.is_stream ? wrapped.bytes() : request;
  stream.outbox.assign(1, '\0');
  AppendU32(stream.outbox, message.size());
  AppendBytes(stream.outbox, message);
  stream.sent = 0;

  has_failed_ = true;
  RETURN_IF_ERROR(Exchange(method, stream, deadline));
  has_failed_ = false;
  const SecretBytes inbox = std::exchange(stream.inbox, {});
  const absl::Status status(stream.code.value_or(absl::StatusCode::kOk), stream.message);
  forget_if_ended();
  // What ended a stream meanwhile, such as a lost right to another key, need not concern this call.
  if (was_open && !HasMessage(inbox)) return Call(method, request, deadline);
  if (!HasMessage(inbox) || !method.is_stream) RETURN_IF_ERROR(status);
  if (!HasMessage(inbox) || inbox[0] != 0 || inbox.size() != kMessageHeader + LoadU32(&inbox[1])) {
    has_failed_ = true;
    return absl::UnavailableError("the server did not answer with one plain message");
  }
  const ByteView response = ByteView(inbox).subspan(kMessageHeader);
  return method.is_stream ? Unwrapped(response) : SecretBytes(response.begin(), response.end());
}

}  // namespace pathseal::blocking
