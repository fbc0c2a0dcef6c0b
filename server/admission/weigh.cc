#include "server/admission/weigh.h"

#include <algorithm>
#include <array>

#include "base/limits.h"
#include "proto/wire/reader.h"

namespace pathseal::server {
namespace {

// By the field's number. Batches repeat none above 3.
using Counts = std::array<size_t, 4>;

// False for a message that is too odd or too long to count to its end.
bool CountFields(ByteView message, bool streamed, Counts& counts) {
  size_t fields = 0;
  const auto bound = [&](const wire::Field& field) {
    if (++fields > 2 * kMaxBatchItems) field.Stop(absl::ResourceExhaustedError("too many fields"));
  };
  const auto count = [&](const wire::Field& field) {
    bound(field);
    for (uint32_t number = 1; number < counts.size(); ++number)
      counts[number] += field.IsMessage(number);
  };
  const auto unwrap = [&](const wire::Field& field) {
    bound(field);
    field.Visit(1, count);
  };
  return (streamed ? wire::Decode(message, unwrap) : wire::Decode(message, count)).ok();
}

}  // namespace

size_t CountResults(ByteView message, bool streamed, bool fans_out) {
  Counts counts{};
  CountFields(message, streamed, counts);
  return std::min(counts[2] * (fans_out ? counts[3] : 1), kMaxBatchItems);
}

Load Weigh(ByteView message, bool streamed, bool fans_out) {
  Counts counts{};
  if (!CountFields(message, streamed, counts)) {  // Then it weighs as much as it could.
    counts.fill(std::min(message.size() / 2, kMaxBatchItems));
  }
  const size_t copies = fans_out ? std::max<size_t>(1, counts[3]) : 1;
  return {.requests = 1,
          .bytes = std::min(message.size() * copies, kMaxMessageBytes),
          .items = std::min(std::max(counts[1], counts[2]) * copies, kMaxBatchItems)};
}

}  // namespace pathseal::server
