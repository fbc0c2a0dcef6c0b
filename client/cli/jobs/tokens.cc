// `verify --jwt`: the signatures of compact JWS tokens, one on each line.
#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/escape.h"
#include "base/status.h"
#include "client/cli/connect.h"
#include "client/cli/io/jws.h"
#include "client/cli/io/key_forms.h"
#include "client/cli/jobs/verify_job.h"
#include "client/cli/message.h"
#include "crypto/encoding/public_key.h"

namespace pathseal::cli {
namespace {

struct TokenKey {
  std::string kid, alg;
  absl::StatusOr<crypto::PublicKey> point;  // Or why it verifies no token.
  std::optional<BoundKey> stored;
};

absl::StatusOr<std::vector<TokenKey>> ReadTokenKeys(const client::Client& client,
                                                    const VerifyOptions& options) {
  if (!options.key.empty()) {
    ASSIGN_OR_RETURN(const BoundKey bound, BoundKey::Of(client, options));
    if (bound.points.empty())
      return absl::PermissionDeniedError(
          "give --public-key, since the curve of --key cannot be looked up");
    return std::vector<TokenKey>{{.point = bound.points[0], .stored = bound}};
  }
  const PublicKeyFile& file = options.public_key;
  if (file.path.empty())
    return BadInput("give --public-key FILE, with a JWK set or one key, or --key NAME");
  const std::string name = io::NameOfInput(file.path);
  ASSIGN_OR_RETURN(const auto saved, io::ReadSmallFile(file.path));
  ASSIGN_OR_RETURN(const std::vector<io::Jwk> set, At(name, io::DecodeKeys(saved, file.curve)));
  std::vector<TokenKey> keys;
  for (const io::Jwk& jwk : set) {
    if (!file.kid.empty() && jwk.kid != file.kid) continue;
    TokenKey& key = keys.emplace_back(
        jwk.kid, jwk.alg, jwk.key.ok() ? io::ToPublicKey(*jwk.key, file.curve) : jwk.key.status());
    if (!jwk.verifies) key.point = BadInput("its use or key_ops is not for signatures");
  }
  if (keys.empty()) return BadInput(name, ": no key has the kid ", Quote(file.kid));
  if (std::ranges::none_of(keys, [](const TokenKey& key) { return key.point.ok(); }))
    return At(name, keys[0].point.status());
  return keys;
}

// What follows from a header, which most tokens share. Keys that a header brings or points to are
// never used.
struct Choice {
  absl::Status damage;
  std::string kid;
  std::string refusal;  // Why no token with it is valid.
  const TokenKey* key = nullptr;
  v1::Hash hash = v1::HASH_UNSPECIFIED;
};

class Tokens {
 public:
  Tokens(std::vector<TokenKey> keys, VerifyJob& job) : keys_(std::move(keys)), job_(job) {}

  // Appends the cell for the token's kid.
  absl::Status Fill(std::string_view line, Row& row) {
    absl::StatusOr<io::Jws> token = io::Jws::Split(line);
    const Choice* choice = token.ok() ? &ChoiceFor(token->header) : nullptr;
    row.before.emplace_back(choice == nullptr ? "" : choice->kid);
    RETURN_IF_ERROR(choice == nullptr ? token.status() : choice->damage);
    if (choice->key == nullptr) {
      job_.Reject(v1::VERDICT_INVALID, choice->refusal);
      return absl::OkStatus();
    }
    return job_.AddItem([&](v1::VerifyItem& item) {
      item.set_message(token->signed_part);
      item.set_signature(token->signature);
      if (choice->hash != job_.defaults().hash()) {
        *item.mutable_options() = job_.defaults();
        item.mutable_options()->set_hash(choice->hash);
      }
      return job_.SetKey(row, item, absl::StrCat(choice->key - keys_.data()), [&] {
        if (choice->key->stored) return JobKey(*choice->key->stored);
        JobKey key{.label = choice->key->kid};
        key.ref.mutable_public_key()->set_data(crypto::EncodeSpki(*choice->key->point));
        return key;
      });
    });
  }

 private:
  const Choice& ChoiceFor(std::string_view header) {
    if (const auto known = choices_.find(header); known != choices_.end()) return known->second;
    constexpr size_t kMostBytes = 1 << 20, kBytesEach = 512;
    bytes_ += header.size() + kBytesEach;
    if (bytes_ > kMostBytes) {
      choices_.clear();
      bytes_ = 0;
    }
    const absl::StatusOr<io::JwsHeader> parsed = io::ParseJwsHeader(header, parser_);
    return choices_[header] = parsed.ok() ? Choose(*parsed) : Choice{parsed.status()};
  }

