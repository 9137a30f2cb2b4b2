#include "runtime/opencl/quirks/driver_environment.h"

#include "runtime/common/os/process.h"
#include "runtime/opencl/rewriting/build_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>

namespace kcheck {
namespace {

// Whole families count, since a variable too many only costs a miss.
constexpr auto prefixes = std::to_array<std::string_view>({
    "OCL_",       "OPENCL_",  "LD_PRELOAD=", "LD_LIBRARY_PATH=", // Loaders.
    "POCL_",                                                     // PoCL.
    "CL_CONFIG_", "VOLCANO_", "SYCL_CPU_",   "DPCPP_CPU_",       // Intel's CPUs.
    "IGC_",       "NEO",      "Override",    "Inject",
    "ZE_",                                          // Intel's GPUs.
    "AMD_",       "GPU_",     "HSA_",        "ROC", // AMD.
    "CUDA_",      "__NV",                           // NVIDIA.
    "RUSTICL_",   "CLOVER_",  "CLC_",        "MESA_",
    "GALLIUM_",   "GALLIVM_", "LP_", // Mesa.
    "CLVK_",      "CLSPV_",   "OCLGRIND_",   "CLI_",
    "MALI_", // Others.
});

struct OptionsVariable {
  std::string_view platform;
  const char *name;
  bool replaces = false;
};

constexpr auto options_variables = std::to_array<OptionsVariable>({
    {"Portable Computing Language", "POCL_EXTRA_BUILD_FLAGS"},
    {"Intel(R) OpenCL", "OPENCL_PROGRAM_COMPILE_OPTIONS"},
    {"AMD Accelerated Parallel Processing", "AMD_OCL_BUILD_OPTIONS", true},
    {"AMD Accelerated Parallel Processing", "AMD_OCL_BUILD_OPTIONS_APPEND"},
    {"Clover", "CLOVER_EXTRA_BUILD_OPTIONS"},
    {"Clover", "CLOVER_EXTRA_COMPILE_OPTIONS"},
    {"Oclgrind", "OCLGRIND_BUILD_OPTIONS"},
});

} // namespace

std::string driver_environment() {
  std::set<std::string_view> entries;
  for (const std::string_view entry : os::all_variables()) {
    const auto starts = [&](std::string_view prefix) { return entry.starts_with(prefix); };
    if (std::ranges::any_of(prefixes, starts) && !starts("POCL_CACHE_DIR="))
      entries.insert(entry);
  }
  return fmt::to_string(fmt::join(entries, "\n"));
}

std::vector<std::string> with_driver_options(std::vector<std::string> options,
                                             std::string_view platform) {
  for (const OptionsVariable &variable : options_variables) {
    const char *value = std::getenv(variable.name);
    if (value == nullptr || (!platform.empty() && platform != variable.platform))
      continue;
    if (variable.replaces && !platform.empty())
      options.clear();
    std::ranges::move(split_build_options(value), std::back_inserter(options));
  }
  return options;
}

} // namespace kcheck
