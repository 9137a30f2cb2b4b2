// Values as the nodes of a graph, along whose edges dependence on a launch spreads.
#pragma once

#include "runtime/common/model/manifest.h"

#include <llvm/ADT/SmallVector.h>

namespace kcheck::passes {

class TaintGraph {
public:
  using Node = unsigned;
  // The nodes that exist from the start. Nothing may flow into them.
  enum : std::uint8_t { Clean, Arguments, LocalSize, GlobalSize, Everything };

  Node add() {
    users_.emplace_back();
    return users_.size() - 1;
  }

  void flow(Node from, Node to) {
    if (from != Clean)
      users_[from].push_back(to);
  }

  Node join(Node first, Node second) {
    if (first == Clean || second == Clean)
      return first + second;
    const Node both = add();
    flow(first, both);
    flow(second, both);
    return both;
  }

  // For each node, what reaches it.
  [[nodiscard]] std::vector<LaunchDependence> solve() const {
    std::vector<LaunchDependence> result(users_.size(), {false, false, false});
    for (const auto &[source, part] : {std::pair{Arguments, &LaunchDependence::arguments},
                                       {LocalSize, &LaunchDependence::local_size},
                                       {GlobalSize, &LaunchDependence::global_size}})
      for (std::vector<Node> pending{source, Everything}; !pending.empty();) {
        const Node node = pending.back();
        pending.pop_back();
        if (!std::exchange(result[node].*part, true))
          pending.insert(pending.end(), users_[node].begin(), users_[node].end());
      }
    return result;
  }

private:
  std::vector<llvm::SmallVector<Node, 2>> users_{Everything + 1};
};

} // namespace kcheck::passes
