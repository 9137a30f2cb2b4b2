#include "tool/launch/slots.h"

#include <algorithm>

namespace kcheck {
namespace {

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

std::vector<Slot> slots_of(Types types, const Type &type) {
  std::vector<Slot> slots;
  return add_slots(types, type, "", 0, slots) ? slots : std::vector<Slot>();
}

std::vector<Slot> slots_for(std::vector<Slot> slots, std::uint64_t count) {
  if (slots.size() != count)
    std::erase_if(slots, [](const Slot &slot) { return slot.is_spare; });
  return slots.size() == count ? slots : std::vector<Slot>();
}

} // namespace kcheck
