// Ranks or shards that are all given one name for their reports would each replace the last one's.
#pragma once

#include "runtime/common/support/files.h"

#include <optional>

namespace kcheck {

// Where one of a run's reports goes.
class ReportFile {
public:
  // Notes what is at `path` as the run starts. An empty path is no report.
  explicit ReportFile(std::string path);

  // Where another run has written the file since then, takes a name beside it and returns true.
  bool gives_way();

  [[nodiscard]] const std::string &path() const { return path_; }

private:
  std::string path_;
  std::string version_at_start_;
};

// While it lives, no other run decides about a report in the same folder as `path`.
class ReportLock {
public:
  explicit ReportLock(const std::string &path);

private:
  std::optional<Descriptor> folder_;
};

} // namespace kcheck
