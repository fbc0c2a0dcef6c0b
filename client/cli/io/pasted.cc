#include "client/cli/io/pasted.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "crypto/encoding/secret_text.h"

namespace pathseal::io {
namespace {

bool IsVariableName(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '-';
  });
}

std::string_view WithoutName(std::string_view text) {
  if (!absl::ConsumePrefix(&text, "export ")) absl::ConsumePrefix(&text, "$env:");
  // Base64 has no colon, and nothing but padding after its first `=`.
  const size_t mark = text.find(text.starts_with('"') ? ':' : '=');
  if (mark == std::string_view::npos || text.find_first_not_of('=', mark) == std::string_view::npos)
    return text;
  std::string_view name = absl::StripAsciiWhitespace(text.substr(0, mark));
  if (absl::ConsumePrefix(&name, "\"") && !absl::ConsumeSuffix(&name, "\"")) return text;
  constexpr size_t kLongestName = 40;  // Less than any key in base64.
  if (name.size() > kLongestName || !IsVariableName(name)) return text;
  return absl::StripLeadingAsciiWhitespace(text.substr(mark + 1));
}

}  // namespace

SecretBytes WithoutEscapes(std::string_view text) {
  constexpr std::string_view kEscaped = "nrt\"/", kMeant = "\n\r\t\"/";
  SecretBytes out;
  out.reserve(text.size());
  while (!text.empty()) {
    const size_t slashes = std::min(text.find_first_not_of('\\'), text.size() - 1);
    const std::string_view escape = text.substr(slashes);
    size_t size = slashes + 1;
    if (slashes > 0 && kEscaped.find(escape[0]) != std::string_view::npos) {
      out.push_back(kMeant[kEscaped.find(escape[0])]);
    } else if (const auto code = slashes > 0 && escape.size() >= 5 && escape.starts_with("u00")
                                     ? crypto::DecodeSecretHex(escape.substr(3, 2))
                                     : std::nullopt) {  // Java and .NET write `=` and `+` so.
      out.push_back(code->front());
      size += 4;
    } else {
      out.insert(out.end(), text.begin(), text.begin() + size);
    }
    text.remove_prefix(size);
  }
  return out;
}

SecretBytes Unpaste(std::string_view text) {
  text = WithoutName(absl::StripAsciiWhitespace(text));
  absl::ConsumeSuffix(&text, ",");
  const bool is_quoted =
      text.size() >= 2 && (text[0] == '"' || text[0] == '\'') && text.back() == text[0];
  if (is_quoted) text = absl::StripAsciiWhitespace(text.substr(1, text.size() - 2));
  // JSON that is not itself in a string keeps its own escapes.
  const size_t quote = text.find('"');
  const bool is_json = quote != std::string_view::npos && quote > 0 && text[quote - 1] != '\\';
  return is_json ? SecretBytes(text.begin(), text.end()) : WithoutEscapes(text);
}

}  // namespace pathseal::io
