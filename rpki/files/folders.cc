#include "rpki/files/folders.h"

#include <algorithm>
#include <iterator>
#include <system_error>

#include "rpki/files/vault.h"

namespace pathseal::rpki {
namespace {

namespace fs = std::filesystem;

// `above` has the folders that lead here. A link to one of those is a loop.
void AddFolder(const fs::path& folder, std::vector<fs::path>& above, std::vector<fs::path>& files) {
  std::error_code error, ignored;
  const auto is_this = [&](const fs::path& other) { return equivalent(other, folder, ignored); };
  if (std::ranges::any_of(above, is_this)) return files.push_back(folder);
  above.push_back(folder);
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const fs::path& path = entry->path();
    if (path.filename().native().starts_with('.') || IsPrivateToVault(path)) continue;
    if (entry->is_directory(ignored)) {
      AddFolder(path, above, files);
    } else if (!entry->is_other(ignored)) {  // A broken link stays, to be reported.
      files.push_back(path);
    }
  }
  above.pop_back();
  if (error) files.push_back(folder);
}

}  // namespace

std::vector<fs::path> ListFiles(const fs::path& path) {
  if (std::error_code ignored; !fs::is_directory(path, ignored)) return {path};
  std::vector<fs::path> above, files;
  AddFolder(path, above, files);
  std::ranges::sort(files);
  return files;
}

absl::StatusOr<std::vector<fs::path>> ListFilesAndParts(const fs::path& path) {
  std::vector<fs::path> all;
  for (const fs::path& file : ListFiles(path)) {
    std::ranges::move(PartsOf(file), std::back_inserter(all));
  }
  return all;
}

}  // namespace pathseal::rpki
