// How many connections a listener has. gRPC does not say, so the kernel is asked.
#pragma once

#include <cstddef>
#include <string>

namespace pathseal::server {

// Of this process, at "unix:PATH" or on the port of "HOST:PORT".
size_t CountConnections(const std::string& address);

}  // namespace pathseal::server
