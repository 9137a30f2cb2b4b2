// What a recorded launch's buffers held before it.
#pragma once

#include "runtime/observers/recording/recording.h"
#include "runtime/opencl/launches/rehearsal.h"

namespace kcheck {

// One for each of the kernel's bindings, without contents.
std::vector<RecordedObject> describe_objects(const ApplicationKernel &kernel,
                                             const TwinKernel &twin);

class Snapshot {
public:
  // Reads the copies, and waits for that. Without any it is empty. Throws DriverError.
  Snapshot(const Rehearsal *copies, const Kernel &kernel, std::span<const RecordedObject> objects);

  // All of a small buffer, and of a large one the pages that the group touched.
  void give_to(Recording &recording) const;

private:
  std::vector<std::string> contents_; // By binding.
};

} // namespace kcheck
