// A kernel's control-flow graph, with every call inlined.
#pragma once

#include "runtime/common/model/manifest.h"

namespace kcheck {

// The first nodes are the sites, under the device's numbers. Higher ones start basic blocks.
class SiteGraph {
public:
  SiteGraph(const Manifest &manifest, const Kernel &kernel);

  [[nodiscard]] const std::vector<unsigned> &after(unsigned node) const {
    return nodes_[node].after;
  }
  [[nodiscard]] const std::vector<unsigned> &before(unsigned node) const {
    return nodes_[node].before;
  }
  // A site, and the calls that lead to it.
  [[nodiscard]] std::vector<SiteId> ids_of(unsigned number) const;

private:
  struct Node {
    std::vector<unsigned> after;
    std::vector<unsigned> before;
    SiteId id;
    unsigned call = 0; // The node that calls its function; 0 for the kernel's own.
  };

  // These return the node at which the function, or the site with its callee, ends.
  unsigned add_function(unsigned index, unsigned call);
  unsigned add_site(unsigned function, const Site &site, unsigned call, unsigned from);
  void link(unsigned from, unsigned to);

  const Manifest &manifest_;
  std::vector<Node> nodes_;
};

} // namespace kcheck
