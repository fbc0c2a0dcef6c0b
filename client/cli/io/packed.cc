#include "client/cli/io/packed.h"

#include <bzlib.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>

#include "absl/log/check.h"
#include "base/status.h"

namespace pathseal::io {
namespace {

using namespace std::string_view_literals;

enum class Step { kMore, kEnd, kDamaged, kTooLarge };

// Each codec's Run takes bytes off the start of `in`, and fills the start of `out`.

// zlib, bzip2 and liblzma have the same interface under different names.
auto RunStream(auto& stream, std::string_view& in, std::span<char>& out, auto run) {
  stream.next_in = reinterpret_cast<decltype(stream.next_in)>(const_cast<char*>(in.data()));
  stream.avail_in = in.size();
  stream.next_out = reinterpret_cast<decltype(stream.next_out)>(out.data());
  stream.avail_out = out.size();
  const auto result = run();
  in.remove_prefix(in.size() - stream.avail_in);
  out = out.last(stream.avail_out);
  return result;
}

struct Gzip {
  static constexpr std::string_view kName = "gzip";
  z_stream stream{};

  Gzip() { CHECK_EQ(inflateInit2(&stream, 16 + MAX_WBITS), Z_OK); }
  ~Gzip() { inflateEnd(&stream); }
  Step Run(std::string_view& in, std::span<char>& out) {
    const int result = RunStream(stream, in, out, [&] { return inflate(&stream, Z_NO_FLUSH); });
    if (result == Z_STREAM_END) return Step::kEnd;
    return result == Z_OK || result == Z_BUF_ERROR ? Step::kMore : Step::kDamaged;
  }
};

struct Bzip2 {
  static constexpr std::string_view kName = "bzip2";
  bz_stream stream{};

  Bzip2() { CHECK_EQ(BZ2_bzDecompressInit(&stream, 0, 0), BZ_OK); }
  ~Bzip2() { BZ2_bzDecompressEnd(&stream); }
  Step Run(std::string_view& in, std::span<char>& out) {
    const int result = RunStream(stream, in, out, [&] { return BZ2_bzDecompress(&stream); });
    if (result == BZ_STREAM_END) return Step::kEnd;
    return result == BZ_OK ? Step::kMore : Step::kDamaged;
  }
};

struct Xz {
  static constexpr std::string_view kName = "xz";
  lzma_stream stream = LZMA_STREAM_INIT;

  // As much memory as zstd allows by default, which is twice what `xz -9` needs.
  Xz() { CHECK_EQ(lzma_stream_decoder(&stream, 128 << 20, 0), LZMA_OK); }
  ~Xz() { lzma_end(&stream); }
  Step Run(std::string_view& in, std::span<char>& out) {
    const lzma_ret result =
        RunStream(stream, in, out, [&] { return lzma_code(&stream, LZMA_RUN); });
    if (result == LZMA_STREAM_END) return Step::kEnd;
    if (result == LZMA_MEMLIMIT_ERROR) return Step::kTooLarge;
    return result == LZMA_OK || result == LZMA_BUF_ERROR ? Step::kMore : Step::kDamaged;
  }
};

struct Zstd {
  static constexpr std::string_view kName = "zstd";
  ZSTD_DCtx* const context = ZSTD_createDCtx();

  ~Zstd() { ZSTD_freeDCtx(context); }
  Step Run(std::string_view& in, std::span<char>& out) const {
    ZSTD_inBuffer from{in.data(), in.size()};
    ZSTD_outBuffer to{out.data(), out.size()};
    const size_t result = ZSTD_decompressStream(context, &to, &from);
    in.remove_prefix(from.pos);
    out = out.subspan(to.pos);
    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
      return Step::kTooLarge;
    if (ZSTD_isError(result) != 0) return Step::kDamaged;
    return result == 0 ? Step::kEnd : Step::kMore;
  }
};

template <class Codec>
class Decompressor final : public Source {
 public:
  explicit Decompressor(Buffer input) : input_(std::move(input)) {}

