// Finds the files under --source-dir whose text a host has passed to the driver.
#pragma once

#include "runtime/common/settings/settings.h"
#include "runtime/core/locked.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kcheck {

// Lines count from 0.
struct SourcePart {
  std::string file;
  std::size_t first = 0; // In the program's text.
  std::size_t end = 0;
  std::size_t first_in_file = 0;
};

// Thread-safe.
class SourceFiles {
public:
  explicit SourceFiles(const Settings &settings) : settings_(settings) {}

  // The files that stand whole in `text`, with no line in two of them.
  std::vector<SourcePart> files_within(std::string_view text);
  // The file that can lend `text` its name: its lines have their own numbers, and no function
  // follows.
  std::optional<std::string> file_that_starts(std::string_view text);

private:
  struct File {
    std::filesystem::path path;
    std::uintmax_t size = 0;
    bool is_named_like_source = false;
    std::optional<std::string> text; // Read when first needed.
  };

  [[nodiscard]] std::vector<File> list_longest_first() const;

  const Settings &settings_;
  Locked<std::optional<std::vector<File>>> files_; // Listed when first needed.
};

} // namespace kcheck
