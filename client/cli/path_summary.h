// What `path validate` says at the end.
#pragma once

#include <cstdint>
#include <string>

#include "client/cli/commands.h"
#include "client/cli/io/checkpoint.h"
#include "pathseal/v1/bgpsec.pb.h"

namespace pathseal::cli {

void CountPath(const v1::PathResult& result, io::Counts& counts);

class PathSummary {
 public:
  PathSummary(const io::Counts& counts, uint64_t damage);

  Exit exit() const;
  std::string ToText() const;
  void PrintJson() const;

 private:
  const io::Counts& counts_;
  const uint64_t damage_, routes_;
};

}  // namespace pathseal::cli
