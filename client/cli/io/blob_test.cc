// Nothing that is freed while a private key is read and decoded still holds it.
#include "client/cli/io/blob.h"

#include <gtest/gtest.h>
#include <malloc.h>

#include <cstdlib>
#include <fstream>
#include <string>
#include <string_view>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/digits.h"
#include "client/cli/io/input.h"
#include "client/cli/io/key_forms.h"

namespace {

std::string_view watched_bytes, watched_text;  // Empty while nothing is watched.
size_t leaks = 0;

void Release(void* block) {
  const std::string_view freed(static_cast<char*>(block), malloc_usable_size(block));
  for (const std::string_view secret : {watched_bytes, watched_text}) {
    leaks += !secret.empty() && freed.find(secret) != std::string_view::npos;
  }
  std::free(block);
}

}  // namespace

// The standard library's `new` takes its memory from malloc, and its other forms end in these.
void operator delete(void* block) noexcept { Release(block); }
void operator delete(void* block, size_t) noexcept { Release(block); }

namespace pathseal::io {
namespace {

constexpr std::string_view kSecret = "\x81 These bytes stand for a private key \xfe\xff!!";

template <class Work>
size_t LeaksOf(std::string_view text, const Work& work) {
  watched_bytes = kSecret.substr(16, 16);
  watched_text = text.substr(text.size() / 2, 16);
  leaks = 0;
  work();
  watched_bytes = watched_text = {};
  return leaks;
}

TEST(BlobTest, EveryCopyOfAPrivateKeyIsWiped) {
  const std::string hex = absl::BytesToHexString(kSecret), base64 = absl::Base64Escape(kSecret);
  EXPECT_GT(LeaksOf(hex, [&] { EXPECT_TRUE(DecodeHexOrBase64(hex).ok()); }), 0u);
  const std::string jwk =
      absl::StrCat(R"({"kty":"EC","x":"AA","d":")", base64, R"(","y":"AA","crv":"P-256"})");
  const std::string path = testing::TempDir() + "key";
  for (const std::string& saved : {hex, base64, absl::WebSafeBase64Escape(kSecret), jwk,
                                   absl::StrCat(R"({"keys":[)", jwk, "]}"),
                                   absl::StrCat("KEY=\"", absl::CEscape(jwk), "\"")}) {
    std::ofstream(path) << saved;
    const auto read = [&] {
      const KeyData key = DecodeKey(ReadSmallFile(path).value()).value();
      EXPECT_TRUE(AsString(key.bytes) == kSecret || AsString(key.scalar) == kSecret);
    };
    EXPECT_EQ(LeaksOf(saved, read), 0u) << saved;
  }
}

}  // namespace
}  // namespace pathseal::io
