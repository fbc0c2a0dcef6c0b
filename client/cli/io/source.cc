#include "client/cli/io/source.h"

#include <algorithm>
#include <cstring>

#include "base/status.h"
#include "base/unicode.h"

namespace pathseal::io {
namespace {

constexpr size_t kChunk = 64 << 10;

class TextDecoder final : public Source {
 public:
  explicit TextDecoder(Buffer input) : input_(std::move(input)) {}

  absl::StatusOr<size_t> Read(std::span<char> buffer) override {
    while (text_.empty() && !ended_) {
      ASSIGN_OR_RETURN(const std::string_view piece, input_.PeekAtLeast(1));
      ended_ = piece.empty();
      RETURN_IF_ERROR(ended_ ? converter_.Finish(text_) : converter_.Append(piece, text_));
      input_.Skip(piece.size());
    }
    const size_t size = text_.copy(buffer.data(), buffer.size());
    text_.erase(0, size);
    return size;
  }

 private:
  Buffer input_;
  Utf8Converter converter_;
  std::string text_;  // Converted, and not yet read.
  bool ended_ = false;
};

}  // namespace

absl::StatusOr<std::string_view> Buffer::PeekAtLeast(size_t count) {
  while (end_ - begin_ < count && !ended_) {
    if (bytes_.size() - end_ < kChunk) {
      std::memmove(bytes_.data(), bytes_.data() + begin_, end_ - begin_);
      end_ -= std::exchange(begin_, 0);
      // Twice the room that is needed, so that each byte moves about once.
      bytes_.resize(std::max(bytes_.size(), 2 * end_ + 2 * kChunk));
    }
    const absl::StatusOr<size_t> size = source_->Read(std::span(bytes_).subspan(end_));
    status_ = size.status();
    end_ += size.value_or(0);
    ended_ = size.value_or(0) == 0;
  }
  if (begin_ == end_ && !status_.ok()) return status_;
  return std::string_view(bytes_).substr(begin_, end_ - begin_);
}

Buffer AsUtf8(Buffer input) { return Buffer(std::make_unique<TextDecoder>(std::move(input))); }

}  // namespace pathseal::io
