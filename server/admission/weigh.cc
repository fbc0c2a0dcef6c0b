#include "server/admission/weigh.h"

#include <algorithm>
#include <array>

#include "base/limits.h"
#include "proto/wire/reader.h"

namespace pathseal::server {

Load Weigh(ByteView message, bool streamed, bool fans_out) {
  std::array<size_t, 4> counts{};  // By the field's number. Batches repeat none above 3.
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
  // One that is too odd or too long to count weighs as much as it could.
  if (!(streamed ? wire::Decode(message, unwrap) : wire::Decode(message, count)).ok()) {
    counts.fill(std::min(message.size() / 2, kMaxBatchItems));
  }
  const size_t copies = fans_out ? std::max<size_t>(1, counts[3]) : 1;
  return {.requests = 1,
          .bytes = std::min(message.size() * copies, kMaxMessageBytes),
          .items = std::min(std::max(counts[1], counts[2]) * copies, kMaxBatchItems)};
}

}  // namespace pathseal::server
