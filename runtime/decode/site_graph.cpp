#include "runtime/decode/site_graph.h"

namespace kcheck {

SiteGraph::SiteGraph(const Manifest &manifest, const Kernel &kernel)
    : manifest_(manifest), nodes_(manifest.functions.at(kernel.function).span + 1) {
  add_function(kernel.function, 0);
}

std::vector<SiteId> SiteGraph::ids_of(unsigned number) const {
  std::vector<SiteId> ids;
  for (; number != 0; number = nodes_[number].call)
    ids.push_back(nodes_[number].id);
  return ids;
}

unsigned SiteGraph::add_function(unsigned index, unsigned call) {
  const Function &function = manifest_.functions.at(index);
  // Without blocks, every branch counts as taken.
  if (function.blocks.empty()) {
    unsigned last = call;
    for (const Site &site : function.sites) {
      last = add_site(index, site, call, last);
      if (site.kind == Site::Kind::Loop)
        link(call + 1 + site.loop_last, call + 1 + site.loop_first);
    }
    return last;
  }
  const auto exit = static_cast<unsigned>(nodes_.size());
  nodes_.resize(exit + function.blocks.size());
  link(call, static_cast<unsigned>(nodes_.size() - 1));
  for (unsigned start = exit; const BasicBlock &block : function.blocks) {
    unsigned last = start++;
    for (const unsigned site : block.sites)
      last = add_site(index, function.sites.at(site), call, last);
    for (const unsigned successor : block.successors)
      link(last, exit + successor);
  }
  return exit;
}

unsigned SiteGraph::add_site(unsigned function, const Site &site, unsigned call, unsigned from) {
  const unsigned number = call + 1 + site.number;
  nodes_.at(number).id = {function, site.number};
  nodes_[number].call = call;
  link(from, number);
  return site.kind == Site::Kind::Call ? add_function(site.callee, number) : number;
}

void SiteGraph::link(unsigned from, unsigned to) {
  if (from == 0)
    return;
  nodes_.at(from).after.push_back(to);
  nodes_.at(to).before.push_back(from);
}

} // namespace kcheck
