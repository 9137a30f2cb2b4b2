// What the layer knows of buffers between launches: which bytes are written, and which are
// released.
#include "test/layer/application.h"

#include <atomic>
#include <random>
#include <thread>

namespace kcheck {
namespace {

constexpr const char *source =
    "kernel void put(global uchar *to, int at) { to[at + get_global_id(0)] = 1; }\n"
    "kernel void get(global const uchar *from, int at, global int *out) {\n"
    "  if (from[at] == 77) out[0] = 1;\n"
    "}\n"
    "kernel void look(read_only image2d_t picture, global int *out) {\n"
    "  out[0] = get_image_width(picture);\n"
    "}\n";

// A driver's threads let go of things in their own time.
bool eventually(auto holds) {
  for (int round = 0; round < 1000 && !holds(); ++round)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  return holds();
}

class BufferTest : public Application {
protected:
  void SetUp() override {
    Application::SetUp();
    program = build(source);
    put = kernel_of(program, "put");
    get = kernel_of(program, "get");
    out = buffer_of({0});
  }

  cl_mem unowned(std::size_t bytes, cl_mem_flags flags = 0) {
    return clCreateBuffer(context, flags, bytes, nullptr, Ok());
  }
  cl_mem blank(std::size_t bytes) { return kept(unowned(bytes), clReleaseMemObject); }

  cl_mem unowned_image() {
    const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
    const cl_image_desc shape{
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 2, .image_height = 1};
    return clCreateImage(context, 0, &format, &shape, nullptr, Ok());
  }

  std::uint64_t count_of(std::string_view kind) {
    std::uint64_t count = 0;
    for (const Finding &finding : report().findings())
      count += finding.kind == kind ? finding.count : 0;
    return count;
  }

  cl_program program = nullptr;
  cl_kernel put = nullptr;
  cl_kernel get = nullptr;
  cl_mem out = nullptr;
};

class InitShadowTest : public BufferTest,
                       public testing::WithParamInterface<cl_command_queue_properties> {
protected:
  static constexpr std::size_t size = 256;
  static constexpr std::size_t pitch = 16;

  // A buffer, and which of its bytes should count as written.
  struct Modelled {
    cl_mem buffer;
    std::vector<bool> written = std::vector(size, false);
  };

  void SetUp() override {
    BufferTest::SetUp();
    queue = new_queue(GetParam());
  }

  bool is_written(cl_mem buffer, std::size_t at) {
    const std::uint64_t before = count_of("uninitialized-read");
    set_arguments(get, buffer, static_cast<int>(at), out);
    ok(clReleaseEvent(enqueue(queue, get, 1, last)));
    ok(clFinish(queue));
    return count_of("uninitialized-read") == before;
  }

  // Each command waits for the one before by its event alone.
  void chain(auto call, auto... arguments) {
    cl_event event = nullptr;
    ok(call(queue, arguments..., last.size(), last.empty() ? nullptr : last.data(), &event));
    last = {kept(event, clReleaseEvent)};
  }

  void write_by_mapping(cl_mem buffer, std::size_t at, std::size_t bytes, cl_map_flags flags) {
    chain(clEnqueueUnmapMemObject, buffer,
          clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, at, bytes, last.size(),
                             last.empty() ? nullptr : last.data(), nullptr, Ok()));
  }

  void random_command(Modelled &to, const Modelled &from) {
    const unsigned kind = random() % 8;
    const bool has_rows = kind >= 6;
    using Three = std::array<std::size_t, 3>;
    const Three origin{random() % 8, random() % 8, 0};
    const Three source_origin{random() % 8, random() % 8, 0};
    const Three region{1 + random() % (has_rows ? 8 : 128), has_rows ? 1 + random() % 8 : 1, 1};
    const std::size_t at = origin[0] + origin[1] * pitch;
    const std::size_t source_at = source_origin[0] + source_origin[1] * pitch;
    if (kind == 0) {
      chain(clEnqueueWriteBuffer, to.buffer, CL_FALSE, at, region[0], zeros.data());
    } else if (kind == 1) {
      chain(clEnqueueFillBuffer, to.buffer, zeros.data(), 1, at, region[0]);
    } else if (kind == 2 || kind == 3) {
      write_by_mapping(to.buffer, at, region[0], kind == 2 ? CL_MAP_WRITE : CL_MAP_READ);
    } else if (kind == 4) {
      set_arguments(put, to.buffer, static_cast<int>(at));
      last = {kept(enqueue(queue, put, region[0], last), clReleaseEvent)};
    } else if (kind == 5) {
      chain(clEnqueueCopyBuffer, from.buffer, to.buffer, source_at, at, region[0]);
    } else if (kind == 6) {
      chain(clEnqueueWriteBufferRect, to.buffer, CL_FALSE, origin.data(), Three{}.data(),
            region.data(), pitch, 0, 0, 0, zeros.data());
    } else {
      chain(clEnqueueCopyBufferRect, from.buffer, to.buffer, source_origin.data(), origin.data(),
            region.data(), pitch, 0, pitch, 0);
    }
    for (std::size_t row = 0; kind != 3 && row < region[1]; ++row)
      for (std::size_t byte = row * pitch; byte < row * pitch + region[0]; ++byte)
        to.written[at + byte] = (kind != 5 && kind != 7) || from.written[source_at + byte];
  }

