// Runs a file's launches one at a time, as any application would.
#pragma once

#include "tool/host/channel.h"
#include "tool/host/device.h"
#include "tool/host/device_memory.h"

namespace kcheck {

class Launcher {
public:
  Launcher(const Device &device, cl_context context, cl_program program, const Channel &channel);

  // Returns once the launch has ended. If the layer cannot stop it after `time_limit` seconds on
  // the device, the command ends the process and blames `declared`. Throws Failure.
  void run(const Launch &launch, double time_limit, const Location &declared);

  DeviceMemory &memory() { return memory_; }

private:
  void set_argument(cl_kernel kernel, cl_uint index, const Argument &argument);
  Owned<cl_event> enqueue(cl_kernel kernel, const Launch &launch);
  cl_int enqueue_and_await(cl_kernel kernel, const Launch &launch, const Message &launching);

  const Device &device_;
  cl_context context_;
  cl_program program_;
  const Channel &channel_;
  Owned<cl_command_queue> queue_;
  DeviceMemory memory_;
  std::vector<Owned<cl_sampler>> samplers_;
};

} // namespace kcheck
