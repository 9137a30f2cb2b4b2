// Shared libraries and their symbols. A symbol that is not found is null.
#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

namespace kcheck::os {

// Searches the program and all its libraries.
void *find_symbol(const char *name);
// Searches only the libraries that come after kcheck's in the search order.
void *find_next_symbol(const char *name);

// Keeps a library loaded while this object lives.
class Library {
public:
  // Loads it if need be. Throws std::runtime_error with the system's reason.
  explicit Library(const std::filesystem::path &name);

  [[nodiscard]] void *find_symbol(const char *name) const;

private:
  std::unique_ptr<void, int (*)(void *)> handle_;
};

// The file of the library or program that holds `address`, or else an empty path.
std::filesystem::path library_holding(const void *address);
// The path of a loaded library that ends with `ending`, or else an empty path.
std::filesystem::path loaded_library(std::string_view ending);
// Keeps the library that holds `address` loaded until the process ends.
void keep_loaded(const void *address);

} // namespace kcheck::os
