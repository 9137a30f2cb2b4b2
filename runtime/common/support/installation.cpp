#include "runtime/common/support/installation.h"

#include <dlfcn.h>
#include <link.h>

namespace kcheck {
namespace {

const std::filesystem::path &prefix() {
  // Never destroyed: other threads may ask while the process exits.
  static const auto *const found = [] {
    static const char anchor = 0;
    Dl_info symbol;
    void *module = nullptr;
    dladdr1(&anchor, &symbol, &module, RTLD_DL_LINKMAP);
    const std::string_view library = static_cast<const link_map *>(module)->l_name;
    const auto self =
        std::filesystem::weakly_canonical(library.empty() ? "/proc/self/exe" : library);
    return new std::filesystem::path(self.parent_path().parent_path());
  }();
  return *found;
}

} // namespace

std::filesystem::path layer_path() { return prefix() / "lib/libkcheck.so"; }
std::filesystem::path rewriter_path() { return prefix() / "libexec/kcheck/kcheck-rewrite"; }

const char *version() { return KCHECK_VERSION; }

} // namespace kcheck
