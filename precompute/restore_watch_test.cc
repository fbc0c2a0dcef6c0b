#include "precompute/restore_watch.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <iterator>
#include <set>
#include <string>

#include "base/descriptor.h"
#include "precompute/testing.h"

namespace pathseal::precompute {
namespace {

TEST(RestoreWatchTest, OnlyAPromisedGenerationCounterCounts) {
  EXPECT_FALSE(RestoreWatch(testing::TempDir() + "absent").has_generation_counter());
  using enum VmClockFile::Field;
  for (const auto& [field, value] :
       {std::pair{kFlags, 0xfeff}, {kMagic, 0}, {kSize, 104}, {kVersion, 2}}) {
    const VmClockFile vmclock(testing::TempDir() + "vmclock");
    EXPECT_TRUE(RestoreWatch(vmclock.path()).has_generation_counter());
    vmclock.Set(field, value);
    EXPECT_FALSE(RestoreWatch(vmclock.path()).has_generation_counter()) << field;
  }
}

TEST(RestoreWatchTest, EachChangeOfTheCounterIsOneSign) {
  VmClockFile vmclock(testing::TempDir() + "vmclock");
  RestoreWatch watch(vmclock.path());
  for (const uint64_t restores : {0, 1, 2}) {
    EXPECT_EQ(watch.Look(), restores);
    EXPECT_EQ(watch.Look(), restores);
    vmclock.Restore();
  }
}

std::set<int> OpenPipes() {
  std::set<int> pipes;
  for (int fd = 0; fd < 1024; ++fd) {
    if (struct stat facts{}; fstat(fd, &facts) == 0 && S_ISFIFO(facts.st_mode)) pipes.insert(fd);
  }
  return pipes;
}

// As CRIU restores a pipe: it makes a new one, and gives it the old number.
TEST(RestoreWatchTest, ANewPipeIsASign) {
  const std::set<int> others = OpenPipes();
  RestoreWatch watch("");
  EXPECT_EQ(watch.Look(), 0u);
  for (const int fd : OpenPipes()) {
    if (others.contains(fd)) continue;
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    const Descriptor reader(ends[0]), writer(ends[1]);
    ASSERT_EQ(dup2(reader.get(), fd), fd);
  }
  EXPECT_EQ(watch.Look(), 1u);
}

TEST(MachineTest, AgreesWithTheKernel) {
  std::ifstream cpuinfo("/proc/cpuinfo");
  const std::set<std::string> words(std::istream_iterator<std::string>(cpuinfo), {});
  const Machine machine = Machine::This();
  EXPECT_EQ(machine.is_virtual, words.contains("hypervisor"));
  EXPECT_EQ(machine.in_container,
            std::filesystem::read_symlink("/proc/self/ns/pid") != "pid:[4026531836]");
}

}  // namespace
}  // namespace pathseal::precompute
