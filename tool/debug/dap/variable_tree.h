// Values as the tree that an editor unfolds.
#pragma once

#include "tool/debug/evaluator.h"

#include <nlohmann/json.hpp>

namespace kcheck::debug {

using Json = nlohmann::json;

class VariableTree {
public:
  enum class Group : std::uint8_t { Locals, Arguments, Globals, WorkItem };

  explicit VariableTree(Debuggee &debuggee) : debuggee_(debuggee) {}

  unsigned add_group(const Scope &scope, Group group);
  // These give the protocol's own objects, and throw CommandError.
  Json evaluate(const Scope &scope, const std::string &expression);
  // A `count` of 0 is all, up to a limit.
  Json children(unsigned reference, std::uint64_t first, std::uint64_t count);
  [[nodiscard]] bool has_elements(unsigned reference) const {
    return node(reference).elements != 0;
  }
  // The expression for a child, and the point whose names it uses.
  [[nodiscard]] std::pair<std::string, std::uint32_t> name_child(unsigned reference,
                                                                 const std::string &name) const;
  void clear() { nodes_.clear(); }

private:
  struct Node {
    Scope scope;
    std::string expression; // That gives the value.
    Value value;
    std::optional<Group> group;
    std::uint64_t elements = 0; // Of an array, or from a pointer to the end of its object.
  };

  [[nodiscard]] const Node &node(unsigned reference) const;
  Json describe(Node node, const char *value_key);
  Json row(const std::string &name, const Node &node);
  Json members(const Node &parent);
  Json variables(const Node &parent);

  Debuggee &debuggee_;
  std::deque<Node> nodes_;
};

} // namespace kcheck::debug
