// The generator behind every key and nonce.
#pragma once

namespace pathseal::crypto {

// Takes fresh entropy from the system, for every thread's next draw.
void Reseed();

}  // namespace pathseal::crypto
