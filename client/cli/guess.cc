#include "client/cli/guess.h"

#include <algorithm>
#include <optional>

#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "client/cli/names.h"
#include "crypto/scheme/verify.h"

namespace pathseal::cli {
namespace {

class Guesser {
 public:
  Guesser(const crypto::PublicKey& key, std::string_view signature,
          const v1::VerifyOptions& options)
      : key_(key),
        signature_(signature),
        is_raw_(options.encoding() == v1::SIGNATURE_ENCODING_P1363),
        hash_(options.hash() == v1::HASH_UNSPECIFIED ? DefaultHashOf(key) : options.hash()),
        prefix_(PrefixOf(key, options.sm2_id(), options.sm2_id_is_empty()).value_or("")) {}

  // Words to follow "it would match".
  std::string Guess(Message* message, std::string digest) const {
    if (digest.empty() && message != nullptr)
      digest = message->Hash(hash_, AsBytes(prefix_)).value_or("");
    if (Fits(digest)) return "";  // Only its s is too high.
    if (Fits(digest, signature_, !is_raw_))
      return is_raw_ ? "with --encoding der" : "with --encoding p1363";
    std::string mirrored(signature_);
    std::reverse(mirrored.begin(), mirrored.begin() + mirrored.size() / 2);
    std::reverse(mirrored.begin() + mirrored.size() / 2, mirrored.end());
    if (Fits(digest, mirrored, true)) return "if r and s are read as little-endian";
    if (!ParseSignature(key_.curve(), AsBytes(signature_), EncodingOf(is_raw_))) return "";
    if (Fits(Message::InMemory(digest).Hash(hash_)))
      return "for the digest of the digest: the signer hashed twice";
    if (message == nullptr) return "";
    const std::string cause = prefix_.empty() ? OtherHash(*message) : OtherIdentity(*message);
    return cause.empty() && message->bytes() ? OtherText(*message->bytes()) : cause;
  }

 private:
  static crypto::SignatureEncoding EncodingOf(bool is_raw) {
    return is_raw ? crypto::SignatureEncoding::kP1363 : crypto::SignatureEncoding::kDer;
  }

  bool Fits(std::string_view digest, std::string_view signature, bool is_raw) const {
    const crypto::VerifyItem item{.key = &key_,
                                  .digest = AsBytes(digest),
                                  .signature = AsBytes(signature),
                                  .encoding = EncodingOf(is_raw)};
    crypto::Verdict verdict = crypto::Verdict::kInvalid;
    if (!digest.empty()) VerifyBatchVartime(crypto::BestBackend(), {&item, 1}, {&verdict, 1});
    return verdict == crypto::Verdict::kValid;
  }
  bool Fits(const absl::StatusOr<std::string>& digest) const {
    return digest.ok() && Fits(*digest, signature_, is_raw_);
  }

  std::string OtherHash(Message& message) const {
    for (const v1::Hash other :
         {v1::HASH_SHA256, v1::HASH_SHA384, v1::HASH_SHA512, v1::HASH_SHA1, v1::HASH_SHA224}) {
      if (other != hash_ && Fits(message.Hash(other))) return "with --hash " + NameOf(other);
    }
    return "";
  }

  std::string OtherIdentity(Message& message) const {
    for (const bool is_empty : {true, false}) {
      if (Fits(message.Hash(hash_, AsBytes(*PrefixOf(key_, "", is_empty)))))
        return is_empty ? "with --sm2-id '', which is OpenSSL's default" : "without --sm2-id";
    }
    return Fits(message.Hash(hash_)) ? "for SM3 of the message alone, without the signer's identity"
                                     : "";
  }

  std::string OtherText(const std::string& text) const {
    const auto fits = [&](std::string_view other) {
      return other != text &&
             Fits(Message::InMemory(std::string(other)).Hash(hash_, AsBytes(prefix_)));
    };
    if (text.size() >= 20 && text.size() <= 64 && Fits(text))
      return "if the message is taken as its own digest";
    if (fits(absl::StripSuffix(absl::StripSuffix(text, "\n"), "\r")))
      return "for the message without its final newline";
    if (fits(text + "\n")) return "for the message with a final newline";
    if (fits(absl::StrReplaceAll(text, {{"\r\n", "\n"}})))
      return "for the message with LF in place of CRLF";
    return "";
  }

  const crypto::PublicKey& key_;
  const std::string_view signature_;
  const bool is_raw_;
  const v1::Hash hash_;
  const std::string prefix_;
};

}  // namespace

std::string GuessCause(const crypto::PublicKey& key, std::string_view signature,
                       const v1::VerifyOptions& options, Message* message, std::string digest) {
  const std::string guess = Guesser(key, signature, options).Guess(message, std::move(digest));
  return guess.empty() ? "" : "; it would match " + guess;
}

}  // namespace pathseal::cli
