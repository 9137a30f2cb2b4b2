// What the user can ask of the runtime. One table feeds the KCHECK_* variables, the command's
// options and its help. The command hands options to the runtime by setting their variables.
#pragma once

#include "runtime/model/rewrite.h"

#include <filesystem>
#include <span>
#include <stdexcept>

namespace kcheck {

struct Settings {
  Checks checks;
  std::vector<std::string> kernels; // Globs; none selects every kernel.
  std::vector<std::string> excluded_kernels;
  std::uint64_t loop_cap = 10'000'000; // 0 is no cap.
  std::optional<double> timeout;       // Seconds for a launch; 0 is no limit.
  std::optional<std::array<std::uint64_t, 3>> item;
  std::uint64_t print_bytes = 1 << 20;
  std::uint64_t skipped_launches = 0;
  std::optional<std::uint64_t> launch_count;
  std::vector<std::filesystem::path> source_dirs;
  std::vector<std::filesystem::path> suppression_files;
  bool proofs = true;
  bool stats = false;
  bool stop_on_error = false;
  bool trap = false;
  std::filesystem::path log_file;
  std::filesystem::path cache_dir;       // Empty for the user's cache folder.
  std::uint64_t cache_bytes = 256 << 20; // 0 turns the cache off.
  std::filesystem::path journal_dir;

  [[nodiscard]] bool selects_kernel(const std::string &name) const;
  // `ordinal` counts the launches of selected kernels in one process, from 1.
  [[nodiscard]] bool selects_launch(std::uint64_t ordinal) const;
};

// Says what is wrong with a value, and names its option or variable.
struct SettingError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Option {
  enum class Form : std::uint8_t {
    Flag, // Takes no value on the command line; its variable is 1 or 0.
    Value,
    List, // Repeatable; commas separate the values in its variable.
    Path,
    PathList, // Repeatable; colons separate the values in its variable.
    FileList, // The same, of files in place of folders.
  };
  // `kcheck run` takes all but the last.
  enum class Scope : std::uint8_t {
    Rewriting,    // Also for `kcheck FILE` and `kcheck instrument`.
    Reporting,    // Also for `kcheck FILE` and `kcheck report`.
    Launching,    // Also for `kcheck FILE`.
    Applications, // Only for `kcheck run`.
    Internal,     // Set by the command, and no option of it.
  };

  const char *name; // Without the dashes.
  const char *variable;
  const char *value_name;
  Form form;
  Scope scope;
  const char *help;
  void (*parse)(Settings &settings, std::string_view value);
};

std::span<const Option> options();

// Checks the values that the command line gave, and sets the option's variable in this process.
// Paths become absolute, since applications change folder. A flag needs no values; of several for
// an option that is not repeatable, the last counts. Throws SettingError.
void export_option(const Option &option, std::span<const std::string> values);

// An empty variable counts as unset. Throws SettingError.
Settings settings_from_environment();

// The name that the command gives its journal folder under.
inline constexpr const char *journal_variable = "KCHECK_JOURNAL";

} // namespace kcheck
