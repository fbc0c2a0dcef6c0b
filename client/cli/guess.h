// The likely cause of a signature's failure. A guess is only told: the verdict stays.
#pragma once

#include <string>
#include <string_view>

#include "client/cli/message.h"
#include "crypto/scheme/keys.h"
#include "pathseal/v1/crypto.pb.h"

namespace pathseal::cli {

// Tries the usual slips, here and not on the server, whose metrics they would spoil. Returns words
// to append to the server's, or none. `message` is null if only its `digest` is known, and that may
// be empty if the message is.
std::string GuessCause(const crypto::PublicKey& key, std::string_view signature,
                       const v1::VerifyOptions& options, Message* message, std::string digest);

}  // namespace pathseal::cli
