// The OpenCL below the layer. Calls made through it are not intercepted.
#pragma once

#include <CL/cl_icd.h>

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace kcheck {

inline cl_icd_dispatch driver{};

struct DriverError : std::runtime_error {
  DriverError(cl_int code, const std::string &call);
  [[nodiscard]] bool is_lack_of_memory() const;
  cl_int code;
};

inline void require(cl_int code, const char *call) {
  if (code != CL_SUCCESS)
    throw DriverError(code, call);
}

// Owns one reference.
template <typename T, auto Release>
class Owned {
public:
  Owned() = default;
  explicit Owned(T handle) : handle_(handle) {}
  Owned(Owned &&other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Owned &operator=(Owned &&other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Owned() {
    if (handle_ != nullptr)
      (driver.*Release)(handle_);
  }

  [[nodiscard]] T get() const { return handle_; }
  explicit operator bool() const { return handle_ != nullptr; }
  // For a call that gives its result through a pointer.
  T *receive() { return &handle_; }

private:
  T handle_ = nullptr;
};

using OwnedBuffer = Owned<cl_mem, &cl_icd_dispatch::clReleaseMemObject>;
using OwnedEvent = Owned<cl_event, &cl_icd_dispatch::clReleaseEvent>;
using OwnedKernel = Owned<cl_kernel, &cl_icd_dispatch::clReleaseKernel>;
using OwnedProgram = Owned<cl_program, &cl_icd_dispatch::clReleaseProgram>;

// These take a clGet*Info and its leading arguments. What the driver refuses is zero or empty.

template <typename T>
T query(auto get_info, auto... subject) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a handle.
  get_info(subject..., sizeof(T), static_cast<void *>(&value), nullptr);
  return value;
}

template <typename T>
std::vector<T> query_list(auto get_info, auto... subject) {
  constexpr std::size_t each = sizeof(T); // NOLINT(bugprone-sizeof-expression): as above.
  std::size_t bytes = 0;
  get_info(subject..., 0, nullptr, &bytes);
  std::vector<T> values(bytes / each);
  if (!values.empty())
    get_info(subject..., values.size() * each, static_cast<void *>(values.data()), nullptr);
  return values;
}

std::string query_text(auto get_info, auto... subject) {
  std::vector<char> text = query_list<char>(get_info, subject...);
  text.push_back('\0');
  return text.data();
}

// Answers a clGet*Info with `size` bytes at `value`.
cl_int answer_query(const void *value, std::size_t size, std::size_t room, void *out,
                    std::size_t *size_out);

} // namespace kcheck
