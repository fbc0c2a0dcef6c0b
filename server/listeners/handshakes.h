// Finds out whose TLS handshakes fail, and why. gRPC tells neither.
//
// OpenSSL knows why, but under gRPC it has no socket, and so no address. A handshake is therefore
// known by the 32 random bytes of its ClientHello, which TlsPort sees beside the address.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace pathseal::server {

// From now on `report` hears of each handshake of this process's servers that fails, on any thread.
// Call it before their first TLS context is made, and with null before what it uses is gone.
void ReportFailedHandshakes(
    std::function<void(std::string_view address, std::string_view cause)> report);

// For one that failed before OpenSSL saw it.
void ReportFailedHandshake(std::string_view address, std::string_view cause);

// Takes the start of a client's first handshake message.
void ExpectHandshake(ByteView hello, const std::string& address);

}  // namespace pathseal::server
