// Copies of a launch's buffers and their marks, read behind it in its queue.
#pragma once

#include "runtime/observers/capture/picture.h"
#include "runtime/opencl/launches/checked_launch.h"

namespace kcheck {

// Must live until its reads have ended.
class BufferCopies {
public:
  // Enqueues nothing yet. The caller holds the kernel's mutex, until after read().
  BufferCopies(const LaunchCall &call, const ApplicationKernel &kernel, const TwinKernel &twin);

  // The memory that the copies will take.
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }
  // Adds its commands' events to `events`, the first of which is the launch's. Never waits.
  void read(cl_command_queue queue, std::vector<OwnedEvent> &events);
  // Makes no OpenCL call.
  std::vector<Picture> develop();

private:
  using Memory = std::unique_ptr<char[]>;

  struct Subject {
    Picture picture;
    cl_mem handle = nullptr;
    std::uint64_t size = 0;
    std::array<std::size_t, 3> region{1, 1, 1}; // Of an image.
    ShadowedBuffer marked;
    ByteRanges written; // As far as the host knew.
    bool is_all_written = true;
    Memory contents;
    Memory init_shadow;
  };

  static void describe_image(Subject &subject);
  static void read_contents(Subject &subject, cl_command_queue queue,
                            std::vector<OwnedEvent> &events);
  static void read_init(Subject &subject, cl_command_queue queue, std::vector<OwnedEvent> &events);
  static std::span<const char> complete_init(Subject &subject);

  std::vector<Subject> subjects_;
  std::uint64_t bytes_ = 0;
};

} // namespace kcheck
