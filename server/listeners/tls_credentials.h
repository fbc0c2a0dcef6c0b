// TLS for a gRPC port, with certificates that can change while it serves.
#pragma once

#include <memory>

#include "grpcpp/security/server_credentials.h"
#include "server/access/access.h"

namespace pathseal::server {

// Each handshake uses the last good files of `access`. A client may go without a certificate,
// but one that it shows must verify. One port only; keep it for as long as the server runs.
std::shared_ptr<grpc::ServerCredentials> TlsCredentials(const Access& access);

}  // namespace pathseal::server
