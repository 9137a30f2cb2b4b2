// A program's manifest and tallies in a mapped file, so that the command gets them however the
// process ends.
#pragma once

#include "runtime/common/model/manifest.h"
#include "runtime/common/os/file.h"
#include "runtime/observers/profile/tallies.h"

#include <filesystem>
#include <optional>

namespace kcheck {

// Throws a std::exception where a file cannot be made or read.
class TallyFile {
public:
  TallyFile(const std::filesystem::path &folder, const Manifest &manifest);
  // Gives `manifest` the one that the file at `path` was made for.
  TallyFile(Manifest &manifest, const std::filesystem::path &path);

  [[nodiscard]] const Tallies &tallies() const { return tallies_; }

  // Such files sort by name in the order that they were made.
  static constexpr std::string_view extension = ".tallies";

private:
  void map(const std::filesystem::path &path, const Manifest &manifest);

  std::optional<os::MappedFile> mapping_;
  Tallies tallies_;
};

} // namespace kcheck
