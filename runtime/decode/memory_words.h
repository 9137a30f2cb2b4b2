// Accesses and the memory that they touch, in the user's own names.
#pragma once

#include "runtime/common/model/manifest.h"

namespace kcheck {

// "read", "atomic update"
std::string access_noun(const Site &site);
// "write to", "`vload4` read of"
std::string access_phrase(const Site &site);
std::string space_name(Space space);

// The size of the object's elements; 0 where they have none, as with void.
std::int64_t element_size(const Manifest &manifest, const Object &object);

// Rounds down, also below 0.
std::int64_t element_index(std::int64_t offset, std::int64_t element_size);

struct PartName {
  std::string text;      // `tile[2][3]`, `lists[4].near[1]`, `points[0].y`; without backticks.
  bool is_exact = false; // The bytes are all of that part, and no more.
};

// The smallest part of an object that holds the bytes, or else the element that they start in.
// Elements go on beyond both ends of the object.
PartName name_part(const Manifest &manifest, const Object &object, std::int64_t offset,
                   std::uint64_t bytes);

// "1024 × float", "8 × 9 × int", "50 bytes, room for 3 × float4"
std::string describe_size(const Manifest &manifest, const Object &object, std::uint64_t size);

} // namespace kcheck
