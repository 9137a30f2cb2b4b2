// Keeps ranks or shards that are given the same report name from overwriting each other's reports.
#pragma once

#include "runtime/common/os/file.h"

#include <vector>

namespace kcheck {

// Where one of a run's reports goes.
class ReportFile {
public:
  // Notes what is at `path` as the run starts. An empty path is no report.
  explicit ReportFile(std::string path);

  // Where another run has written the file since then, takes a name beside it and returns true.
  bool rename_if_taken();

  [[nodiscard]] const std::string &path() const { return path_; }

private:
  std::string path_;
  std::string version_at_start_;
};

// While the result lives, no other run decides about a report in the folder of any of `paths`.
// Where the file system has no locks, runs that end at the same moment go unnoticed.
std::vector<os::File> lock_report_folders(std::initializer_list<std::string> paths);

} // namespace kcheck