  absl::StatusOr<size_t> Read(std::span<char> buffer) override {
    while (step_ == Step::kMore || step_ == Step::kEnd) {
      // A codec that has filled its buffer may have more, and must not wait for a pipe.
      const bool waits = !member_ || !was_full_;
      const absl::StatusOr<std::string_view> peeked = input_.PeekAtLeast(waits ? 1 : 0);
      if (waits) RETURN_IF_ERROR(peeked.status());
      const std::string_view packed = peeked.value_or("");
      if (packed.empty() && waits)
        return member_ ? Failure("is cut short") : absl::StatusOr<size_t>(0);
      if (!member_ && packed[0] == '\0') {  // Tapes, and tools that write blocks, pad with zeros.
        input_.Skip(std::min(packed.find_first_not_of('\0'), packed.size()));
        continue;
      }
      if (!member_) member_ = std::make_unique<Codec>();
      std::string_view in = packed;
      std::span<char> out = buffer;
      step_ = member_->Run(in, out);
      input_.Skip(packed.size() - in.size());
      was_full_ = out.empty();
      if (step_ == Step::kEnd) member_.reset();
      if (out.size() < buffer.size()) return buffer.size() - out.size();
    }
    return Failure(step_ == Step::kDamaged ? "is damaged"
                                           : "needs over 128 MiB to unpack; pipe it in unpacked");
  }

 private:
  static absl::StatusOr<size_t> Failure(std::string_view what) {
    return absl::DataLossError(absl::StrCat("the ", Codec::kName, " data ", what));
  }

  Buffer input_;
  std::unique_ptr<Codec> member_;  // Null between members.
  Step step_ = Step::kEnd;
  bool was_full_ = false;
};

template <class Codec>
Buffer Unpacked(Buffer input) {
  return Buffer(std::make_unique<Decompressor<Codec>>(std::move(input)));
}

}  // namespace

Buffer Decompressed(Buffer input) {
  const auto starts_with = [&](std::string_view magic) {
    return input.Peek(1).value_or("") == magic.substr(0, 1) &&
           input.Peek(magic.size()).value_or("") == magic;
  };
  if (starts_with("\x1f\x8b\x08")) return Unpacked<Gzip>(std::move(input));
  if (starts_with("\xfd"
                  "7zXZ\0"sv))
    return Unpacked<Xz>(std::move(input));
  // The second is the frame that pzstd puts first.
  if (starts_with("\x28\xb5\x2f\xfd") || starts_with("\x50\x2a\x4d\x18\4\0\0\0"sv))
    return Unpacked<Zstd>(std::move(input));
  // "BZh" alone is also how an MRT record of 11 April 2005 starts.
  const std::string_view start = starts_with("BZh") ? input.Peek(10).value_or("") : "";
  if (start.ends_with("1AY&SY") || start.ends_with("\x17rE8P\x90"))
    return Unpacked<Bzip2>(std::move(input));
  return input;
}

absl::Status RefuseOtherFormats(std::string_view start) {
  constexpr std::string_view kEngine =
      "; check it with Dask, as \"Past one machine\" in docs/python.md shows";
  if (start.starts_with("PAR1\x15")) return BadInput("it is Parquet", kEngine);
  if (start.starts_with("ARROW1\0"sv)) return BadInput("it is an Arrow file", kEngine);
  if (start.starts_with("Obj\1")) return BadInput("it is Avro", kEngine);
  if (start.starts_with("PK\3\4"))
    return BadInput("it is a zip archive or a spreadsheet; unpack it, or save it as CSV");
  if (start.starts_with("\xd0\xcf\x11\xe0")) return BadInput("it is a spreadsheet; save it as CSV");
  if (start.starts_with("\x04\x22\x4d\x18")) return BadInput("it is LZ4; pipe it in from lz4cat");
  constexpr size_t kTarMagicAt = 257;
  if (start.starts_with("7z\xbc\xaf") ||
      (start.size() > kTarMagicAt && start.substr(kTarMagicAt - 1).starts_with("\0ustar"sv))) {
    return BadInput("it is an archive; unpack it, and name its folder");
  }
  return absl::OkStatus();
}

}  // namespace pathseal::io
