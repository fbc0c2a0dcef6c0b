#include "client/cli/io/jwk.h"

#include <algorithm>
#include <map>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "base/digits.h"
#include "base/escape.h"
#include "base/status.h"
#include "client/cli/io/binary_keys.h"
#include "client/cli/io/json.h"
#include "crypto/encoding/private_key_signs.h"
#include "crypto/encoding/secret_text.h"

namespace pathseal::io {
namespace {

using Members = std::map<std::string, std::string, std::less<>>;  // By their names in lower case.

// Azure writes P-256K, and others drop the hyphen or give only the algorithm.
std::string CurveOfJwk(Members& members) {
  static const auto* const kOtherNames = new Members{
      {"p-256k", "secp256k1"}, {"p256k", "secp256k1"}, {"es256k", "secp256k1"}, {"p256", "P-256"},
      {"es256", "P-256"},      {"p384", "P-384"},      {"es384", "P-384"},      {"p521", "P-521"},
      {"p-512", "P-521"},      {"es512", "P-521"}};
  const std::string& name = members["crv"].empty() ? members["alg"] : members["crv"];
  const auto other = kOtherNames->find(absl::AsciiStrToLower(name));
  return other == kOtherNames->end() ? members["crv"] : other->second;
}

class JwkReader {
 public:
  // The parser's buffers are not wiped, so it never sees a private number, but only its place in
  // `scalars_`.
  JwkReader(SecretBytes& json, DecodeText decode_text) : decode_text_(decode_text) {
    std::string_view rest = AsString(json);
    while (const std::optional<std::string_view> d = crypto::FindPrivateMember(rest)) {
      const std::string place = absl::StrCat(scalars_.size());
      scalars_.push_back(crypto::DecodeSecretBase64(*d).value_or(SecretBytes()));
      const auto text = std::span(json).subspan(d->data() - AsString(json).data(), d->size());
      std::ranges::fill(text, ' ');
      if (place.size() < text.size()) std::ranges::copy(place, text.begin());
      rest = {d->end(), rest.end()};
    }
  }

  absl::Status Read(std::string_view json, int depth, std::vector<Jwk>& keys) {
    if (json.starts_with('[')) return ReadSet(json, keys);
    ASSIGN_OR_RETURN(Members members, MembersOf(json));
    if (members.contains("kty")) return keys.emplace_back(JwkOf(members)).key.status();
    if (members.contains("keys")) return ReadSet(members["keys"], keys);
    for (const std::string_view name : {"key", "jwk", "publickeyjwk", "publickey", "public_key"}) {
      const auto inner = members.find(name);
      if (inner == members.end() || depth == 0) continue;
      if (inner->second.starts_with('{')) return Read(inner->second, depth - 1, keys);
      ASSIGN_OR_RETURN(keys, decode_text_(AsBytes(inner->second)));
      return absl::OkStatus();
    }
    return BadInput(
        "the JSON is no JWK, set or public key: it has none of kty, keys and publicKey");
  }

 private:
  absl::StatusOr<Members> MembersOf(std::string_view object) {
    Members members;
    absl::Status status;
    const auto keep = [&](std::string_view name, std::string_view value, bool) {
      if (!members.emplace(absl::AsciiStrToLower(name), value).second)
        status = BadInput("the JWK has ", Quote(name), " twice");
    };
    status.Update(At("the JWK", parser_.ForEachMember(object, keep)));
    RETURN_IF_ERROR(status);
    return members;
  }

  absl::Status ReadSet(std::string_view array, std::vector<Jwk>& keys) {
    JsonParser outer;
    RETURN_IF_ERROR(At("the JWK set", outer.ForEachElement(array, [&](std::string_view element) {
      absl::StatusOr<Members> members = MembersOf(element);
      keys.push_back(members.ok() ? JwkOf(*members) : Jwk{members.status()});
    })));
    return keys.empty() ? BadInput("the JWK set has no key") : absl::OkStatus();
  }

  static absl::StatusOr<KeyData> FromBase64(std::string_view text) {
    std::optional<SecretBytes> der = crypto::DecodeSecretBase64(text);
    if (!der) return BadInput("the key in the JSON is not base64");
    return KeyData{.bytes = *std::move(der)};
  }

  Jwk JwkOf(Members& members) {
    const std::string &use = members["use"], &operations = members["key_ops"];
    // Some say only "sign" of a public key.
    const bool may_verify = operations.size() <= 2 ||
                            absl::StrContainsIgnoreCase(operations, "verify") ||
                            absl::StrContainsIgnoreCase(operations, "sign");
    return {KeyOf(members), members["kid"], members["alg"],
            may_verify && (use.empty() || absl::StartsWithIgnoreCase(use, "sig"))};
  }

  absl::StatusOr<KeyData> KeyOf(Members& members) {
    const std::string type = absl::AsciiStrToUpper(members["kty"]);
    if (type != "EC" && type != "EC-HSM")
      return BadInput("a JWK must have the kty \"EC\", not ", Quote(members["kty"]));
    if (members["x"].empty() && members["x5c"].starts_with("[\"")) {
      const std::string_view chain = std::string_view(members["x5c"]).substr(2);
      return FromBase64(chain.substr(0, chain.find('"')));
    }
    const std::string curve = CurveOfJwk(members);
    const auto x = DecodeBase64(members["x"]), y = DecodeBase64(members["y"]);
    if (curve.empty() || !x || !y || x->empty() || y->empty())
      return BadInput("a JWK needs crv, and x and y in base64url");
    ASSIGN_OR_RETURN(KeyData key, At("the JWK", FromCoordinates(curve, AsBytes(*x), AsBytes(*y))));
    if (members["d"].empty()) return key;
    size_t place = 0;
    if (!absl::SimpleAtoi(members["d"], &place) || place >= scalars_.size() ||
        scalars_[place].empty())
      return BadInput("the JWK's d is not base64url");
    key.scalar = scalars_[place];
    return key;
  }

  const DecodeText decode_text_;
  std::vector<SecretBytes> scalars_;
  JsonParser parser_;
};

}  // namespace

absl::StatusOr<std::vector<Jwk>> DecodeJwks(SecretBytes json, DecodeText decode_text) {
  std::vector<Jwk> keys;
  RETURN_IF_ERROR(JwkReader(json, decode_text).Read(AsString(json), /*depth=*/2, keys));
  return keys;
}

}  // namespace pathseal::io
