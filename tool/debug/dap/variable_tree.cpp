#include "tool/debug/dap/variable_tree.h"

#include <fmt/core.h>

#include <algorithm>

namespace kcheck::debug {
namespace {

constexpr std::uint64_t most_children = 10'000;
constexpr std::uint64_t usual_children = 1'000;

std::string bracketed(const std::string &expression) {
  const bool is_plain = expression.find_first_of(" +-*/&|^%@?(<>=!~") == std::string::npos;
  return is_plain ? expression : '(' + expression + ')';
}

} // namespace

const VariableTree::Node &VariableTree::node(unsigned reference) const {
  if (reference == 0 || reference > nodes_.size())
    throw CommandError("that variable belongs to an earlier stop");
  return nodes_[reference - 1];
}

unsigned VariableTree::add_group(const Scope &scope, Group group) {
  nodes_.push_back({scope, group});
  return nodes_.size();
}

VariableTree::Row VariableTree::row(const Scope &scope, Row named, const Value &value) {
  View view(debuggee_, scope.now);
  const Type &type = view.type_of(value);
  named.type = type.name;
  try {
    named.value = view.text(value);
    const Value shown = is_pointer(type) ? view.load(value) : value;
    if (is_pointer(type) || type.kind == Type::Kind::Array)
      named.elements = std::min<std::uint64_t>(
          is_pointer(type) ? view.elements_at(shown) : type.count, INT32_MAX);
    if (named.elements != 0 || is_record(type) || type.kind == Type::Kind::Vector) {
      nodes_.push_back({scope, std::nullopt, shown, named.expression, named.elements});
      named.reference = nodes_.size();
    }
  } catch (const CommandError &error) {
    named.value = fmt::format("<{}>", error.what());
  }
  return named;
}

VariableTree::Row VariableTree::evaluate(const Scope &scope, const std::string &expression) {
  return row(scope, {expression, expression}, Evaluator(debuggee_, scope).evaluate(expression));
}

std::pair<std::string, std::uint32_t> VariableTree::name_child(unsigned reference,
                                                               const std::string &name) const {
  const Node &parent = node(reference);
  if (parent.group)
    return {name, parent.scope.point};
  const char *dot = name.empty() || name[0] == '[' ? "" : ".";
  return {bracketed(parent.expression) + dot + name, parent.scope.point};
}

std::vector<VariableTree::Row> VariableTree::variables(const Node &parent) {
  std::vector<Row> rows;
  if (parent.group == Group::WorkItem) {
    for (const char *function : {"global_id", "local_id", "group_id", "global_size", "local_size"})
      for (unsigned d = 0; d < debuggee_.recording.range.dimensions; ++d)
        rows.push_back(evaluate(parent.scope, fmt::format("get_{}({})", function, d)));
    return rows;
  }
  for (const Variable *variable : debuggee_.variables_at(parent.scope.point)) {
    const Group group = !variable->function      ? Group::Globals
                        : variable->is_parameter ? Group::Arguments
                                                 : Group::Locals;
    const std::string &name = debuggee_.object_of(*variable).name;
    if (group == parent.group)
      rows.push_back(
          row(parent.scope, {name, name}, {variable->type, Address{variable->object, 0}}));
  }
  return rows;
}

std::vector<VariableTree::Row> VariableTree::members(const Node &parent) {
  const View view(debuggee_, parent.scope.now);
  const Type &type = view.type_of(parent.value);
  std::vector<Field> fields = type.fields;
  for (std::uint64_t lane = 0; type.kind == Type::Kind::Vector && lane < type.count; ++lane)
    fields.push_back({type.count <= 4 ? std::string(1, "xyzw"[lane]) : fmt::format("s{:x}", lane),
                      lane * type.scalar.size, debuggee_.types.number(type.scalar)});
  std::vector<Row> rows;
  rows.reserve(fields.size());
  for (const Field &field : fields)
    rows.push_back(
        row(parent.scope,
            {field.name.empty() ? "<unnamed>" : field.name,
             bracketed(parent.expression) + (field.name.empty() ? "" : "." + field.name)},
            view.part(parent.value, field.type, static_cast<std::int64_t>(field.offset))));
  return rows;
}

std::vector<VariableTree::Row> VariableTree::children(unsigned reference, std::uint64_t first,
                                                      std::uint64_t count) {
  const Node &parent = node(reference);
  if (parent.elements == 0)
    return parent.group ? variables(parent) : members(parent);
  Evaluator evaluator(debuggee_, parent.scope);
  const Type &type = evaluator.type_of(parent.value);
  first = std::min(first, parent.elements);
  const std::uint64_t wanted =
      std::min(count == 0 ? parent.elements : count, parent.elements - first);
  const std::uint64_t given = std::min(wanted, count == 0 ? usual_children : most_children);
  std::vector<Row> rows;
  for (auto index = static_cast<std::int64_t>(first); rows.size() < given; ++index) {
    const std::string name = fmt::format("[{}]", index);
    const unsigned element = is_pointer(type) ? *type.pointee : type.fields.at(0).type;
    const auto size = static_cast<std::int64_t>(debuggee_.types[element].size);
    rows.push_back(row(parent.scope, {name, name_child(reference, name).first},
                       is_pointer(type) ? evaluator.element(parent.value, index)
                                        : evaluator.part(parent.value, element, index * size)));
  }
  if (given < wanted)
    rows.push_back({.name = "...", .value = fmt::format("{} more", wanted - given)});
  return rows;
}

} // namespace kcheck::debug
