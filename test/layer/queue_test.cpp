// Queues, events and threads: when launches run, and when their findings are there.
#include "test/layer/application.h"

#include <malloc.h>

#include <future>
#include <thread>

namespace kcheck {
namespace {

cl_int status_of(cl_event event) {
  cl_int status = 0;
  ok(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr));
  return status;
}

class QueueTest : public Application,
                  public testing::WithParamInterface<cl_command_queue_properties> {
protected:
  void SetUp() override {
    Application::SetUp();
    queue = new_queue(GetParam() | CL_QUEUE_PROFILING_ENABLE);
    out = buffer_of({0, 0});
    fill = fill_kernel(out, 1);
  }

  cl_event overflow(const std::vector<cl_event> &after = {}) {
    cl_event event = kept(enqueue(queue, fill, 3, after), clReleaseEvent);
    ok(clFlush(queue));
    return event;
  }

  cl_event gate() { return kept(clCreateUserEvent(context, Ok()), clReleaseEvent); }
  std::uint64_t faults() { return kinds().empty() ? 0 : report().findings()[0].count; }

  cl_mem out = nullptr;
  cl_kernel fill = nullptr;
};

constexpr std::uint64_t rounds = 200; // For what could go right by luck of timing.

TEST_P(QueueTest, TheEventIsTheKernels) {
  cl_event event = overflow();
  ok(clWaitForEvents(1, &event));
  cl_command_type type = 0;
  ok(clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, nullptr));
  EXPECT_EQ(type, CL_COMMAND_NDRANGE_KERNEL);
  cl_ulong start = 0;
  cl_ulong end = 0;
  ok(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, nullptr));
  ok(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr));
  EXPECT_LT(start, end);
}

TEST_P(QueueTest, AWaitReturnsAfterTheFinding) {
  for (std::uint64_t round = 1; round <= rounds; ++round) {
    cl_event event = overflow();
    ok(clWaitForEvents(1, &event));
    ASSERT_EQ(faults(), round);
  }
}

TEST_P(QueueTest, APollSeesTheEndAfterTheFinding) {
  for (std::uint64_t round = 1; round <= rounds; ++round) {
    for (cl_event event = overflow(); status_of(event) != CL_COMPLETE;)
      std::this_thread::yield();
    ASSERT_EQ(faults(), round);
  }
}

TEST_P(QueueTest, ACallbackComesAfterTheFinding) {
  const auto notify = [](cl_event event, cl_int, void *promise) {
    const std::unique_ptr<std::promise<cl_event>> owned(
        static_cast<std::promise<cl_event> *>(promise));
    owned->set_value(event);
  };
  for (std::uint64_t round = 1; round <= rounds; ++round) {
    auto *called = new std::promise<cl_event>();
    auto called_for = called->get_future();
    cl_event event = overflow();
    ok(clSetEventCallback(event, CL_COMPLETE, notify, called));
    ASSERT_EQ(called_for.get(), event);
    ASSERT_EQ(faults(), round);
  }
}

TEST_P(QueueTest, AFindingNeedsNoFurtherCall) {
  overflow();
  while (kinds().empty())
    std::this_thread::yield();
  EXPECT_THAT(kinds(), ElementsAre("out-of-bounds"));
}

TEST_P(QueueTest, AWaitOnAnotherQueueReportsWhatItDependedOn) {
  cl_command_queue other = new_queue(0);
  for (std::uint64_t round = 1; round <= rounds; ++round) {
    cl_event event = overflow();
    int value = 0;
    ok(clEnqueueReadBuffer(other, out, CL_TRUE, 0, sizeof value, &value, 1, &event, nullptr));
    ASSERT_EQ(faults(), round);
  }
}

TEST_P(QueueTest, LaunchesPileUpBehindAUserEventWithoutAShadowEach) {
  constexpr std::size_t launches = 300;
  constexpr std::size_t elements = 1 << 14;
  cl_mem large = buffer_of(std::vector(elements, 0));
  set_arguments(fill, large, 2);
  run(fill, elements);
  cl_event start = gate();
  const auto allocated = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  const std::size_t before = allocated();
  for (std::size_t launch = 0; launch < launches; ++launch)
    ok(clReleaseEvent(enqueue(queue, fill, elements + launch % 2, {start})));
  EXPECT_LT(allocated(), before + launches * elements * sizeof(int));
  ok(clSetUserEventStatus(start, CL_COMPLETE));
  ok(clFinish(queue));
  EXPECT_THAT(kinds(), ElementsAre("out-of-bounds"));
  EXPECT_EQ(faults(), launches / 2);
  expect_checked(launches + 1);
}

