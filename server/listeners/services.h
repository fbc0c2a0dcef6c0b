// The API's gRPC services, which carry raw messages between gRPC and the handlers.
#pragma once

#include <array>
#include <memory>
#include <string_view>

#include "server/listeners/rpc.h"

namespace grpc {
class Service;
}

namespace pathseal::server {

inline constexpr std::string_view kBgpsecService = "pathseal.v1.BgpsecService";
inline constexpr std::array<std::string_view, 3> kServices = {
    "pathseal.v1.CryptoService", "pathseal.v1.KeyService", kBgpsecService};

// Serves every RPC in the descriptor of `name`, one of kServices.
std::unique_ptr<grpc::Service> MakeService(std::string_view name,
                                           const CallEnvironment& environment);

}  // namespace pathseal::server
