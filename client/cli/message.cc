#include "client/cli/message.h"

#include <openssl/evp.h>

#include <filesystem>
#include <memory>

#include "base/status.h"
#include "client/cli/io/input.h"
#include "client/cli/io/terminal.h"
#include "client/cli/names.h"
#include "crypto/scheme/hash.h"
#include "crypto/scheme/sm2.h"

namespace pathseal::cli {

absl::StatusOr<std::string> Message::Hash(v1::Hash hash, ByteView prefix) {
  if (hash == v1::HASH_NONE) return BadInput("--hash none is for a ready --digest");
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(),
                                                                        EVP_MD_CTX_free);
  bool ok = EVP_DigestInit(context.get(), EVP_get_digestbyname(NameOf(hash).c_str())) == 1;
  const auto add = [&](std::string_view bytes) {
    ok = ok && EVP_DigestUpdate(context.get(), bytes.data(), bytes.size()) == 1;
  };
  add(AsString(prefix));
  if (bytes_) {
    add(*bytes_);
  } else {
    if (is_used_up_) return BadInput(io::NameOfInput(path_), " cannot be read again");
    std::error_code ignored;
    is_used_up_ = path_ == "-" || !std::filesystem::is_regular_file(path_, ignored);
    ASSIGN_OR_RETURN(io::Input input, io::Input::Open(path_));
    io::Progress progress("Hashing", "byte");
    constexpr size_t kPiece = 64 << 10;
    for (uint64_t total = 0;;) {
      ASSIGN_OR_RETURN(const std::string_view piece, At(input.name(), input.Peek(kPiece)));
      if (total == 0 && piece.size() < kPiece) bytes_ = piece;
      if (piece.empty()) break;
      add(piece);
      input.Skip(piece.size());
      progress.Update(total += piece.size(), input.fraction());
    }
  }
  uint8_t digest[EVP_MAX_MD_SIZE];
  unsigned size = 0;
  if (!ok || EVP_DigestFinal(context.get(), digest, &size) != 1) {
    return absl::InternalError("OpenSSL cannot compute " + NameOf(hash));
  }
  return std::string(AsString({digest, size}));
}

v1::Hash DefaultHashOf(const crypto::PublicKey& key) {
  return *Parse<v1::Hash>("hash", HashName(DefaultHash(key.curve())));
}

absl::StatusOr<std::string> PrefixOf(const crypto::PublicKey& key, std::string_view sm2_id,
                                     bool sm2_id_is_empty) {
  if (key.curve().scheme != crypto::Scheme::kSm2) return "";
  RETURN_IF_ERROR(crypto::CheckSm2Id(AsBytes(sm2_id)));
  return std::string(
      AsString(Sm2Identity(key, crypto::ChooseSm2Id(AsBytes(sm2_id), sm2_id_is_empty)).view()));
}

}  // namespace pathseal::cli
