// Runs a file's launches one at a time, as any application would.
#pragma once

#include "tool/host/channel.h"
#include "tool/host/device.h"
#include "tool/launch/launch.h"

namespace kcheck {

class Launcher {
public:
  Launcher(const Device &device, cl_context context, cl_program program, const Channel &channel);

  // Returns once the launch has ended. If the layer cannot stop it after `time_limit` seconds on
  // the device, the command ends the process and blames `declared`. Throws Failure.
  void run(const Launch &launch, double time_limit, const Location &declared);

  // What a buffer or an image holds now. Throws Failure.
  std::string read(const Memory &memory);
  void release_memory() { objects_.clear(); }

private:
  void set_argument(cl_kernel kernel, cl_uint index, const Argument &argument);
  cl_int enqueue_and_await(cl_kernel kernel, const Launch &launch, const Message &launching);
  // Makes and fills the object at the first call.
  cl_mem object_for(const Memory &memory);
  Owned<cl_mem> create_buffer(const Memory &memory, std::string &bytes);
  Owned<cl_mem> create_image(const Memory &memory, const ImageShape &shape, std::string &bytes);

  const Device &device_;
  cl_context context_;
  cl_program program_;
  const Channel &channel_;
  Owned<cl_command_queue> queue_;
  std::map<const Memory *, Owned<cl_mem>> objects_;
  std::vector<Owned<cl_sampler>> samplers_;
};

} // namespace kcheck
