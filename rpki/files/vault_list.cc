#include "rpki/files/vault_list.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/digits.h"
#include "base/status.h"
#include "bgpsec/asn.h"
#include "crypto/scheme/keys.h"

namespace pathseal::rpki {

absl::Status ForEachVaultLine(std::string_view text,
                              absl::FunctionRef<absl::Status(uint32_t asn, ByteView ski)> visit,
                              absl::FunctionRef<void(std::string_view line)> skip) {
  constexpr std::string_view kVaultSeparator = "-SKI:";
  bool is_list = false;
  std::vector<std::string_view> damaged;  // Before the first line that shows it to be a list.
  for (std::string_view whole_line : absl::StrSplit(text, absl::ByAnyChar("\r\n"))) {
    absl::ConsumePrefix(&whole_line, "\xef\xbb\xbf");  // Lists that were joined repeat their mark.
    const std::string_view line =
        absl::StripAsciiWhitespace(whole_line.substr(0, whole_line.find('#')));
    if (line.empty()) continue;
    const std::string upper = absl::AsciiStrToUpper(line);
    const std::pair<std::string_view, std::string_view> parts =
        absl::StrSplit(upper, absl::MaxSplits(kVaultSeparator, 1));
    const absl::StatusOr<uint32_t> asn = bgpsec::ParseAsn(parts.first);
    is_list = is_list || (asn.ok() && absl::StrContains(upper, kVaultSeparator));
    if (!is_list) {  // A title, unless it ends in an SKI.
      constexpr size_t kDigits = 2 * sizeof(crypto::Ski);
      if (line.size() >= kDigits && DecodeHex(line.substr(line.size() - kDigits)))
        damaged.push_back(line);
      continue;
    }
    std::ranges::for_each(std::exchange(damaged, {}), skip);

    const std::string ski = DecodeHex(parts.second).value_or("");
    if (asn.ok() && ski.size() == sizeof(crypto::Ski)) {
      RETURN_IF_ERROR(visit(*asn, AsBytes(ski)));
    } else if (whole_line.end() == text.end()) {
      return absl::InvalidArgumentError("the list is cut short: its last line is not whole");
    } else {
      skip(line);
    }
  }
  return is_list ? absl::OkStatus() : absl::UnimplementedError("it is not a key vault's list");
}

std::filesystem::path PathInVault(const std::filesystem::path& list, ByteView ski,
                                  std::string_view extension) {
  const std::string hex = absl::AsciiStrToUpper(absl::BytesToHexString(AsString(ski)));
  return list.parent_path() / hex.substr(0, 2) / hex.substr(2, 4) /
         absl::StrCat(hex.substr(6), extension);
}

}  // namespace pathseal::rpki
