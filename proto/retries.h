// How the server tells a client whether to try a call again.
#pragma once

namespace pathseal {

// The message of the UNAVAILABLE with which a server that stops refuses a call. It has not run.
inline constexpr char kShuttingDown[] = "the server is shutting down";

// gRPC's own trailer, here always -1: an UNAVAILABLE that will not pass within seconds.
inline constexpr char kRetryPushback[] = "grpc-retry-pushback-ms";

}  // namespace pathseal
