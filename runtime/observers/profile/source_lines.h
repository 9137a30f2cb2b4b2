// Finds the file and the line that a profile shows a position at, and gives that file its text.
#pragma once

#include "runtime/observers/profile/profile.h"

namespace kcheck {

// A file that only #line names gets the lines that stand under such directives.
class SourceLines {
public:
  struct Found {
    std::size_t source; // Index into the result of finish().
    unsigned line;
  };

  explicit SourceLines(const Manifest &manifest);

  Found find(const Position &position);
  // With no counts yet.
  std::vector<SourceProfile> finish();

private:
  struct Assembled {
    std::size_t source;
    std::map<unsigned, std::string_view> lines;
  };

  const Manifest &manifest_;
  std::vector<std::vector<std::string_view>> lines_; // Of each of the manifest's sources.
  std::vector<SourceProfile> sources_;
  std::map<unsigned, std::size_t> whole_;
  std::map<std::string, Assembled> assembled_;
};

} // namespace kcheck
