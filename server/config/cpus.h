// How many CPUs this process can keep busy.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

namespace pathseal::server {

// The CPUs of its affinity mask, or its cgroup's quota if that is less. At least 1.
size_t UsableCpus();

// The tightest quota of the process's cgroup and its ancestors, in CPUs and rounded up.
// Reads version 1 and 2, from proc/ and sys/ under `root`.
std::optional<size_t> CgroupCpuQuota(const std::filesystem::path& root);

}  // namespace pathseal::server
