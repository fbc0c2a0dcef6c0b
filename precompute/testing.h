// A file that stands in for /dev/vmclock0, and that the test writes as a hypervisor would.
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <utility>

namespace pathseal::precompute {

class VmClockFile {
 public:
  // Offsets and values are those of Linux's vmclock-abi.h.
  enum Field { kMagic = 0, kSize = 4, kVersion = 8, kDisruption = 16, kFlags = 24, kCounter = 104 };

  explicit VmClockFile(std::filesystem::path path) : path_(std::move(path)) {
    std::ofstream(path_) << "VCLK" << std::string(4092, '\0');
    Set(kSize, 4096);
    Set(kVersion, 1);
    Set(kFlags, 1 << 8);
  }

  void Set(Field field, uint32_t value) const {
    std::fstream(path_).seekp(field).write(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void Restore() { Set(kCounter, ++restores_); }

  const std::filesystem::path& path() const { return path_; }

 private:
  const std::filesystem::path path_;
  uint32_t restores_ = 0;
};

}  // namespace pathseal::precompute
