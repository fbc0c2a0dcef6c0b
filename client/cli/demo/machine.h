// What the demo's figures are measured with, and against.
#pragma once

#include <ctime>
#include <string>

#include "absl/status/statusor.h"

namespace pathseal::demo {

double ReadSeconds(clockid_t clock);

std::string CpuName();

struct OpenSslRates {
  std::string version;
  double sign, verify;  // P-256 signatures per second of CPU time.
};

// Times the bare library on ready digests, as `openssl speed` does. Takes under a second.
absl::StatusOr<OpenSslRates> MeasureOpenSsl();

}  // namespace pathseal::demo
