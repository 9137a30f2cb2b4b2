#include "test/layer/application.h"

#include "runtime/common/report/journal.h"

namespace kcheck {
namespace {

namespace fs = std::filesystem;

// Set up ahead of the first OpenCL call, which loads the layer.
struct Process {
  Process() {
    fs::create_directories(folder / "journal");
    setenv("KCHECK_JOURNAL", (folder / "journal").c_str(), 1);
    setenv("KCHECK_CACHE_DIR", CACHE_PATH, 1);
    setenv("OPENCL_LAYERS", LAYER_PATH, 1);
    setenv("POCL_DEVICES", "pthread pthread", 1);
  }
  ~Process() { fs::remove_all(folder); }

  fs::path folder = fs::path(testing::TempDir()) / ("layer-test-" + std::to_string(getpid()));
  JournalReader journal{folder / "journal"};
};

Process &process() {
  static Process instance;
  return instance;
}

// The first platform with a CPU device.
std::vector<cl_device_id> find_devices() {
  std::array<cl_platform_id, 8> platforms{};
  ok(clGetPlatformIDs(platforms.size(), platforms.data(), nullptr));
  for (cl_platform_id platform : platforms) {
    std::array<cl_device_id, 2> found{};
    cl_uint count = 0;
    if (platform != nullptr && clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, found.size(),
                                              found.data(), &count) == CL_SUCCESS)
      return {found.begin(), found.begin() + std::min<std::size_t>(count, found.size())};
  }
  throw std::runtime_error("there is no CPU device");
}

} // namespace

void ok(cl_int status) {
  if (status != CL_SUCCESS)
    throw std::runtime_error("OpenCL error " + std::to_string(status));
}

void Application::SetUp() {
  process().journal.poll();
  folder = process().folder / "files";
  fs::remove_all(folder);
  fs::create_directory(folder);
  devices = find_devices();
  context =
      kept(clCreateContext(nullptr, 1, devices.data(), nullptr, nullptr, Ok()), clReleaseContext);
  queue = new_queue(0);
}

void Application::TearDown() {
  for (; !releases_.empty(); releases_.pop_back())
    EXPECT_EQ(releases_.back()(), CL_SUCCESS);
}

cl_command_queue Application::new_queue(cl_command_queue_properties properties, cl_device_id on) {
  return kept(clCreateCommandQueue(context, on != nullptr ? on : devices[0], properties, Ok()),
              clReleaseCommandQueue);
}

cl_program Application::create(const std::string &source) {
  const char *text = source.c_str();
  return kept(clCreateProgramWithSource(context, 1, &text, nullptr, Ok()), clReleaseProgram);
}

cl_program Application::build(const std::string &source, const std::string &options) {
  cl_program program = create(source);
  ok(clBuildProgram(program, 0, nullptr, options.c_str(), nullptr, nullptr));
  return program;
}

cl_kernel Application::kernel_of(cl_program program, const char *name) {
  return kept(clCreateKernel(program, name, Ok()), clReleaseKernel);
}

cl_mem Application::buffer_of(std::vector<int> values) {
  return kept(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(int),
                             values.data(), Ok()),
              clReleaseMemObject);
}

cl_mem Application::part_of(cl_mem buffer, std::size_t first, std::size_t count) {
  const cl_buffer_region region{first * sizeof(int), count * sizeof(int)};
  return kept(clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, Ok()),
              clReleaseMemObject);
}

cl_kernel Application::fill_kernel(cl_mem out, int value) {
  cl_kernel kernel = kernel_of(build(fill_source), "fill");
  set_arguments(kernel, out, value);
  return kernel;
}

cl_event Application::enqueue(cl_command_queue on, cl_kernel kernel, std::size_t items,
                              const std::vector<cl_event> &after) {
  const std::size_t group = 1; // PoCL compiles a kernel anew for each size.
  cl_event event = nullptr;
  ok(clEnqueueNDRangeKernel(on, kernel, 1, nullptr, &items, &group, after.size(),
                            after.empty() ? nullptr : after.data(), &event));
  return event;
}

void Application::run(cl_kernel kernel, std::size_t items) {
  ok(clReleaseEvent(enqueue(queue, kernel, items)));
  ok(clFinish(queue));
}

std::vector<int> Application::read(cl_mem buffer) {
  std::size_t bytes = 0;
  ok(clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof bytes, &bytes, nullptr));
  std::vector<int> values(bytes / sizeof(int));
  ok(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, values.data(), 0, nullptr, nullptr));
  return values;
}

const Report &Application::report() {
  for (const Event &event : process().journal.poll())
    report_.add(event);
  return report_;
}

std::vector<std::string> Application::kinds() {
  std::vector<std::string> found;
  for (const Finding &finding : report().findings())
    found.push_back(finding.kind);
  return found;
}

void Application::expect_checked(std::uint64_t launches) {
  EXPECT_EQ(report().summary().launches, launches);
  for (const Unchecked &unchecked : report().unchecked())
    ADD_FAILURE() << unchecked.kernel << " is unchecked: " << unchecked.reason;
}

} // namespace kcheck
