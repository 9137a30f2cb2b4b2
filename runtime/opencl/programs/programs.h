// The application's programs.
#pragma once

#include "runtime/opencl/handle_table.h"
#include "runtime/opencl/programs/twin.h"

#include <map>

namespace kcheck {

class WorkspacePool;

// What a program is on one device.
struct Build {
  Recipe recipe;
  std::shared_ptr<Twin> twin; // Only of an executable with a kernel that the user selected.
};

class Program {
public:
  std::optional<SourceFile> source;
  bool is_own_twin = false;    // It was built for `kcheck FILE`.
  bool came_as_binary = false; // Or a part that it was linked from did.
  std::shared_ptr<WorkspacePool> workspaces;

  [[nodiscard]] std::map<cl_device_id, Build> builds() const;
  [[nodiscard]] std::map<cl_device_id, std::shared_ptr<Twin>> twins() const;
  void set_build(cl_device_id device, Build build);

private:
  mutable std::mutex mutex_;
  std::map<cl_device_id, Build> builds_;
};

// A kernel counts as a reference, since the application can get at its program through it.
HandleTable<cl_program, Program> &programs();
std::shared_ptr<Program> add_program(cl_program handle, cl_context context);

// PoCL puts a prefix on a kernel that is named like a built-in function.
std::string name_in_source(std::string_view name_in_driver);

} // namespace kcheck
