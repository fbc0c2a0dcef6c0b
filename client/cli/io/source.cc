#include "client/cli/io/source.h"

#include <bzlib.h>
#include <zlib.h>

#include <algorithm>
#include <cstring>

#include "absl/log/check.h"
#include "base/status.h"
#include "base/unicode.h"

namespace pathseal::io {
namespace {

constexpr size_t kChunk = 64 << 10;

enum class Step { kMore, kEnd, kDamaged };

// zlib and bzip2 have the same interface under different names.
struct Gzip {
  static constexpr std::string_view kName = "gzip";
  z_stream stream{};

  Gzip() { CHECK_EQ(inflateInit2(&stream, 16 + MAX_WBITS), Z_OK); }
  ~Gzip() { inflateEnd(&stream); }
  Step Run() {
    const int result = inflate(&stream, Z_NO_FLUSH);
    if (result == Z_STREAM_END) return Step::kEnd;
    return result == Z_OK || result == Z_BUF_ERROR ? Step::kMore : Step::kDamaged;
  }
};

struct Bzip2 {
  static constexpr std::string_view kName = "bzip2";
  bz_stream stream{};

  Bzip2() { CHECK_EQ(BZ2_bzDecompressInit(&stream, 0, 0), BZ_OK); }
  ~Bzip2() { BZ2_bzDecompressEnd(&stream); }
  Step Run() {
    const int result = BZ2_bzDecompress(&stream);
    if (result == BZ_STREAM_END) return Step::kEnd;
    return result == BZ_OK ? Step::kMore : Step::kDamaged;
  }
};

template <class Codec>
class Decompressor final : public Source {
 public:
  explicit Decompressor(Buffer input) : input_(std::move(input)) {}

  absl::StatusOr<size_t> Read(std::span<char> buffer) override {
    while (!damaged_) {
      ASSIGN_OR_RETURN(const std::string_view packed, input_.Peek(kChunk));
      if (packed.empty() && !member_) return 0;
      if (!member_) member_ = std::make_unique<Codec>();
      auto& stream = member_->stream;
      stream.next_in = reinterpret_cast<decltype(stream.next_in)>(const_cast<char*>(packed.data()));
      stream.avail_in = packed.size();
      stream.next_out = reinterpret_cast<decltype(stream.next_out)>(buffer.data());
      stream.avail_out = buffer.size();
      const Step step = member_->Run();
      input_.Skip(packed.size() - stream.avail_in);
      const size_t size = buffer.size() - stream.avail_out;
      damaged_ = step == Step::kDamaged;
      if (step == Step::kEnd) member_.reset();
      if (size > 0) return size;
      if (step == Step::kMore && packed.empty()) {
        return absl::DataLossError(absl::StrCat("the ", Codec::kName, " data is cut short"));
      }
    }
    return absl::DataLossError(absl::StrCat("the ", Codec::kName, " data is damaged"));
  }

 private:
  Buffer input_;
  std::unique_ptr<Codec> member_;  // Null between members.
  bool damaged_ = false;
};

class TextDecoder final : public Source {
 public:
  explicit TextDecoder(Buffer input) : input_(std::move(input)) {}

  absl::StatusOr<size_t> Read(std::span<char> buffer) override {
    while (text_.empty() && !ended_) {
      ASSIGN_OR_RETURN(const std::string_view piece, input_.Peek(kChunk));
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

absl::StatusOr<std::string_view> Buffer::Peek(size_t count) {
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
  return std::string_view(bytes_).substr(begin_, std::min(count, end_ - begin_));
}

Buffer Decompressed(Buffer input) {
  const std::string_view start = input.Peek(10).value_or("");
  if (start.starts_with("\x1f\x8b\x08")) {
    return Buffer(std::make_unique<Decompressor<Gzip>>(std::move(input)));
  }
  // "BZh" alone is also how an MRT record of 11 April 2005 starts.
  if (start.starts_with("BZh") && (start.ends_with("1AY&SY") || start.ends_with("\x17rE8P\x90"))) {
    return Buffer(std::make_unique<Decompressor<Bzip2>>(std::move(input)));
  }
  return input;
}

Buffer AsUtf8(Buffer input) { return Buffer(std::make_unique<TextDecoder>(std::move(input))); }

}  // namespace pathseal::io