  std::vector<cl_event> last;
  std::array<char, size> zeros{};
  std::mt19937 random{1};
};

TEST_P(InitShadowTest, FollowsRandomCommandsByteForByte) {
  for (int round = 0; round < 12; ++round) {
    std::array<Modelled, 2> pair{{{blank(size)}, {blank(size)}}};
    if (round % 3 == 0)
      pair[0] = {buffer_of(std::vector(size / sizeof(int), 0)), std::vector(size, true)};
    for (int command = 0; command < 8; ++command) {
      const std::size_t to = random() % 2;
      random_command(pair.at(to), pair.at(1 - to));
    }
    for (const auto &[buffer, written] : pair)
      for (std::size_t at = 0; at < size; ++at)
        if (written[at] != written[(at + 1) % size] || written[at] != written[(at - 1) % size] ||
            at % 64 == 0) {
          ASSERT_EQ(is_written(buffer, at), written[at]) << "round " << round << ", byte " << at;
        }
  }
  EXPECT_THAT(report().unchecked(), IsEmpty());
}

TEST_P(InitShadowTest, SubBuffersShareTheirParentsMarks) {
  cl_mem whole = blank(size);
  cl_mem part = part_of(whole, 32, 32);
  set_arguments(put, part, 1);
  run(put, 1);
  chain(clEnqueueWriteBuffer, part, CL_TRUE, 3, 1, zeros.data());
  chain(clEnqueueWriteBuffer, whole, CL_TRUE, 133, 1, zeros.data());
  for (std::size_t at = 0; at < 7; ++at) {
    EXPECT_EQ(is_written(part, at), at % 2 == 1) << at;
    EXPECT_EQ(is_written(whole, 128 + at), at % 2 == 1) << at;
    EXPECT_FALSE(is_written(whole, at));
  }
}

TEST_P(InitShadowTest, AWriteMayOvertakeALaunchThatWaitsForTheHost) {
  cl_mem buffer = blank(size);
  cl_event gate = kept(clCreateUserEvent(context, Ok()), clReleaseEvent);
  set_arguments(get, buffer, 5, out);
  ok(clReleaseEvent(enqueue(queue, get, 1, {gate})));
  ok(clEnqueueWriteBuffer(new_queue(0), buffer, CL_TRUE, 0, size, zeros.data(), 0, nullptr,
                          nullptr));
  ok(clSetUserEventStatus(gate, CL_COMPLETE));
  ok(clFinish(queue));
  EXPECT_THAT(kinds(), IsEmpty());
}

TEST_P(InitShadowTest, ImagesWriteBuffers) {
  cl_mem copied = blank(size);
  chain(clEnqueueCopyImageToBuffer, kept(unowned_image(), clReleaseMemObject), copied,
        std::array<std::size_t, 3>{}.data(), std::array<std::size_t, 3>{2, 1, 1}.data(), 4);
  EXPECT_TRUE(is_written(copied, 11));
  EXPECT_FALSE(is_written(copied, 12));

  const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
  cl_image_desc shape{.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = size / 4};
  shape.buffer = copied;
  kept(clCreateImage(context, 0, &format, &shape, nullptr, Ok()), clReleaseMemObject);
  chain(clEnqueueCopyBuffer, blank(size), copied, 0, 0, size);
  EXPECT_TRUE(is_written(copied, 12));
}

TEST_P(InitShadowTest, ALaunchThatIsNotCheckedMayWriteAnything) {
  cl_mem buffer = blank(size);
  EXPECT_FALSE(is_written(buffer, 9));
  cl_kernel unchecked = kernel_of(build("#ifdef __KCHECK__\n#error no\n#endif\n"
                                        "kernel void k(global uchar *to) { to[9] = 0; }"),
                                  "k");
  set_arguments(unchecked, buffer);
  run(unchecked, 1);
  EXPECT_EQ(report().summary().unchecked_launches, 1U);
  EXPECT_TRUE(is_written(buffer, 9));
}

TEST_P(InitShadowTest, AWriteWithAMalformedWaitListIsStillRefused) {
  cl_mem buffer = blank(size);
  EXPECT_FALSE(is_written(buffer, 9));
  const char byte = 1;
  cl_event unused = nullptr;
  EXPECT_EQ(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 9, 1, &byte, 0, &unused, nullptr),
            CL_INVALID_EVENT_WAIT_LIST);
  EXPECT_FALSE(is_written(buffer, 9));
}

