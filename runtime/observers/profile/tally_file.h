// A program's manifest and tallies in a mapped file, so that the command gets them however the
// process ends.
#pragma once

#include "runtime/common/model/manifest.h"
#include "runtime/observers/profile/tallies.h"

#include <filesystem>

namespace kcheck {

// Throws a std::exception where a file cannot be made or read.
class TallyFile {
public:
  TallyFile(const std::filesystem::path &folder, const Manifest &manifest);
  // Gives `manifest` the one that the file at `path` was made for.
  TallyFile(Manifest &manifest, const std::filesystem::path &path);
  TallyFile(const TallyFile &) = delete;
  TallyFile &operator=(const TallyFile &) = delete;
  ~TallyFile();

  [[nodiscard]] const Tallies &tallies() const { return tallies_; }

  // Each process's in the order of their making.
  static std::vector<std::filesystem::path> all_in(const std::filesystem::path &folder);

private:
  void map(const std::filesystem::path &path, const Manifest &manifest);

  std::span<std::byte> mapping_;
  Tallies tallies_;
};

} // namespace kcheck