TEST_P(QueueTest, ALaunchOvertakesThoseThatWaitForTheHost) {
  cl_event start = gate();
  for (int launch = 0; launch < 10; ++launch)
    overflow({start});
  cl_command_queue free_queue = GetParam() != 0 ? queue : new_queue(0);
  cl_mem other = buffer_of({0, 0});
  set_arguments(fill, other, 5);
  cl_event event = kept(enqueue(free_queue, fill, 3), clReleaseEvent);
  ok(clWaitForEvents(1, &event));
  EXPECT_EQ(faults(), 1U);
  ok(clSetUserEventStatus(start, CL_COMPLETE));
  ok(clFinish(queue));
  EXPECT_EQ(faults(), 11U);
  EXPECT_THAT(read(other), Each(5));
}

TEST_P(QueueTest, ACancelledLaunchDoesNotSpoilTheNext) {
  cl_event start = gate();
  cl_event cancelled = overflow({start});
  ok(clSetUserEventStatus(start, -1));
  EXPECT_NE(clWaitForEvents(1, &cancelled), CL_SUCCESS);
  queue = new_queue(GetParam());
  run(fill, 3);
  EXPECT_EQ(faults(), 1U);
}

TEST_P(QueueTest, ACallbackMayLaunch) {
  struct Next {
    cl_command_queue queue;
    cl_kernel kernel;
    std::promise<cl_event> launched;
  };
  const auto notify = [](cl_event event, cl_int, void *data) {
    const std::unique_ptr<Next> next(static_cast<Next *>(data));
    EXPECT_EQ(status_of(event), CL_COMPLETE);
    next->launched.set_value(enqueue(next->queue, next->kernel, 3));
  };
  for (std::uint64_t round = 1; round <= rounds; ++round) {
    auto *next = new Next{queue, fill};
    auto launched = next->launched.get_future();
    ok(clSetEventCallback(overflow(), CL_COMPLETE, notify, next));
    cl_event second = kept(launched.get(), clReleaseEvent);
    ok(clWaitForEvents(1, &second));
    ASSERT_EQ(faults(), 2 * round);
  }
}

TEST_P(QueueTest, ThreadsShareAQueueAndAKernelOrHaveTheirOwn) {
  constexpr std::uint64_t thread_count = 6;
  std::vector<std::jthread> threads;
  std::vector<std::pair<cl_command_queue, cl_kernel>> tools;
  tools.reserve(thread_count);
  threads.reserve(thread_count);
  for (std::uint64_t index = 0; index < thread_count; ++index)
    tools.emplace_back(index % 2 == 0 ? queue : new_queue(GetParam()),
                       index % 3 == 0 ? fill : kept(clCloneKernel(fill, Ok()), clReleaseKernel));
  for (const auto &[own_queue, kernel] : tools)
    threads.emplace_back([on = own_queue, kernel = kernel] {
      for (std::uint64_t round = 0; round < rounds; ++round) {
        cl_event event = enqueue(on, kernel, 2 + round % 2);
        if (round % 7 == 0)
          ok(clWaitForEvents(1, &event));
        ok(clReleaseEvent(event));
      }
      ok(clFinish(on));
    });
  threads.clear();
  EXPECT_THAT(kinds(), ElementsAre("out-of-bounds"));
  EXPECT_EQ(faults(), thread_count * rounds / 2);
  expect_checked(thread_count * rounds);
}

TEST_P(QueueTest, ThreadsBuildAndReleasePrograms) {
  std::vector<std::jthread> threads(4);
  for (std::jthread &thread : threads)
    thread = std::jthread([this] {
      const char *source = fill_source;
      cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, Ok());
      ok(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
      cl_kernel kernel = clCreateKernel(program, "fill", Ok());
      set_arguments(kernel, out, 1);
      ok(clReleaseEvent(enqueue(queue, kernel, 3)));
      ok(clReleaseKernel(kernel));
      ok(clReleaseProgram(program));
    });
  threads.clear();
  ok(clFinish(queue));
  EXPECT_EQ(faults(), 4U);
  expect_checked(4);
}

TEST_P(QueueTest, ATaskIsALaunch) {
  set_arguments(fill, cl_mem{}, 1);
  ok(clEnqueueTask(queue, fill, 0, nullptr, nullptr));
  ok(clFinish(queue));
  EXPECT_THAT(kinds(), ElementsAre("null-pointer"));
}

TEST_P(QueueTest, EveryDeviceOfAContextIsChecked) {
  context = kept(clCreateContext(nullptr, devices.size(), devices.data(), nullptr, nullptr, Ok()),
                 clReleaseContext);
  out = buffer_of({0, 0});
  fill = fill_kernel(out, 4);
  for (cl_device_id device : devices) {
    queue = new_queue(GetParam(), device);
    run(fill, 3);
  }
  EXPECT_THAT(read(out), Each(4));
  EXPECT_EQ(faults(), devices.size());
}

INSTANTIATE_TEST_SUITE_P(, QueueTest, testing::Values(0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
                         [](const auto &info) {
                           return info.param == 0 ? "InOrder" : "OutOfOrder";
                         });

} // namespace
} // namespace kcheck