INSTANTIATE_TEST_SUITE_P(, InitShadowTest,
                         testing::Values(0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
                         [](const auto &info) {
                           return info.param == 0 ? "InOrder" : "OutOfOrder";
                         });

TEST_F(BufferTest, ASubBufferInheritsItsAccessMode) {
  set_arguments(put, part_of(kept(unowned(256, CL_MEM_READ_ONLY), clReleaseMemObject), 32, 1), 0);
  run(put, 1);
  EXPECT_THAT(kinds(), ElementsAre("access-mode"));
}

TEST_F(BufferTest, ABufferReleasedBeforeItIsSetLeavesTheLaunchOut) {
  cl_mem gone = unowned(4);
  cl_mem result = blank(4);
  ok(clReleaseMemObject(gone));
  set_arguments(get, gone, 0, result);
  cl_event event = kept(enqueue(queue, get, 1), clReleaseEvent);
  ok(clWaitForEvents(1, &event));
  set_arguments(get, result, 0, out);
  run(get, 1);
  ASSERT_THAT(kinds(), ElementsAre("released-buffer"));
  const Finding &finding = report().findings()[0];
  EXPECT_THAT(finding.message, HasSubstr("`from`, is a buffer that was released before clSet"));
  EXPECT_EQ(finding.locations.at(0).line, 2U);
  EXPECT_THAT(finding.host_stack, testing::Not(IsEmpty()));
  EXPECT_EQ(finding.count, 1U);
}

TEST_F(BufferTest, AReleasedImageIsFoundToo) {
  cl_kernel look = kernel_of(program, "look");
  cl_mem image = unowned_image();
  ok(clReleaseMemObject(image));
  set_arguments(look, image, out);
  run(look, 1);
  ASSERT_THAT(kinds(), ElementsAre("released-buffer"));
  EXPECT_THAT(report().findings()[0].message, HasSubstr("`picture`, is an image"));
}

TEST_F(BufferTest, ALaunchStillComputesWithWhatAnEarlierCommandHolds) {
  cl_mem early = unowned(4);
  cl_event gate = kept(clCreateUserEvent(context, Ok()), clReleaseEvent);
  const char wanted = 77;
  ok(clEnqueueWriteBuffer(queue, early, CL_FALSE, 0, 1, &wanted, 1, &gate, nullptr));
  set_arguments(get, early, 0, out);
  ok(clReleaseMemObject(early));
  ok(clReleaseEvent(enqueue(queue, get, 1)));
  ok(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_THAT(read(out), ElementsAre(1));
  ASSERT_THAT(kinds(), ElementsAre("released-buffer"));
  EXPECT_THAT(report().findings()[0].message, HasSubstr("between clSetKernelArg and this launch"));
}

TEST_F(BufferTest, ADestructorCallbackComesAsEverAndAReusedHandleIsAnotherBuffer) {
  static std::atomic<bool> is_gone;
  is_gone = false;
  cl_mem watched = unowned(4);
  ok(clSetMemObjectDestructorCallback(watched, [](cl_mem, void *) { is_gone = true; }, nullptr));
  set_arguments(put, watched, 0);
  ok(clReleaseMemObject(watched));
  ASSERT_TRUE(eventually([] { return is_gone.load(); }));
  cl_mem next = buffer_of({0});
  run(put, 1);
  EXPECT_THAT(kinds(), ElementsAre("released-buffer"));
  EXPECT_THAT(read(next), Each(0));
}

TEST_F(BufferTest, ProperReleasesAreNoFinding) {
  for (int round = 0; round < 100; ++round) { // Drivers reuse these handles.
    cl_mem buffer = unowned(256);
    ok(clRetainMemObject(buffer));
    ok(clReleaseMemObject(buffer));
    set_arguments(put, buffer, 0);
    ok(clReleaseEvent(enqueue(queue, put, 1)));
    ok(clReleaseMemObject(buffer));
  }
  cl_mem parent = unowned(256);
  cl_mem part = part_of(parent, 32, 1);
  ok(clReleaseMemObject(parent));
  set_arguments(put, part, 0);
  run(put, 1);
  clSetKernelArg(put, 0, sizeof(void *), static_cast<const void *>(&parent)); // Intel refuses it.
  run(put, 1);
  EXPECT_THAT(kinds(), IsEmpty());
  expect_checked(102);
}

TEST_F(BufferTest, TheLayerKeepsNoContextAlive) {
  cl_context own = clCreateContext(nullptr, 1, devices.data(), nullptr, nullptr, Ok());
  const char *text = source;
  cl_program built = clCreateProgramWithSource(own, 1, &text, nullptr, Ok());
  ok(clBuildProgram(built, 0, nullptr, "", nullptr, nullptr));
  cl_kernel kernel = clCreateKernel(built, "put", Ok());
  cl_command_queue on = clCreateCommandQueue(own, devices[0], 0, Ok());
  cl_mem buffer = clCreateBuffer(own, 0, 4, nullptr, Ok());
  set_arguments(kernel, buffer, 0);
  ok(clReleaseEvent(enqueue(on, kernel, 1)));
  ok(clFinish(on));
  ok(clReleaseMemObject(buffer));
  ok(clReleaseKernel(kernel));
  ok(clReleaseProgram(built));
  ok(clReleaseCommandQueue(on));
  EXPECT_TRUE(eventually([&] {
    cl_uint references = 0;
    ok(clGetContextInfo(own, CL_CONTEXT_REFERENCE_COUNT, sizeof references, &references, nullptr));
    return references == 1;
  }));
  EXPECT_EQ(clReleaseContext(own), CL_SUCCESS);
}

} // namespace
} // namespace kcheck
