#include "base/watch.h"

#include <gtest/gtest.h>

#include <fstream>

namespace pathseal {
namespace {

int listings = 0;

// A folder that seems to hold its one file so often that it takes six looks.
absl::StatusOr<std::vector<std::filesystem::path>> ListMany(const std::filesystem::path& folder) {
  ++listings;
  return std::vector(5 * FileWatch::kFilesPerLook, folder / "file");
}

TEST(FileWatchTest, ALargeFolderIsWalkedLessOftenButNoChangeIsLost) {
  const std::filesystem::path folder = testing::TempDir() + "/watched";
  create_directory(folder);
  std::ofstream(folder / "file") << "1";
  FileWatch watch(folder, ListMany);
  ASSERT_TRUE(watch.ShouldRead(/*force=*/true));

  std::ofstream(folder / "file") << "22";
  for (int look = 0; look < 6; ++look) EXPECT_FALSE(watch.ShouldRead(false));
  EXPECT_EQ(listings, 2);
  EXPECT_TRUE(watch.ShouldRead(false));

  remove(folder / "file");
  last_write_time(folder, {});  // The clock of a file system may not have moved.
  EXPECT_FALSE(watch.ShouldRead(false));
  EXPECT_TRUE(watch.ShouldRead(false));
}

}  // namespace
}  // namespace pathseal
