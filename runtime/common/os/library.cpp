#include "runtime/common/os/library.h"

#include "runtime/common/os/process.h"

#include <dlfcn.h>
#include <link.h>

#include <stdexcept>

namespace kcheck::os {

void *find_symbol(const char *name) { return dlsym(RTLD_DEFAULT, name); }
void *find_next_symbol(const char *name) { return dlsym(RTLD_NEXT, name); }

Library::Library(const std::filesystem::path &name)
    : handle_(dlopen(name.c_str(), RTLD_LAZY), dlclose) {
  if (!handle_)
    throw std::runtime_error(dlerror());
}

void *Library::find_symbol(const char *name) const { return dlsym(handle_.get(), name); }

std::filesystem::path library_holding(const void *address) {
  Dl_info symbol;
  void *module = nullptr;
  if (dladdr1(address, &symbol, &module, RTLD_DL_LINKMAP) == 0)
    return {};
  const std::string_view path = static_cast<const link_map *>(module)->l_name;
  return path.empty() ? executable_path() : path;
}

std::filesystem::path loaded_library(std::string_view ending) {
  struct Search {
    std::string_view ending;
    std::filesystem::path found;
  } search{ending};
  dl_iterate_phdr(
      [](dl_phdr_info *library, size_t /*size*/, void *data) {
        auto &[wanted, found] = *static_cast<Search *>(data);
        if (std::string_view(library->dlpi_name).ends_with(wanted))
          found = library->dlpi_name;
        return found.empty() ? 0 : 1;
      },
      &search);
  return search.found;
}

void keep_loaded(const void *address) {
  if (Dl_info library; dladdr(address, &library) != 0)
    dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

} // namespace kcheck::os
