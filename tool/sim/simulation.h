// A simulation file of `oclgrind-kernel`: a source's path, a kernel's name, three global and three
// local sizes, and for each argument a header, such as `<size=64 fill=0 dump>`, and any values.
#pragma once

#include "runtime/common/support/files.h"
#include "tool/launch/launch.h"
#include "tool/sim/numbers.h"

namespace kcheck {

inline bool is_simulation(std::string_view path) { return has_extension(path, {".sim"}); }

// Splits the file into words. An argument's header, `<` to `>`, is one word.
class SimulationWords {
public:
  // Throws a std::exception where the file cannot be read.
  explicit SimulationWords(std::string path);

  [[nodiscard]] bool at_end();
  // Throws Failure at the end of the file, saying that it lacks `wanted`.
  std::string_view next(std::string_view wanted);

  // Of the last word.
  [[nodiscard]] Location place() const;
  [[noreturn]] void fail(const std::string &message) const;

private:
  std::string path_;
  std::string text_;
  std::size_t start_ = 0; // Of the last word.
  std::size_t end_ = 0;
  std::size_t position_ = 0;
};

// The functions throw Failure.
class Simulation {
public:
  explicit Simulation(const std::string &path);

  [[nodiscard]] const std::string &source_path() const { return source_path_; }

  // Reads the rest of the file, and so can be called once.
  Launch bind(const Manifest &manifest, std::uint64_t largest_buffer);

  // What Oclgrind prints for the arguments marked `dump`.
  [[nodiscard]] std::string dumps(const std::function<std::string(const Memory &)> &read) const;

private:
  struct Dump {
    std::string name;
    NumberFormat format;
    std::shared_ptr<const Memory> memory; // Null for an empty buffer.
  };

  LaunchRange read_range();
  Argument read_argument(const Parameter &parameter, Types types, std::uint64_t largest_buffer);

  SimulationWords words_;
  std::string source_path_;
  std::vector<Dump> dumps_;
};

// The source that a simulation file names, or else `path` itself.
inline std::string kernel_source_of(const std::string &path) {
  return is_simulation(path) ? Simulation(path).source_path() : path;
}

} // namespace kcheck
