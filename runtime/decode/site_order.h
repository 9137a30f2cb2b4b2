// A kernel's sites in the order that they run, with every call inlined.
#pragma once

#include "runtime/common/model/manifest.h"

namespace kcheck {

class SiteOrder {
public:
  struct Loop {
    unsigned site = 0;
    unsigned first = 0;
    unsigned last = 0;
    [[nodiscard]] bool holds(unsigned number) const { return first <= number && number <= last; }
  };

  SiteOrder(const Manifest &manifest, const Kernel &kernel);

  // Sites have the device's numbers, 1 to size().
  [[nodiscard]] unsigned size() const { return static_cast<unsigned>(sites_.size()); }
  [[nodiscard]] const Site &at(unsigned number) const { return *sites_.at(number - 1); }
  [[nodiscard]] bool has(Site::Kind kind) const;

  // Innermost first.
  [[nodiscard]] std::vector<Loop> loops_around(unsigned number) const;

private:
  void inline_function(const Manifest &manifest, const Function &function);

  std::vector<const Site *> sites_;
  std::vector<Loop> loops_;
};

} // namespace kcheck
