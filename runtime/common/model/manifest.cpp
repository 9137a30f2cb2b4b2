#include "runtime/common/model/manifest.h"

#include <algorithm>

namespace kcheck {

const Kernel *Manifest::find_kernel(std::string_view name) const {
  const auto found = std::ranges::find(kernels, name, &Kernel::name);
  return found == kernels.end() ? nullptr : &*found;
}

std::vector<const Site *> Manifest::resolve(const Kernel &kernel, unsigned number) const {
  std::vector<const Site *> chain;
  const Function *function = &functions.at(kernel.function);
  while (number > 0 && number <= function->span) {
    const auto after = std::ranges::upper_bound(function->sites, number - 1, {}, &Site::number);
    const Site &site = *std::prev(after);
    chain.push_back(&site);
    number -= site.number + 1;
    if (number == 0)
      return chain;
    function = &functions.at(site.callee);
  }
  return {};
}

std::string_view Manifest::line_at(const Position &position) const {
  if (position.source >= sources.size())
    return {};
  std::string_view text = sources[position.source].text;
  text.remove_prefix(std::min<std::size_t>(position.offset + 1 - position.column, text.size()));
  return text.substr(0, text.find_first_of("\r\n"));
}

} // namespace kcheck