  Choice Choose(const io::JwsHeader& header) const {
    Choice choice{.kid = header.kid};
    const auto refuse = [&](const auto&... parts) {
      return Choice{.kid = header.kid, .refusal = absl::StrCat(parts...)};
    };
    const auto* algorithm =
        std::ranges::find(io::kJwsAlgorithms, header.alg, &io::JwsAlgorithm::name);
    if (algorithm == std::end(io::kJwsAlgorithms))
      return refuse("its alg is ", Quote(header.alg, 32),
                    ", and not ES256, ES384, ES512 or ES256K");
    if (header.has_crit)
      return refuse("its header demands an extension, by crit or b64, that is not known");
    std::string misfit = absl::StrCat("no key has its kid ", Quote(header.kid, 64));
    for (const TokenKey& key : keys_) {
      // A key alone that has no kid serves any.
      if (!header.kid.empty() && key.kid != header.kid && !(keys_.size() == 1 && key.kid.empty()))
        continue;
      if (!key.point.ok()) {
        misfit = absl::StrCat("its key cannot be used: ", key.point.status().message());
      } else if (key.point->curve().name != algorithm->curve) {
        misfit = absl::StrCat(header.alg, " needs a key on ", algorithm->curve, ", not on ",
                              key.point->curve().name);
      } else if (!key.alg.empty() && !absl::EqualsIgnoreCase(key.alg, header.alg)) {
        misfit = absl::StrCat("its key is for the alg ", Quote(key.alg, 32), ", not ", header.alg);
      } else if (choice.key != nullptr && *choice.key->point != *key.point) {
        return refuse(header.kid.empty() ? "it has no kid, and several keys fit"
                                         : "several keys have its kid");
      } else {
        choice.key = &key;
      }
    }
    if (choice.key == nullptr) return refuse(misfit);
    choice.hash = DefaultHashOf(*choice.key->point);  // Each algorithm has that of its curve.
    return choice;
  }

  const std::vector<TokenKey> keys_;
  VerifyJob& job_;
  io::JsonParser parser_;
  absl::flat_hash_map<std::string, Choice> choices_;
  size_t bytes_ = 0;
};

}  // namespace

Outcome VerifyTokens(const Common& common, const VerifyOptions& options) {
  ASSIGN_OR_RETURN(v1::VerifyOptions defaults, ToWire(options));
  defaults.set_hash(v1::HASH_SHA256);
  defaults.set_encoding(v1::SIGNATURE_ENCODING_P1363);
  ASSIGN_OR_RETURN(const auto client, Connect(common));
  ASSIGN_OR_RETURN(std::vector<TokenKey> keys, ReadTokenKeys(client, options));
  ASSIGN_OR_RETURN(const std::vector<std::string> paths, io::ListInputs(options.tokens));
  const bool names_files = paths.size() > 1 || paths != options.tokens;
  RowJob::Plan plan{
      .inputs = paths, .before = {"line", "kid"}, .settings = defaults.SerializeAsString()};
  if (names_files) plan.before.insert(plan.before.begin(), "file");
  for (const TokenKey& key : keys)
    absl::StrAppend(&plan.settings, key.kid, key.alg,
                    key.stored       ? key.stored->settings
                    : key.point.ok() ? key.point->ToSec1()
                                     : "");
  VerifyJob job(client, options, defaults);
  job.NeverGuess();
  RETURN_IF_ERROR(job.Open(common, options.job, plan));
  Tokens tokens(std::move(keys), job);
  io::Warn("only signatures are checked; claims, such as exp, iss and aud, are not");

  for (size_t i = 0; i < paths.size(); ++i) {
    ASSIGN_OR_RETURN(io::Input input, io::Input::Open(paths[i], job.pause()));
    input.Decompress();
    // Among several, a file of another kind costs only itself, and gets a row.
    const std::string_view start = input.PeekAtLeast(io::kLongestMagic).value_or("");
    if (absl::Status other = io::RefuseOtherFormats(start); !other.ok()) {
      if (!names_files) return At(input.name(), other);
      RETURN_IF_ERROR(job.Add({}, [&](Row& row) {
        row.before = {input.name(), io::Cell(), io::Cell()};
        return other;
      }));
      continue;
    }
    input.DecodeText();
    for (auto line = input.ReadLine(); !line.ok() || line->has_value(); line = input.ReadLine()) {
      // Files that were joined repeat their byte-order mark.
      const std::string_view text =
          absl::StripPrefix(line.value_or("").value_or(""), "\xef\xbb\xbf");
      if (line.ok() && absl::StripAsciiWhitespace(text).empty()) continue;
      job.SetFraction(i, paths.size(), input.fraction());
      RETURN_IF_ERROR(job.Add({&text, 1}, [&](Row& row) {
        row.before.reserve(3);
        if (names_files) row.before.emplace_back(input.name());
        row.before.emplace_back(input.line_number());
        if (!line.ok()) row.before.emplace_back();
        return line.ok() ? tokens.Fill(text, row) : line.status();
      }));
    }
  }
  if (job.items() == 0) return BadInput("the input has no token");
  return job.Finish();
}

}  // namespace pathseal::cli
