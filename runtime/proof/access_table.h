// Checks the accesses of one work-group for bounds, races and uninitialised reads, as the
// interpreter runs its work-items one after the other.
#pragma once

#include "runtime/proof/footprints.h"

#include <map>
#include <unordered_map>

namespace kcheck::proof {

// The work-item that makes an access, and how many barriers it has passed.
struct Accessor {
  std::uint32_t item = 0; // From 1.
  std::uint32_t local_epoch = 0;
  std::uint32_t global_epoch = 0;
  bool is_certain = true; // Else the access may not take place.
  friend bool operator==(const Accessor &, const Accessor &) = default;
};

// What the groups of all boxes do to one region of global memory.
struct Traffic {
  std::vector<Footprint> footprints;
  bool has_doubtful_write = false; // A write that may leave some of its stretch unwritten.
};

class AccessTable {
public:
  AccessTable(Case &launch, const Box &box, const Arithmetic &arithmetic)
      : launch_(launch), box_(box), arithmetic_(arithmetic), traffic_(launch.regions.size()) {}

  [[nodiscard]] bool allows(const IrAccess &access, const Value &at) const;
  // Whether the table records the exact place and epoch of each access to the object.
  [[nodiscard]] bool follows(unsigned object) const;
  void note_reach(const IrAccess &access, const Value &at);
  void note(const IrAccess &access, const Value &at, const Accessor &accessor);
  // Once all work-items have run. `all` is by region.
  void close(std::vector<Traffic> &all);

private:
  // Who has made each kind of access in one epoch: nobody, one work-item, or `several`.
  struct ShadowCell {
    std::uint32_t writer = 0;
    std::uint32_t reader = 0;
    std::uint32_t atomic = 0;
  };
  static constexpr std::int64_t page_cells = 64;
  using PageKey = std::tuple<std::size_t, std::size_t, std::uint32_t,
                             std::int64_t>; // Region, footprint, epoch, page.

  struct InitCell {
    std::uint32_t writer = 0;              // The last work-item to write it.
    std::uint32_t written_in = UINT32_MAX; // The first epoch with a write.
    std::uint32_t needed_in = UINT32_MAX;  // The first epoch with a read by another work-item.
  };

  [[nodiscard]] bool follows_races_on(const Extent &extent) const;
  void note_race(const IrAccess &access, const Value &at, unsigned object,
                 const Accessor &accessor);
  std::size_t footprint_for(std::size_t region, const PerDimension &steps);
  void note_init(const IrAccess &access, const Value &range, unsigned object,
                 const Accessor &accessor);

  Case &launch_;
  Box box_;
  const Arithmetic &arithmetic_;
  std::vector<Traffic> traffic_;
  std::map<PageKey, std::array<ShadowCell, page_cells>> pages_;
  std::unordered_map<unsigned, std::vector<InitCell>> init_shadow_; // By object in local memory.
  // The last access to a whole range, which a loop tends to repeat.
  std::tuple<const IrAccess *, Value, Accessor> last_scattered_;
};

} // namespace kcheck::proof
