// What the command line reads: captures, dumps in text, rows, keys and tokens.
#include <algorithm>
#include <memory>
#include <set>

#include "absl/log/check.h"
#include "absl/log/log.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "base/byte_reader.h"
#include "bgpsec/capture/stream.h"
#include "bgpsec/testing/reference.h"
#include "client/cli/io/blob.h"
#include "client/cli/io/checkpoint.h"
#include "client/cli/io/jws.h"
#include "client/cli/io/key_forms.h"
#include "client/cli/io/records.h"
#include "client/cli/io/routes.h"
#include "crypto/encoding/public_key.h"
#include "tests/fuzz/target.h"

namespace pathseal::fuzz {
namespace {

// As a pipe would bring them.
io::Input InPieces(ByteView bytes, size_t piece) {
  struct Pieces final : io::Source {
    absl::StatusOr<size_t> Read(std::span<char> buffer) override {
      const size_t size = rest.copy(buffer.data(), std::min(buffer.size(), piece));
      rest.remove_prefix(size);
      return size;
    }
    std::string_view rest;
    size_t piece = 0;
  };
  auto source = std::make_unique<Pieces>();
  source->rest = AsString(bytes);
  source->piece = piece;
  return {"input", std::move(source)};
}

// Compressed input can grow without bound, and its decoders are not ours.
bool IsCompressed(ByteView input) {
  return !input.empty() && std::string_view("\x1f\xfd(PB").find(input[0]) != std::string_view::npos;
}

std::string SignedUpdate() {
  return reference::SignedPath().Extend(reference::Router(1), 2).Update();
}

Seeds RoutesSeeds() {
  using reference::BigEndian, reference::FromHex;
  const std::string open = std::string(16, '\xff') +
                           FromHex("002b01 04 0001 005a 00000001 0e020c 410400000001 450400010103");
  const std::string stream = open + SignedUpdate();
  std::string pcap = FromHex("a1b2c3d4 00020004 00000000 00000000 0000ffff 00000001"), text;
  for (const size_t at : {0, 120, 60}) {
    const std::string payload = stream.substr(at, at == 120 ? stream.size() : 60);
    const std::string frame = FromHex("000000000001 000000000002 8100 0001 0800 4500") +
                              BigEndian(40 + payload.size(), 2) +
                              FromHex("00000000 01060000 c0000201 c0000202 00b39c40") +
                              BigEndian(at, 4) + FromHex("00000000 5010 0000 00000000") + payload;
    absl::StrAppend(&pcap, BigEndian(0, 4), BigEndian(0, 4), BigEndian(frame.size(), 4),
                    BigEndian(frame.size(), 4), frame);
    for (size_t i = 0; i < frame.size(); i += 16)
      absl::StrAppendFormat(&text, "\t0x%04x:  %s\n", i,
                            absl::BytesToHexString(frame.substr(i, 16)));
  }
  return {pcap, text, "# session local_as=2 peer_as=1\n" + absl::BytesToHexString(SignedUpdate())};
}

void Routes(ByteView input) {
  if (IsCompressed(input)) return;
  const auto visit = [](const io::FoundRoute& found) {
    CHECK(!found.route.update.empty() || found.Prefix().has_value());
    if (const auto as_path = found.AsPath(); as_path.ok()) AsPathToText(*as_path);
    return absl::OkStatus();
  };
  CHECK_OK(io::ForEachRoute(InPieces(input, 97), {"", visit, nullptr, 2, 0}));
}

// The input chooses pieces of one stream, in any order. Nothing may come out but its messages, each
// once; and when every piece has come, all of them.
void TcpStream(ByteView input) {
  struct Collector final : bgpsec::capture::Stream::Listener {
    void OnMessage(ByteView message) override {
      CHECK(numbers.insert(message.back()).second && message.size() == 40);
    }
    void OnLoss(std::string_view what) override { LOG(FATAL) << what; }
    void OnNote(std::string_view what) override { LOG(FATAL) << what; }
    std::set<int> numbers;
  } collector;
  constexpr size_t kMessages = 6;
  std::string sent;
  for (size_t i = 0; i < kMessages; ++i)
    absl::StrAppend(&sent, std::string(16, '\xff'), std::string{0, 40, 2}, std::string(21, i));
  bgpsec::capture::Stream stream;
  const auto add = [&](size_t at, size_t size) {
    const ByteView payload = AsBytes(std::string_view(sent).substr(at, size));
    stream.Add(
        {.sequence = static_cast<uint32_t>(at - 100), .payload = payload, .size = payload.size()},
        0, collector);
  };
  for (size_t i = 0; i + 1 < input.size(); i += 2) add(input[i] % sent.size(), input[i + 1]);
  add(0, sent.size());
  stream.End(collector);
  CHECK_EQ(collector.numbers.size(), kMessages);
}

// How the bytes arrive changes nothing.
void Rows(ByteView input) {
  if (IsCompressed(input) || absl::StrContains(AsString(input), "ustar")) return;
  const io::Columns columns{.names = {"message", "id"}, .required = 1, .id = 1, .any_value = {1}};
  const auto read = [&](size_t piece) {
    std::set<std::string, std::less<>> ignored;
    for (char name = 0; name < 20; ++name) ignored.insert({name});  // So many silence the warnings.
    io::RecordReader reader(InPieces(input, piece), columns, ignored);
    std::string all;
    if (!reader.Start().ok()) return all;
    for (io::Record record; reader.Next(record);)
      absl::StrAppend(&all, record.line, record.status.message(), record.values[0].value_or("-"),
                      "\n");
    return all;
  };
  // Broken UTF-16 is found a piece at a time.
  if (input.size() < 4 || (input[0] < 0xfe && std::ranges::count(input.first(4), 0) == 0))
    CHECK_EQ(read(1), read(1 << 20));
  read(5);
}

Seeds KeyFormSeeds() {
  const std::string spki = reference::Router(1).spki, x = spki.substr(27, 32), y = spki.substr(59);
  const std::string jwk =
      absl::StrFormat(R"({"kty":"EC","crv":"P-256","kid":"a","x":"%s","y":"%s","d":"AAAA"})",
                      absl::Base64Escape(x), absl::Base64Escape(y));
  const std::string ssh = absl::Base64Escape(reference::BigEndian(19, 4) + "ecdsa-sha2-nistp256" +
                                             reference::BigEndian(8, 4) + "nistp256" +
                                             reference::BigEndian(65, 4) + spki.substr(26));
  return {jwk,
          R"({"keys":[)" + jwk + "]}",
          "KEY=\"" + absl::CEscape(jwk) + "\"",
          "ecdsa-sha2-nistp256 " + ssh + " a",
          "---- BEGIN SSH2 PUBLIC KEY ----\nComment: a\n" + ssh + "\n---- END SSH2 PUBLIC KEY ----",
          reference::FromHex("a5 0102 048102 2001 215820") + x + reference::FromHex("225820") + y,
          "ECS1" + reference::FromHex("20000000") + x + y,
          "\4\x41" + spki.substr(26),
          absl::Base64Escape(spki)};
}

void KeyForms(ByteView input) {
  io::DecodeSignature(input).IgnoreError();
  for (const std::string_view curve : {"", "P-256"}) {
    const auto data = io::DecodeKey(input, curve);
    const auto key = data.ok() ? io::ToPublicKey(*data, curve) : data.status();
    if (key.ok()) CHECK(crypto::ParseSpki(AsBytes(crypto::EncodeSpki(*key))) == key);
  }
}

void Token(ByteView input) {
  static io::JsonParser& parser = *new io::JsonParser;
  const auto token = io::Jws::Split(AsString(input));
  if (!token.ok()) return;
  CHECK(token->signed_part.starts_with(token->header));
  io::ParseJwsHeader(token->header, parser).IgnoreError();
}

// Its checksum is added here, or nothing would get past it.
void Checkpoint(ByteView input) {
  std::string bytes(AsString(input));
  AppendU32(bytes, static_cast<uint32_t>(absl::ComputeCrc32c(bytes)));
  if (const auto read = io::Checkpoint::Parse(bytes))
    CHECK(io::Checkpoint::Parse(read->ToBytes())->pins == read->pins);
}

Seeds CheckpointSeeds() {
  io::Checkpoint checkpoint{.pins = {{"key", "ski"}}};
  checkpoint.counts.Add("results", "valid");
  const std::string bytes = checkpoint.ToBytes();
  return {bytes.substr(0, bytes.size() - 4)};
}

}  // namespace

std::vector<Target> CliTargets() {
  return {
      {"routes", RoutesSeeds, Routes},
      {"tcp_stream", [] { return Seeds{"\x50\x30\x10\x20"}; }, TcpStream},
      {"rows",
       [] {
         return Seeds{"Title\r\nid,message\r\n1,\"a\r\nb\"\n", "{\"message\":\"m\",\"id\":1}\n"};
       },
       Rows},
      {"key_forms", KeyFormSeeds, KeyForms},
      {"token", [] { return Seeds{"Bearer eyJhbGciOiJFUzI1NiIsImtpZCI6ImEifQ.e30.AAAA"}; }, Token},
      {"checkpoint", CheckpointSeeds, Checkpoint}};
}

}  // namespace pathseal::fuzz
