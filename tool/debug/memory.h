// What memory held at any moment of a recording.
//
// Work-items have no order between two barriers, so that every driver gives the same replay. One
// sees what memory held before the launch, all writes of earlier epochs, and its own accesses.
#pragma once

#include "tool/debug/replay.h"

namespace kcheck::debug {

using Bytes = std::vector<std::optional<std::byte>>;

struct Address {
  unsigned object = 0; // May be a KC_OBJECT_ value.
  std::int64_t offset = 0;
  friend bool operator==(const Address &, const Address &) = default;
};

inline constexpr Address null_address{KC_OBJECT_NULL, 0};

class Memory {
public:
  explicit Memory(const Replay &replay);

  [[nodiscard]] std::uint64_t size_of(unsigned object) const { return objects_.at(object).size; }
  // These take ranges that lie within their object.
  Bytes read(Moment now, Address from, std::uint64_t count);
  // Just after each work-item's last write there: its own if it has made one in this epoch, else
  // all of the latest epoch that has any.
  std::vector<Moment> last_writes(Moment now, Address from, std::uint64_t count);
  // Just after a write there by another work-item in this epoch, which `read` does not show.
  std::optional<Moment> concurrent_write(Moment now, Address from, std::uint64_t count);
  // Whether a part of it lies where only other groups can have written.
  bool is_left_to_other_groups(Address from, std::uint64_t count);
  // Whether a work-item's recording was cut before it could write to the object.
  [[nodiscard]] bool may_lack_writes(Moment now, unsigned object) const;
  [[nodiscard]] bool share_memory(unsigned object, unsigned other) const {
    return objects_.at(object).store == objects_.at(other).store;
  }

  // Where a pointer variable points, if the recording says so.
  [[nodiscard]] std::optional<Address> target_of(Moment now, unsigned variable) const;
  // What lies at a device's address.
  [[nodiscard]] Address locate(Moment now, Space space, std::uint64_t address) const;
  [[nodiscard]] std::optional<std::uint64_t> address_of(Moment now, Address address) const;

private:
  struct Access {
    std::uint64_t cell = 0;
    std::uint32_t epoch = 0; // 0 in private memory.
    std::uint32_t item = 0;
    std::uint32_t event = 0;
    bool is_write = false;
    friend auto operator<=>(const Access &, const Access &) = default;
  };
  using Accesses = std::span<const Access>;
  using EventId = std::pair<std::uint32_t, std::uint32_t>; // A work-item and its event.

  // The memory of one object, or of several that share an allocation.
  struct Store {
    Space space = Space::Private;
    bool may_be_written = false;
    bool is_indexed = false;
    std::uint64_t granule = 8;    // Every access covers whole cells of this many bytes.
    std::vector<Access> accesses; // Once indexed: one for each cell, and sorted.
    std::vector<unsigned> objects;
    // What a byte held when an epoch began, by position and epoch.
    std::map<std::pair<std::uint64_t, std::uint32_t>, std::optional<std::byte>> at_epoch_start;
  };

  struct ObjectState {
    unsigned store = 0;
    std::uint64_t start = 0; // Within its store.
    std::uint64_t size = 0;
    const RecordedObject *recorded = nullptr;
    std::string_view constant;
    std::vector<EventId> births;
    std::vector<EventId> pointers;
  };

  void lay_out_objects();
  void sort_events_of(std::uint32_t item);
  Store &indexed(unsigned object);
  static Accesses within(const Store &store, std::uint64_t position, std::uint32_t first_epoch,
                         std::uint32_t last_epoch);
  [[nodiscard]] const Access *last_own(const Store &store, Moment now, Address at,
                                       bool writes_only) const;
  [[nodiscard]] std::byte byte_of(const Access &access, std::uint64_t position) const;
  [[nodiscard]] std::optional<std::byte> before_launch(const Store &store,
                                                       std::uint64_t position) const;
  [[nodiscard]] const Access *final_write(Accesses epoch) const;
  [[nodiscard]] std::optional<std::byte> looking_back(const Store &store, std::uint64_t position,
                                                      std::uint32_t epoch) const;
  [[nodiscard]] std::optional<std::byte> looking_ahead(const Store &store, std::uint64_t position,
                                                       std::uint32_t epoch) const;
  [[nodiscard]] bool is_unset(const Store &store, std::uint64_t position,
                              std::uint32_t epoch) const;
  std::optional<std::byte> read_byte(Store &store, Moment now, Address at);

  const Replay &replay_;
  std::vector<Store> stores_;
  std::vector<ObjectState> objects_;
  std::uint32_t cut_epoch_ = none; // From this one on, writes may be missing.
};

} // namespace kcheck::debug
