// The buffers and images of one file's launches.
#pragma once

#include "tool/host/opencl.h"
#include "tool/launch/launch.h"

namespace kcheck {

// The functions throw Failure.
class DeviceMemory {
public:
  DeviceMemory(cl_context context, cl_command_queue queue) : context_(context), queue_(queue) {}

  // Made and filled at the first call.
  cl_mem object_for(const Memory &memory);
  std::string read(const Memory &memory);
  void release_all() { objects_.clear(); }

private:
  Owned<cl_mem> create_buffer(const Memory &memory, std::string &bytes);
  Owned<cl_mem> create_image(const Memory &memory, const ImageShape &shape, std::string &bytes);

  cl_context context_;
  cl_command_queue queue_;
  std::map<const Memory *, Owned<cl_mem>> objects_;
};

} // namespace kcheck
