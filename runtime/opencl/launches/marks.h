// Which bytes of a buffer have been written. Marking too much can only hide a finding, while
// marking too little makes a false one, so whatever kcheck cannot follow counts as a write.
#pragma once

#include "runtime/opencl/driver.h"
#include "runtime/opencl/launches/byte_ranges.h"

#include <atomic>
#include <memory>
#include <mutex>

namespace kcheck {

// A buffer with a byte for each byte of another: 1 once that has been written, else 0.
using InitMap = std::shared_ptr<const OwnedBuffer>;

// Ready for any queue at once. Throws DriverError.
InitMap create_init_map(cl_context context, std::size_t size, const ByteRanges &written);

// Shared by a buffer and its sub-buffers. There is no map until the device needs one, nor once the
// host has written everything. Thread-safe; what returns a map throws DriverError.
class InitShadow {
public:
  InitShadow(cl_context context, std::size_t size, bool is_written);

  const cl_context context; // NOLINT(misc-misplaced-const): the handle is what stays.
  const std::size_t size;

  [[nodiscard]] bool is_all_written() const { return is_all_written_; }
  [[nodiscard]] bool is_known_written(const Block &block) const;

  [[nodiscard]] bool has_map() const;
  // A byte has been written if either of these says so. Makes no map where there is none.
  [[nodiscard]] std::pair<ByteRanges, InitMap> peek() const;

  // Null if all has been written.
  InitMap map();
  // The caller must set the block's marks in the result, if there is one.
  InitMap note_write(const Block &block);
  // The caller must copy marks into the block in the result. Null after give_up().
  InitMap note_copy(const Block &block);
  // Whether this is the only device that has asked.
  bool stays_on(cl_device_id device);

  void set_all_written();
  // For a buffer that can be written behind kcheck's back at any later time.
  void give_up();

private:
  InitMap locked_map();
  void set_all_written(const std::lock_guard<std::mutex> &lock);

  mutable std::mutex mutex_;
  ByteRanges written_; // Where there is a map, it may know of more.
  InitMap map_;
  bool is_given_up_ = false;
  std::atomic<bool> is_all_written_ = false;
  std::atomic<cl_device_id> device_ = nullptr;
};

} // namespace kcheck
