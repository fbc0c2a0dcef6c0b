// What a request will cost, told from its bytes before anything is copied or decoded.
#pragma once

#include "grpcpp/support/byte_buffer.h"
#include "server/scheduler.h"

namespace pathseal::server {

// An upper estimate. With `fans_out`, each item yields a result for each entry of field 3.
Load Weigh(grpc::ByteBuffer& message, bool streamed, bool fans_out);

}  // namespace pathseal::server
