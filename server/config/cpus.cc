#include "server/config/cpus.h"

#include <sched.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "absl/strings/str_split.h"

namespace pathseal::server {
namespace {

namespace fs = std::filesystem;

// A missing file, "max" and -1 all mean that there is none.
std::optional<size_t> QuotaOf(const fs::path& group) {
  int64_t quota = 0, period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return (quota - 1) / period + 1;
}

}  // namespace

std::optional<size_t> CgroupCpuQuota(const fs::path& root) {
  std::optional<size_t> tightest;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    // ID:CONTROLLERS:PATH. Version 2 lists no controllers; version 1 mounts each list by its name.
    const std::vector<std::string_view> parts = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (parts.size() != 3) continue;
    const std::vector<std::string_view> controllers = absl::StrSplit(parts[1], ',');
    if (!parts[1].empty() && std::ranges::count(controllers, "cpu") == 0) continue;

    // In a container the mount's root may be the process's own group, so the walk includes it.
    for (fs::path group = fs::path(parts[2]).relative_path();; group = group.parent_path()) {
      if (const auto quota = QuotaOf(root / "sys/fs/cgroup" / parts[1] / group)) {
        tightest = std::min(*quota, tightest.value_or(*quota));
      }
      if (group.empty()) break;
    }
  }
  return tightest;
}

size_t UsableCpus() {
  cpu_set_t mask;
  const size_t cpus = sched_getaffinity(0, sizeof mask, &mask) == 0
                          ? CPU_COUNT(&mask)
                          : std::max(1U, std::thread::hardware_concurrency());
  return std::min(cpus, CgroupCpuQuota("/").value_or(cpus));
}

}  // namespace pathseal::server
