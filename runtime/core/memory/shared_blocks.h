// Memory that the application passes to kernels by its address, and not by a handle.
#pragma once

#include "runtime/core/locked.h"
#include "runtime/plan/plan.h"

#include <map>

namespace kcheck {

// Such blocks, and buffers over host memory, are all parts of this one allocation.
inline constexpr std::uintptr_t host_address_space = 1;

inline ArgumentMemory memory_at(const void *pointer, const void *start, std::uint64_t size) {
  const auto address = reinterpret_cast<std::uintptr_t>(start);
  return {.size = size,
          .allocation = host_address_space,
          .start = address,
          .pointer_offset = reinterpret_cast<std::uintptr_t>(pointer) - address};
}

class SharedBlocks {
public:
  void add(const void *start, const ArgumentMemory &block) { (*blocks_.lock())[start] = block; }
  void remove(const void *start) { blocks_.lock()->erase(start); }
  [[nodiscard]] bool any() const { return !blocks_.lock()->empty(); }

  // None where the pointer is in no block.
  [[nodiscard]] std::optional<ArgumentMemory> find(const void *pointer) const {
    if (pointer == nullptr)
      return ArgumentMemory();
    const auto blocks = blocks_.lock();
    const auto after = blocks->upper_bound(pointer);
    if (after == blocks->begin())
      return std::nullopt;
    ArgumentMemory memory = std::prev(after)->second;
    memory.pointer_offset = reinterpret_cast<std::uintptr_t>(pointer) - memory.start;
    return memory.pointer_offset <= memory.size ? std::optional(memory) : std::nullopt;
  }

private:
  Locked<std::map<const void *, ArgumentMemory>> blocks_;
};

} // namespace kcheck
