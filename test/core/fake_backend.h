// A back end with no driver. Its commands run in order, and only once something waits for them.
#pragma once

#include "runtime/core/backend.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <utility>

namespace kcheck {

// The fake decides what the core's handles point to.
struct api::OpaqueMemory {
  std::vector<std::byte> bytes;
};

struct api::OpaqueKernel {
  std::map<std::size_t, api::Memory> arguments;
};

struct api::OpaqueProgram {};

struct api::OpaqueEvent {
  EventState state = EventState::Queued;
  std::vector<std::function<void(EventState)>> callbacks;
};

class FakeBackend final : public Backend {
public:
  static constexpr api::Status refused = 1;
  static constexpr api::Status no_room = 2;

  std::function<void(api::OpaqueKernel)> run_kernel; // It gets the arguments as they were enqueued.
  std::function<bool(api::Kernel)> refuses = [](api::Kernel) { return false; };
  std::size_t largest_allocation = SIZE_MAX;
  std::vector<api::Kernel> launched; // Null for a launch that was skipped.

  // Runs all commands, and then makes their callbacks, the last command's first.
  void finish(EventState end = EventState::Complete) {
    auto commands = std::exchange(commands_, {});
    for (const auto &[work, event] : commands) {
      work();
      event->state = end;
    }
    for (; !commands.empty(); commands.pop_back())
      for (const auto &callback : commands.back().second->callbacks)
        callback(end);
  }

  api::Device parent_of(api::Device) override { return nullptr; }
  std::string name_of(api::Device) override { return "fake"; }
  std::uint64_t number_of(api::Queue) override { return 1; }
  ImageInfo describe_image(api::Memory) override { return {}; }

  Owned<api::Memory> allocate(api::Context, std::size_t bytes, const void *contents,
                              bool) override {
    if (bytes > largest_allocation)
      throw error(no_room, "allocating");
    // A driver's new memory holds anything.
    auto memory = std::make_shared<api::OpaqueMemory>(std::vector(bytes, std::byte{0xa5}));
    if (contents != nullptr)
      std::memcpy(memory->bytes.data(), contents, bytes);
    return allocations_.emplace_back(std::move(memory));
  }
  Owned<api::Memory> slice(api::Memory, std::size_t, std::size_t) override { return lacking(); }
  std::shared_ptr<Signal> create_signal(const QueueInfo &) override { return nullptr; }

  Owned<api::Event> fill(const QueueInfo &, Waits, api::Memory to, std::size_t start,
                         std::size_t bytes, std::uint8_t value) override {
    enqueue([=] { std::memset(&to->bytes.at(start), value, bytes); });
    return nullptr;
  }
  Owned<api::Event> copy(const QueueInfo &, Waits, api::Memory from, const Block &from_block,
                         api::Memory to, const Block &to_block) override {
    enqueue([=] {
      std::memcpy(&to->bytes.at(to_block.start), &from->bytes.at(from_block.start),
                  to_block.bytes());
    });
    return nullptr;
  }
  Owned<api::Event> duplicate_image(const QueueInfo &, Waits, api::Memory,
                                    Owned<api::Memory> &) override {
    return lacking();
  }
  Owned<api::Event> read(const QueueInfo &, Waits, api::Memory from, std::size_t start,
                         std::span<std::byte> to) override {
    return enqueue([=] { std::memcpy(to.data(), &from->bytes.at(start), to.size()); });
  }
  Owned<api::Event> read_object(const QueueInfo &queue, Waits waits, api::Memory from,
                                std::span<std::byte> to) override {
    return read(queue, waits, from, 0, to);
  }
  Owned<api::Event> barrier(const QueueInfo &, Waits) override {
    return enqueue([] {});
  }

  Owned<api::Kernel> create_kernel(api::Program, const std::string &) override {
    return std::make_shared<api::OpaqueKernel>();
  }
  std::size_t largest_group(api::Kernel, api::Device) override { return 256; }
  void set_argument(api::Kernel kernel, std::size_t index, api::Memory memory) override {
    kernel->arguments[index] = memory;
  }
  void set_argument(api::Kernel, std::size_t, std::uint32_t) override {}
  [[nodiscard]] std::string_view argument_setter() const override { return "fake_set"; }
  api::Status launch(const LaunchCall &call, Owned<api::Event> *done) override {
    if (refuses(call.kernel))
      return refused;
    launched.push_back(call.kernel);
    Owned<api::Event> event = enqueue([this, kernel = *call.kernel] { run_kernel(kernel); });
    if (done != nullptr)
      *done = std::move(event);
    return api::success;
  }
  api::Status skip(const LaunchCall &) override {
    launched.push_back(nullptr);
    return api::success;
  }
  [[nodiscard]] api::Status out_of_memory() const override { return no_room; }
  [[nodiscard]] DriverError error(api::Status status, std::string_view doing) const override {
    return {std::string(doing) + " failed", status, status == no_room};
  }

  EventState state_of(api::Event event) override { return event->state; }
  void wait(api::Event) override { finish(); }
  void when(api::Event event, EventState, std::function<void(EventState)> callback) override {
    event->callbacks.push_back(std::move(callback));
  }
  CommandTimes times_of(api::Event) override { return {}; }

private:
  [[noreturn]] std::nullptr_t lacking() const { throw error(refused, "what the fake lacks"); }

  Owned<api::Event> enqueue(std::function<void()> work) {
    return commands_.emplace_back(std::move(work), std::make_shared<api::OpaqueEvent>()).second;
  }

  std::deque<std::pair<std::function<void()>, Owned<api::Event>>> commands_;
  std::vector<Owned<api::Memory>> allocations_; // Commands may use them after their release.
};

} // namespace kcheck
