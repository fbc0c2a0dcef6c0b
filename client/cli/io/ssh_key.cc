#include "client/cli/io/ssh_key.h"

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/byte_reader.h"
#include "base/csv.h"
#include "base/digits.h"
#include "base/escape.h"
#include "base/status.h"

namespace pathseal::io {
namespace {

constexpr std::string_view kSshBegin = "---- BEGIN SSH2 ", kSshEnd = "---- END SSH2 ";

bool IsSshType(std::string_view word) {
  return word.starts_with("ecdsa-sha2-") || word.starts_with("ssh-") ||
         word.starts_with("sk-ecdsa-") || word.starts_with("sk-ssh-");
}

// The base64 of each key. On a line, hosts or options may come before it, and a comment after.
std::vector<std::string> FindSshKeys(std::string_view text) {
  std::vector<std::string> found;
  for (bool in_block = false, in_header = false; !text.empty();) {
    const std::string_view line = absl::StripAsciiWhitespace(TakeLine(text));
    if (line.starts_with(kSshBegin) || line.starts_with(kSshEnd)) {
      in_block = line.starts_with(kSshBegin);
      if (in_block) found.emplace_back();
    } else if (in_block && (in_header || absl::StrContains(line, ':'))) {
      in_header = line.ends_with('\\');
    } else if (in_block) {
      found.back() += line;
    } else if (!line.starts_with('#')) {
      const std::vector<std::string_view> words =
          absl::StrSplit(line, absl::ByAnyChar(" \t"), absl::SkipEmpty());
      for (size_t i = 1; i < words.size(); ++i) {
        if (IsSshType(words[i - 1]) && words[i].starts_with("AAAA")) found.emplace_back(words[i]);
      }
    }
  }
  return found;
}

}  // namespace

bool IsSshText(std::string_view text) {
  // Base64 has no space, so a private key in it is searched no further.
  if (text.find_first_of(" \t") == std::string_view::npos) return false;
  return absl::StrContains(text, kSshBegin) || !FindSshKeys(text).empty();
}

absl::StatusOr<KeyData> DecodeSshText(std::string_view text) {
  if (absl::StrContains(text, "BEGIN SSH2 ENCRYPTED PRIVATE KEY"))
    return BadInput(
        "the private key is encrypted, in ssh.com's format; convert it with `ssh-keygen -i`");
  const std::vector<std::string> found = FindSshKeys(text);
  if (found.size() != 1) return BadInput("the text holds ", found.size(), " SSH keys; give one");
  const std::optional<std::string> blob = DecodeBase64(found[0]);
  if (!blob || !IsSshBlob(AsBytes(*blob))) return BadInput("the SSH key is damaged");
  return DecodeSshBlob(AsBytes(*blob));
}

bool IsSshBlob(ByteView blob) {
  ByteReader reader(blob);
  return IsSshType(AsString(reader.Bytes(reader.U32())));
}

absl::StatusOr<KeyData> DecodeSshBlob(ByteView blob) {
  ByteReader reader(blob);
  const auto field = [&] { return AsString(reader.Bytes(reader.U32())); };
  const std::string_view type = field();
  if (!absl::StrContains(type, "ecdsa-sha2-"))
    return BadInput("the SSH key's algorithm is ", Quote(type), "; Pathseal takes ECDSA keys");
  if (absl::StrContains(type, "-cert-")) field();  // A certificate's nonce.
  const std::string_view curve = field(), point = field();
  if (!reader.ok() || (curve != "nistp256" && curve != "nistp384" && curve != "nistp521"))
    return BadInput("the SSH key is damaged");
  return KeyData{.bytes = {point.begin(), point.end()},
                 .curve = absl::StrCat("P-", curve.substr(5))};
}

}  // namespace pathseal::io
