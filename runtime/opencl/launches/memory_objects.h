// The application's buffers and images, from their making until after their release.
#pragma once

#include "runtime/opencl/launches/marks.h"

namespace kcheck {

struct LaunchInFlight;
struct MemoryObject;

// A buffer's or sub-buffer's place among its allocation's marks.
struct ShadowedBuffer {
  std::shared_ptr<InitShadow> init_shadow; // Null where there are none, and all counts as written.
  std::size_t start = 0;
  std::size_t size = 0;
};

ShadowedBuffer init_shadow_of(cl_mem buffer);

// The live buffer that holds an address of cl_ext_buffer_device_address, and how far into it that
// is. The handle is null if kcheck knows none.
std::pair<cl_mem, std::uint64_t> buffer_at(cl_ulong address);

// An object as a kernel's argument. It stays that object even if the driver reuses the handle.
//
// Kernels hold no reference to their arguments, and no driver tells whether it still holds one for
// an earlier command. So kcheck keeps the last reference to an argument for a while, where the
// application cannot tell, and a launch with it then runs as it would have with luck.
class ObjectArgument {
public:
  // Null for a handle that kcheck does not know. Unless `is_watched`, releases are ignored.
  static std::shared_ptr<const ObjectArgument> find(cl_mem handle, bool is_watched);

  ObjectArgument(std::shared_ptr<MemoryObject> object, bool is_watched);
  ObjectArgument(const ObjectArgument &) = delete;
  ObjectArgument &operator=(const ObjectArgument &) = delete;
  ~ObjectArgument();

  [[nodiscard]] const ShadowedBuffer &marked() const;
  [[nodiscard]] bool is_released() const;
  [[nodiscard]] bool was_set_after_release() const { return was_set_after_release_; }
  // Keeps a released object usable. Null if it is gone.
  [[nodiscard]] std::shared_ptr<const OwnedBuffer> last_reference() const;
  void note_use(const LaunchInFlight &launch) const;

private:
  std::shared_ptr<MemoryObject> object_;
  bool is_watched_;
  bool was_set_after_release_;
};

// Lets go of the released objects that need no longer be kept.
void drop_released_objects();

// The application can now get objects that kcheck does not see being made, under any old handle.
void expect_unseen_objects();

} // namespace kcheck
