#include "runtime/common/os/host_stack.h"

#include "runtime/common/os/library.h"
#include "runtime/common/os/python_stack.h"

#include <cxxabi.h>
#include <elfutils/libdwfl.h>
#include <execinfo.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <mutex>
#include <span>

namespace kcheck {
namespace {

constexpr std::size_t most_frames = 12;

std::string library_of(const void *address) { return os::library_holding(address).filename(); }

// The libraries that are loaded now. What has been read of them is kept from call to call.
Dwfl *loaded_modules() {
  // Unlike the standard search, this one asks no debuginfod server.
  static const Dwfl_Callbacks callbacks{.find_elf = dwfl_linux_proc_find_elf,
                                        .find_debuginfo = dwfl_build_id_find_debuginfo};
  static Dwfl *const modules = dwfl_begin(&callbacks);
  dwfl_report_begin(modules);
  dwfl_linux_proc_report(modules, getpid());
  dwfl_report_end(modules, nullptr, nullptr);
  return modules;
}

std::string function_at(Dwfl_Module *module, Dwarf_Addr address) {
  const char *symbol = dwfl_module_addrname(module, address);
  if (symbol == nullptr)
    return "??";
  const std::unique_ptr<char, decltype(&std::free)> plain(
      abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), std::free);
  return plain && std::string_view(symbol).starts_with("_Z") ? plain.get() : symbol;
}

std::string place_of(Dwfl_Module *module, Dwarf_Addr address) {
  int line = 0;
  if (const char *file = dwfl_lineinfo(dwfl_module_getsrc(module, address), nullptr, &line, nullptr,
                                       nullptr, nullptr))
    return fmt::format("{}:{}", file, line);
  Dwarf_Addr bias = 0;
  dwfl_module_getelf(module, &bias);
  const std::filesystem::path path =
      dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
  return fmt::format("{}+{:#x}", path.filename().native(), address - bias);
}

} // namespace

HostStack HostStack::capture() {
  HostStack stack;
  stack.python_frames_ = python_stack(most_frames);
  if (stack.python_frames_.empty())
    stack.depth_ = backtrace(stack.frames_.data(), static_cast<int>(stack.frames_.size()));
  return stack;
}

std::vector<std::string> HostStack::describe() const {
  if (depth_ == 0)
    return python_frames_;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  Dwfl *const modules = loaded_modules();
  const std::string layer = library_of(&mutex);
  const auto frames = std::span(frames_).first(depth_);
  // A sanitizer's backtrace() adds a frame of its own ahead of the layer's.
  const auto in_layer = std::ranges::find(frames, layer, library_of);

  std::vector<std::string> lines;
  for (const void *frame : std::span(in_layer, frames.end())) {
    const std::string library = library_of(frame);
    if (library == layer || library.starts_with("libOpenCL"))
      continue;
    if (library.starts_with("libc.so") || lines.size() == most_frames)
      break;
    const Dwarf_Addr call = reinterpret_cast<Dwarf_Addr>(frame) - 1;
    if (Dwfl_Module *module = dwfl_addrmodule(modules, call))
      lines.push_back(fmt::format("{} ({})", function_at(module, call), place_of(module, call)));
  }
  return lines;
}

} // namespace kcheck
