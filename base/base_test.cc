#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <simdjson.h>

#include <random>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "base/address.h"
#include "base/csv.h"
#include "base/digits.h"
#include "base/escape.h"
#include "base/unicode.h"

namespace pathseal {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(TextTest, ConvertsUtf16WholeOrInPieces) {
  const std::string utf8 = "a\xc3\xa9\xe2\x82\xac\xf0\x9f\x94\x91\r\n";
  for (const std::string& saved :
       {utf8, "\xef\xbb\xbf" + utf8, *DecodeHex("fffe 6100 e900 ac20 3dd811dd 0d00 0a00"),
        *DecodeHex("feff 0061 00e9 20ac d83ddd11 000d 000a")}) {
    EXPECT_EQ(ToUtf8(saved).value(), utf8);
    for (size_t size = 1; size <= 5; ++size) {
      Utf8Converter converter;
      std::string out;
      for (size_t at = 0; at < saved.size(); at += size) {
        ASSERT_TRUE(converter.Append(saved.substr(at, size), out).ok());
      }
      ASSERT_TRUE(converter.Finish(out).ok());
      EXPECT_EQ(out, utf8);
    }
  }
  for (const char* broken :
       {"fffe61", "fffe3dd8", "fffe3dd86100", "fffe11dd11dd", "fffe00006100"}) {
    EXPECT_FALSE(ToUtf8(*DecodeHex(broken)).ok()) << broken;
  }
}

TEST(TextTest, DecodesHexAndBase64InAnyDress) {
  for (const char* hex : {"fbff", "FB:FF", " 0xFbfF\n", "fb ff", "FB-FF", "\\xfbff", "X'FBFF'"}) {
    EXPECT_EQ(DecodeHex(hex), "\xfb\xff") << hex;
  }
  for (const char* base64 : {"+/8=", "+/8", "-_8=", "-_8", " +/\r\n8=\n"}) {
    EXPECT_EQ(DecodeBase64(base64), "\xfb\xff") << base64;
  }
  for (const char* bad : {"fbf", "f:bff", "fg", "-fbff", "x'"}) EXPECT_FALSE(DecodeHex(bad)) << bad;
  for (const char* bad : {"+", "+/8.", "+_8=", "a!bc"}) EXPECT_FALSE(DecodeBase64(bad)) << bad;
}

TEST(TextTest, NeverTakesHexForBase64) {
  std::mt19937 random(2);
  for (int i = 0; i < 2000; ++i) {
    std::string bytes(20 + i % 50, 0);
    for (char& byte : bytes) byte = static_cast<char>(random());
    EXPECT_EQ(DecodeHexOrBase64(absl::Base64Escape(bytes)).value(), bytes);
    EXPECT_EQ(DecodeHexOrBase64(absl::WebSafeBase64Escape(bytes)).value(), bytes);
    std::string hex = absl::BytesToHexString(bytes);
    EXPECT_FALSE(DecodeHexOrBase64(hex + "  name").ok()) << hex;
    hex[random() % hex.size()] = 'O';
    EXPECT_FALSE(DecodeHexOrBase64(hex).ok()) << hex;
  }
}

TEST(TextTest, NamesTheEncodingThatItRefuses) {
  for (const char* unmarked : {"6100 6200", "0061 0062"}) {
    EXPECT_THAT(ToUtf8(*DecodeHex(unmarked)).status().message(), HasSubstr("byte-order mark"));
  }
  EXPECT_THAT(ToUtf8(*DecodeHex("fffe0000 61000000")).status().message(), HasSubstr("UTF-32"));
}

TEST(EscapeTest, LeavesNothingThatATerminalOrSpreadsheetWouldRun) {
  EXPECT_EQ(Quote("a\n\"\x1b"), R"("a\x0a\"\x1b")");
  EXPECT_LT(Quote(std::string(9999, 'x')).size(), 140U);
  // An accent, a direction override, a C1 control, an overlong slash and a cut character.
  EXPECT_EQ(Printable(*DecodeHex("c3a9 e280ae c29b c0af e282")),
            "\xc3\xa9"
            R"(\xe2\x80\xae\xc2\x9b\xc0\xaf\xe2\x82)");
  std::string cell;
  AppendCsvCell(" =SUM(1,2)", cell);
  EXPECT_EQ(cell, "\"' =SUM(1,2)\"");
}

TEST(EscapeTest, AnyBytesBecomeJsonThatSimdjsonReadsBack) {
  std::mt19937 random(1);
  simdjson::dom::parser parser;
  const std::vector<std::string> parts = {
      "a", "\"", "\\", "\n", "\x7f", "\xc3", "\xa9", "\xe2\x80\xa8", "\xf0\x9f\x94\x91"};
  for (int i = 0; i < 2000; ++i) {
    std::string text, json;
    for (size_t count = random() % 6; count > 0; --count) text += parts[random() % parts.size()];
    AppendJsonString(text, json);
    EXPECT_EQ(Printable(json), json);
    std::string_view read;
    ASSERT_FALSE(parser.parse(json).get(read)) << json;
    EXPECT_EQ(read == text, IsUtf8(text)) << json;
  }
}

TEST(CsvTest, SplitsOneRowAndCountsItsLines) {
  std::vector<std::string> cells;
  EXPECT_EQ(SplitRow("a; \"b;\"\"\r\nc\" ;\r\nnext", ';', false, cells).value(), 2U);
  EXPECT_THAT(cells, ElementsAre("a", "b;\"\r\nc", ""));
  EXPECT_EQ(SplitRow("a,  b", ',', true, cells).value(), 1U);
  EXPECT_THAT(cells, ElementsAre("a", " b"));
}

TEST(CsvTest, RefusesBadQuotesAndEndlessRows) {
  std::vector<std::string> cells;
  const auto error = [&](const std::string& row) {
    return std::string(SplitRow(row, ',', false, cells).status().message());
  };
  EXPECT_THAT(error("a,\"b\nc,d\n"), HasSubstr("never closed"));
  EXPECT_THAT(error("\"a\"b"), HasSubstr("closing quote"));
  EXPECT_EQ(error(std::string(kMostCells - 1, ',')), "");
  EXPECT_THAT(error(std::string(kMostCells, ',')), HasSubstr("16384 cells"));
}

TEST(AddressTest, TakesOnlyAHostAndAPort) {
  EXPECT_EQ(HostPort::Parse("[::1]:9791").value().host, "::1");
  EXPECT_EQ(HostPort::Parse("a.example:65535").value().port, 65535);
  for (const char* bad :
       {"a.example", ":1", "a:", "a:0", "a:65536", "::1:1", "[::1]", "a b:1", "a:http"}) {
    EXPECT_FALSE(HostPort::Parse(bad).ok()) << bad;
  }
  EXPECT_EQ(ResolveTcpAddress("127.0.0.1:1").value().at(0).ToString(), "127.0.0.1:1");
}

}  // namespace
}  // namespace pathseal
