// Values as the tree that an editor unfolds.
#pragma once

#include "tool/debug/evaluator.h"

namespace kcheck::debug {

class VariableTree {
public:
  enum class Group : std::uint8_t { Locals, Arguments, Globals, WorkItem };

  struct Row {
    std::string name;
    std::string expression; // That gives the value.
    std::string value;
    std::string type;
    unsigned reference = 0;     // For children(), unless it is 0.
    std::uint64_t elements = 0; // Of an array, or from a pointer to the end of its object.
  };

  explicit VariableTree(Debuggee &debuggee) : debuggee_(debuggee) {}

  unsigned add_group(const Scope &scope, Group group);
  // These throw CommandError.
  Row evaluate(const Scope &scope, const std::string &expression);
  // A `count` of 0 is all, up to a limit.
  std::vector<Row> children(unsigned reference, std::uint64_t first, std::uint64_t count);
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
    std::optional<Group> group;
    Value value;
    std::string expression;
    std::uint64_t elements = 0;
  };

  [[nodiscard]] const Node &node(unsigned reference) const;
  Row row(const Scope &scope, Row named, const Value &value);
  std::vector<Row> members(const Node &parent);
  std::vector<Row> variables(const Node &parent);

  Debuggee &debuggee_;
  std::deque<Node> nodes_;
};

} // namespace kcheck::debug
