#include "tool/launch/values.h"

#include "tool/launch/numbers.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace kcheck {
namespace {

using enum Type::Kind;

bool is_plain_word(const Value &value) {
  return value.kind == Value::Kind::Word && value.field.text.empty();
}

void store_value(Types types, const Type &type, const Value &value, char *to);

void refuse_field_names(const Type &type, const Value &list) {
  for (const Value &item : list.items)
    if (!item.field.text.empty())
      throw LineError(fmt::format("{} has no fields", type.name), item.field.span);
}

void store_lanes(const Type &type, const Value &value, char *to) {
  const bool is_list = value.kind == Value::Kind::List;
  const std::span<const Value> given = is_list ? std::span(value.items) : std::span(&value, 1);
  const std::uint64_t room = type.size / type.scalar.size;
  if (given.size() != 1 && given.size() != type.count && given.size() != room)
    throw LineError(
        fmt::format("{} takes {}, not {}", type.name,
                    room == 1 ? "one number" : fmt::format("1 or {} numbers", type.count),
                    given.size()),
        value.span);
  refuse_field_names(type, value);
  for (std::uint64_t lane = 0; lane < room; ++lane)
    store_written(given[lane % given.size()], type.scalar, to + (lane * type.scalar.size));
}

void store_array(Types types, const Type &type, const Value &value, char *to) {
  const Type &element = types[type.fields.at(0).type];
  const bool is_list = value.kind == Value::Kind::List;
  if (value.items.size() > type.count)
    throw LineError(fmt::format("{} has only {} elements", type.name, type.count),
                    value.items[type.count].span);
  refuse_field_names(type, value);
  for (std::uint64_t index = 0; index < (is_list ? value.items.size() : type.count); ++index)
    store_value(types, element, is_list ? value.items[index] : value, to + (index * element.size));
}

std::string field_names(const Type &type) {
  const auto name_of = [](const Field &field) {
    return field.name.empty() ? "one with no name" : field.name;
  };
  return fmt::to_string(fmt::join(std::views::transform(type.fields, name_of), ", "));
}

// As in C: by position or by name, and what is not given is zero.
void store_fields(Types types, const Type &type, const Value &list, char *to) {
  auto next = type.fields.begin();
  for (const Value &item : list.items) {
    if (!item.field.text.empty())
      next = std::ranges::find(type.fields, item.field.text, &Field::name);
    if (next == type.fields.end() && !item.field.text.empty())
      throw LineError(fmt::format("{} has no field `{}`; it has {}", type.name, item.field.text,
                                  field_names(type)),
                      item.field.span);
    if (next == type.fields.end() || (type.kind == Union && &item != list.items.data()))
      throw LineError(fmt::format("too many values for {}, which {} {}", type.name,
                                  type.kind == Union ? "takes one of" : "has", field_names(type)),
                      item.span);
    store_value(types, types[next->type], item, to + next->offset);
    ++next;
  }
}

void store_record(Types types, const Type &type, const Value &value, char *to) {
  const bool lists_bytes = value.items.size() == type.size && type.size > type.fields.size() &&
                           std::ranges::all_of(value.items, is_plain_word);
  if (lists_bytes) {
    for (const Value &item : value.items)
      store_written(item, byte_scalar, to++);
  } else if (value.kind == Value::Kind::List) {
    store_fields(types, type, value, to);
  } else if (value.kind != Value::Kind::Word || value.text != "0") {
    throw LineError(
        fmt::format("expected the fields of {} in braces: {}", type.name, field_names(type)),
        value.span);
  }
}

void store_value(Types types, const Type &type, const Value &value, char *to) {
  if (type.kind == Type::Kind::Scalar || type.kind == Vector)
    store_lanes(type, value, to);
  else if (type.kind == Array)
    store_array(types, type, value, to);
  else if (type.kind == Struct || type.kind == Union)
    store_record(types, type, value, to);
  else
    throw LineError(fmt::format("a launch line cannot give a value of type {}", type.name),
                    value.span);
}

bool add_slots(Types types, const Type &type, const std::string &field, std::uint64_t offset,
               std::vector<Slot> &slots) {
  switch (type.kind) {
  case Type::Kind::Scalar:
  case Type::Kind::Vector:
    for (std::uint64_t lane = 0; lane < type.size / type.scalar.size; ++lane)
      slots.push_back({field, type.scalar, offset + (lane * type.scalar.size), lane >= type.count});
    return true;
  case Type::Kind::Array: {
    const Type &element = types[type.fields.at(0).type];
    for (std::uint64_t index = 0; index < type.count; ++index)
      if (!add_slots(types, element, field, offset + (index * element.size), slots))
        return false;
    return true;
  }
  case Type::Kind::Struct:
    return std::ranges::all_of(type.fields, [&](const Field &member) {
      const char *dot = field.empty() || member.name.empty() ? "" : ".";
      return add_slots(types, types[member.type], field + dot + member.name, offset + member.offset,
                       slots);
    });
  default:
    return false;
  }
}

} // namespace

Element element_of(Types types, const Type &type) {
  const Type *inner = &type;
  while (inner->kind == Array)
    inner = &types[inner->fields.at(0).type];
  if ((inner->kind != Type::Kind::Scalar && inner->kind != Vector) || type.size == 0)
    return {.scalars = std::max<std::uint64_t>(type.size, 1), .is_opaque = true};
  return {inner->scalar, type.size / inner->scalar.size, inner->count == 3};
}

std::string encode_value(Types types, const Type &type, const Value &value) {
  std::string bytes(type.size, '\0');
  store_value(types, type, value, bytes.data());
  return bytes;
}

std::string show_value(Types types, const Type &type, const char *bytes) {
  if (type.kind == Type::Kind::Scalar)
    return show_number(type.scalar, bytes);
  std::vector<std::string> parts;
  if (type.kind == Vector) {
    for (std::uint64_t lane = 0; lane < type.count; ++lane)
      parts.push_back(show_number(type.scalar, bytes + (lane * type.scalar.size)));
  } else if (type.kind == Array) {
    const Type &element = types[type.fields.at(0).type];
    for (std::uint64_t index = 0; index < type.count; ++index)
      parts.push_back(show_value(types, element, bytes + (index * element.size)));
  } else if (type.kind == Struct || type.kind == Union) {
    for (const Field &field : type.fields)
      parts.push_back((field.name.empty() ? "" : field.name + "=") +
                      show_value(types, types[field.type], bytes + field.offset));
  } else if (type.size <= 1) {
    return show_number(byte_scalar, bytes);
  } else {
    for (std::uint64_t index = 0; index < type.size; ++index)
      parts.push_back(show_number(byte_scalar, bytes + index));
  }
  return fmt::format("{{{}}}", fmt::join(parts, ","));
}

std::vector<Slot> slots_of(Types types, const Type &type) {
  std::vector<Slot> slots;
  return add_slots(types, type, "", 0, slots) ? slots : std::vector<Slot>();
}

std::vector<Slot> slots_for(std::vector<Slot> slots, std::uint64_t count) {
  if (slots.size() != count)
    std::erase_if(slots, [](const Slot &slot) { return slot.is_padding; });
  return slots.size() == count ? slots : std::vector<Slot>();
}

} // namespace kcheck
