// The application's kernels. Whatever is set on one is set on its twins too.
#pragma once

#include "runtime/opencl/launches/memory_objects.h"
#include "runtime/opencl/programs/programs.h"

#include <functional>

namespace kcheck {

struct TwinKernel {
  cl_device_id device = nullptr;
  std::shared_ptr<Twin> twin;
  OwnedKernel handle;
  const Kernel *kernel = nullptr; // In the twin's manifest.
  std::string failure;            // Why there is no handle.
  bool is_quick = false;          // `handle` may yet give way to the tuned form's.
};

// Sets an argument, or the like, on any form of a kernel.
using KernelSetting = std::function<cl_int(cl_kernel)>;

struct ApplicationKernel {
  explicit ApplicationKernel(cl_kernel handle);
  ApplicationKernel(const ApplicationKernel &) = delete;
  ApplicationKernel &operator=(const ApplicationKernel &) = delete;
  ~ApplicationKernel();

  // Null where there is none for the device, nor for one that it was partitioned from.
  [[nodiscard]] const TwinKernel *twin_on(cl_device_id device) const;
  // Any that has the kernel in its manifest; null if none has.
  [[nodiscard]] const TwinKernel *described_twin() const;
  // Passes on an argument that the driver has accepted; `memory` is none if kcheck does not know
  // it.
  void set_argument(cl_uint index, const std::optional<ArgumentMemory> &memory, KernelSetting set,
                    std::shared_ptr<const ObjectArgument> object = nullptr);
  // Moves one of `twins` to its tuned form, if that is worth it by now. The caller holds `mutex`.
  void tune(const TwinKernel &twin, std::uint64_t work_items);

  // The kernel of a variant of `twin`, with all arguments set; null if it cannot take its place.
  // The caller holds `mutex`.
  const TwinKernel *variant_of(const TwinKernel &twin, const std::shared_ptr<Twin> &variant);

  // The kernel without checks, with all arguments set. It is `original`, unless the program has
  // variables: all its launches must then share the twin's. The caller holds `mutex`.
  cl_kernel without_checks(cl_kernel original, cl_device_id device);

  std::string name;
  bool selected; // By the user's filters.
  cl_program program_handle;
  std::shared_ptr<Program> program; // Null if an extension made it.
  std::vector<TwinKernel> twins;

  // Guards what follows, and the twins' arguments. A driver may run a callback that launches the
  // kernel again from inside a launch.
  std::recursive_mutex mutex;
  std::vector<ArgumentMemory> arguments;
  std::vector<std::shared_ptr<const ObjectArgument>> objects; // Null for other arguments.
  std::map<cl_uint, const char *> obstacles; // Arguments that the twins lack, and why.
  std::map<cl_uint, KernelSetting> argument_settings;
  std::map<cl_kernel_exec_info, KernelSetting> exec_settings;
  bool reaches_shared_memory = false;

private:
  [[nodiscard]] bool repeat_settings(cl_kernel other) const;
  // Gives another form of the kernel all that has been set, if it takes groups as large.
  [[nodiscard]] bool can_replace(const TwinKernel &twin, cl_kernel other) const;

  std::map<const Twin *, TwinKernel> variants_;
  std::map<const Twin *, OwnedKernel> plain_copies_;
};

HandleTable<cl_kernel, ApplicationKernel> &kernels();

} // namespace kcheck
