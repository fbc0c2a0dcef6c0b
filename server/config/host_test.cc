// What the server concludes about its machine. No test here opens a socket or looks up a name.
#include <filesystem>
#include <fstream>
#include <string>

#include "absl/strings/match.h"
#include "base/address.h"
#include "gtest/gtest.h"
#include "server/config/cpus.h"
#include "server/config/tcp_address.h"

namespace pathseal::server {
namespace {

class CgroupTest : public testing::Test {
 protected:
  void Write(const std::string& name, const std::string& content) {
    std::filesystem::create_directories((root_ / name).parent_path());
    std::ofstream(root_ / name) << content;
  }

  const std::filesystem::path root_ = std::filesystem::path(testing::TempDir()) /
                                      testing::UnitTest::GetInstance()->current_test_info()->name();
};

TEST_F(CgroupTest, Version2TakesTheTightestAncestorRoundedUp) {
  EXPECT_EQ(CgroupCpuQuota(root_), std::nullopt);
  Write("proc/self/cgroup", "0::/pods/a:b/server\n");
  Write("sys/fs/cgroup/pods/a:b/server/cpu.max", "max 100000\n");
  EXPECT_EQ(CgroupCpuQuota(root_), std::nullopt);
  Write("sys/fs/cgroup/pods/a:b/cpu.max", "800000 100000\n");
  EXPECT_EQ(CgroupCpuQuota(root_), 8U);
  Write("sys/fs/cgroup/pods/cpu.max", "250000 100000\n");
  EXPECT_EQ(CgroupCpuQuota(root_), 3U);
  Write("sys/fs/cgroup/cpu.max", "10000 100000\n");
  EXPECT_EQ(CgroupCpuQuota(root_), 1U);
}

TEST_F(CgroupTest, Version1InAContainerThatSeesOnlyItsOwnGroup) {
  Write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/1f\n0::/\n");
  Write("sys/fs/cgroup/cpuset/other/cpu.max", "1 1\n");
  Write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  Write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(CgroupCpuQuota(root_), std::nullopt);
  Write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "200000\n");
  EXPECT_EQ(CgroupCpuQuota(root_), 2U);
}

TEST(TcpAddressTest, PlaintextStaysOnLoopback) {
  for (const char* text : {"127.0.0.1:1", "127.9.9.9:65535", "[::1]:80", "[::ffff:127.0.0.1]:80"}) {
    const auto addresses = ResolveTcpAddress(text);
    ASSERT_TRUE(addresses.ok()) << text;
    EXPECT_EQ(addresses->at(0).ToString(), text);
    EXPECT_TRUE(RequireLoopback(*addresses).ok()) << text;
  }
  for (const char* text : {"0.0.0.0:80", "[::]:80", "192.0.2.127:80", "[2001:db8::7f00:1]:80",
                           "[::ffff:192.0.2.1]:80"}) {
    const auto addresses = ResolveTcpAddress(text);
    ASSERT_TRUE(addresses.ok()) << text;
    EXPECT_TRUE(absl::StrContains(RequireLoopback(*addresses).message(), "--allow-plaintext"))
        << text;
  }
}

TEST(TcpAddressTest, RefusesWhatIsNotHostAndPort) {
  for (const char* text : {"", "9790", ":9790", "127.0.0.1", "127.0.0.1:", "127.0.0.1:0", "[]:1",
                           "127.0.0.1:65536", "127.0.0.1:http", "::1:80", "[::1]", "[::1:80"}) {
    EXPECT_TRUE(absl::IsInvalidArgument(ResolveTcpAddress(text).status())) << text;
  }
}

}  // namespace
}  // namespace pathseal::server
