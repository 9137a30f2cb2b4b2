#include "runtime/common/support/installation.h"

#include "runtime/common/os/library.h"

namespace kcheck {
namespace {

const std::filesystem::path &prefix() {
  // Never destroyed: other threads may ask while the process exits.
  static const auto *const found = [] {
    static const char anchor = 0;
    const auto self = std::filesystem::weakly_canonical(os::library_holding(&anchor));
    return new std::filesystem::path(self.parent_path().parent_path());
  }();
  return *found;
}

} // namespace

std::filesystem::path layer_path() { return prefix() / "lib/libkcheck.so"; }
std::filesystem::path rewriter_path() { return prefix() / "libexec/kcheck/kcheck-rewrite"; }

const char *version() { return KCHECK_VERSION; }

} // namespace kcheck
