// Which bytes of a buffer have been written. Marking too much can only hide a finding, while
// marking too little makes a false one, so whatever kcheck cannot follow counts as a write.
#pragma once

#include "runtime/layer/driver.h"
#include "runtime/layer/launches/byte_ranges.h"

#include <atomic>
#include <memory>
#include <mutex>

namespace kcheck {

// A buffer with a byte for each byte of another: 1 once that has been written, else 0.
using MarkMap = std::shared_ptr<const OwnedBuffer>;

// Ready for any queue at once. Throws DriverError.
MarkMap create_mark_map(cl_context context, std::size_t size, const ByteRanges &written);

// Shared by a buffer and its sub-buffers. There is no map until the device needs one, nor once the
// host has written everything. Thread-safe; what returns a map throws DriverError.
class Marks {
public:
  Marks(cl_context context, std::size_t size, bool is_written);

  const cl_context context; // NOLINT(misc-misplaced-const): the handle is what stays.
  const std::size_t size;

  [[nodiscard]] bool is_all_written() const { return is_all_written_; }
  [[nodiscard]] bool is_known_written(const Block &block) const;

  [[nodiscard]] bool has_map() const;
  // A byte has been written if either of these says so. Makes no map where there is none.
  [[nodiscard]] std::pair<ByteRanges, MarkMap> peek() const;

  // Null if all has been written.
  MarkMap map();
  // The caller must set the block's marks in the result, if there is one.
  MarkMap note_write(const Block &block);
  // The caller must copy marks into the block in the result. Null after give_up().
  MarkMap note_copy(const Block &block);
  // Whether this is the only device that has asked.
  bool stays_on(cl_device_id device);

  void set_all_written();
  // For a buffer that can be written behind kcheck's back at any later time.
  void give_up();

private:
  MarkMap locked_map();
  void set_all_written(const std::lock_guard<std::mutex> &lock);

  mutable std::mutex mutex_;
  ByteRanges written_; // Where there is a map, it may know of more.
  MarkMap map_;
  bool is_given_up_ = false;
  std::atomic<bool> is_all_written_ = false;
  std::atomic<cl_device_id> device_ = nullptr;
};

} // namespace kcheck
