// The life of a call of each kind, as gRPC's reactors. Each deletes itself when gRPC is done.
#pragma once

#include "grpcpp/support/byte_buffer.h"
#include "grpcpp/support/server_callback.h"
#include "server/listeners/rpc.h"

namespace pathseal::server {

grpc::ServerUnaryReactor* BeginUnary(const Rpc& rpc, grpc::CallbackServerContext& context,
                                     grpc::ByteBuffer& request, grpc::ByteBuffer& response);

grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>* BeginBatchStream(
    const Rpc& rpc, grpc::CallbackServerContext& context);

grpc::ServerWriteReactor<grpc::ByteBuffer>* BeginKeyWatch(const Rpc& rpc,
                                                          grpc::CallbackServerContext& context);

}  // namespace pathseal::server
