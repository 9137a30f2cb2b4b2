// What the standard library cannot do with threads.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <functional>
#include <thread>

namespace kcheck::os {

// The thread takes none of the application's signals. `name` is a literal of up to 15 characters.
std::thread start_background_thread(const char *name, std::function<void()> work);

// Starts at zero. Unlike the standard one, a signal handler may post it.
class Semaphore {
public:
  Semaphore();
  Semaphore(const Semaphore &) = delete;

  void post();
  // A signal handler that runs on the waiting thread ends these two early.
  void wait();
  void wait_until(std::chrono::steady_clock::time_point deadline);

private:
  alignas(std::max_align_t) std::array<std::byte, 32> storage_{};
};

// Threads that any library starts with default attributes during `start_threads` get stacks of
// `bytes`, or less where address space is short. Only the pages that they touch take memory.
void with_large_thread_stacks(std::size_t bytes, const std::function<void()> &start_threads);
// Raises the limit on the main thread's stack as far as a running process can.
void let_main_stack_grow();

} // namespace kcheck::os
