#include "server/weigh.h"

#include <algorithm>
#include <array>

#include "engine/call.h"
#include "google/protobuf/io/coded_stream.h"
#include "grpcpp/support/proto_buffer_reader.h"
#include "server/wire/format.h"

namespace pathseal::server {
namespace {

struct FieldCounts {
  std::array<size_t, 4> by_number{};  // Batches repeat no field above 3.
  size_t total = 0;
};

// False for a message too odd or too long to count.
bool CountFields(google::protobuf::io::CodedInputStream& in, bool wrapped, FieldCounts& counts) {
  while (const uint32_t tag = in.ReadTag()) {
    uint64_t value = 0;
    if (++counts.total > 2 * engine::kMaxBatchItems || !in.ReadVarint64(&value)) return false;
    if (wire::TypeOf(tag) == wire::Type::kVarint) continue;
    if (wire::TypeOf(tag) != wire::Type::kBytes || value > engine::kMaxMessageBytes) return false;
    const uint32_t number = wire::NumberOf(tag);
    if (wrapped && number == 1) {
      const auto outer = in.PushLimit(value);
      if (!CountFields(in, false, counts)) return false;
      in.PopLimit(outer);
    } else {
      if (number < counts.by_number.size()) ++counts.by_number[number];
      if (!in.Skip(value)) return false;
    }
  }
  return in.ConsumedEntireMessage();
}

}  // namespace

Load Weigh(grpc::ByteBuffer& message, bool streamed, bool fans_out) {
  const size_t bytes = message.Length();
  FieldCounts counts;
  grpc::ProtoBufferReader reader(&message);
  if (google::protobuf::io::CodedInputStream in(&reader); !CountFields(in, streamed, counts)) {
    counts.by_number.fill(std::min(bytes / 2, engine::kMaxBatchItems));
  }
  const size_t copies = fans_out ? std::max<size_t>(1, counts.by_number[3]) : 1;
  return {.requests = 1,
          .bytes = std::min(bytes * copies, engine::kMaxMessageBytes),
          .items = std::min(std::max(counts.by_number[1], counts.by_number[2]) * copies,
                            engine::kMaxBatchItems)};
}

}  // namespace pathseal::server
