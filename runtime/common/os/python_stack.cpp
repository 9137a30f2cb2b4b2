#include "runtime/common/os/python_stack.h"

#include "runtime/common/os/library.h"

#include <fmt/format.h>

#include <memory>

namespace kcheck {
namespace {

// The interpreter's functions are looked up, so that the layer depends on no Python.
struct Python {
  template <typename Function>
  Function *find(const char *name, const char *older_name = nullptr) {
    void *found = os::find_symbol(name);
    if (found == nullptr && older_name != nullptr)
      found = os::find_symbol(older_name);
    is_present &= found != nullptr;
    return reinterpret_cast<Function *>(found);
  }

  bool is_present = true;
  void *(*running_thread)() = find<void *()>("PyThreadState_GetUnchecked",
                                             "_PyThreadState_UncheckedGet");
  void *(*this_thread)() = find<void *()>("PyGILState_GetThisThreadState");
  void *(*frame_of)(void *) = find<void *(void *)>("PyThreadState_GetFrame");
  void *(*caller_of)(void *) = find<void *(void *)>("PyFrame_GetBack");
  void *(*code_of)(void *) = find<void *(void *)>("PyFrame_GetCode");
  int (*line_of)(void *) = find<int(void *)>("PyFrame_GetLineNumber");
  void *(*attribute)(void *,
                     const char *) = find<void *(void *, const char *)>("PyObject_GetAttrString");
  void *(*encode)(void *) = find<void *(void *)>("PyUnicode_EncodeFSDefault");
  const char *(*bytes_of)(void *) = find<const char *(void *)>("PyBytes_AsString");
  void *(*error)() = find<void *()>("PyErr_Occurred");
  void (*clear_error)() = find<void()>("PyErr_Clear");
  void (*release)(void *) = find<void(void *)>("Py_DecRef");
};

using Reference = std::unique_ptr<void, void (*)(void *)>;

std::string text_of(const Python &python, const Reference &code, const char *name) {
  const Reference text(python.attribute(code.get(), name), python.release);
  const Reference bytes(text ? python.encode(text.get()) : nullptr, python.release);
  return bytes ? python.bytes_of(bytes.get()) : "??";
}

} // namespace

std::vector<std::string> python_stack(std::size_t most_frames) {
  static const Python python;
  void *const thread = python.is_present ? python.running_thread() : nullptr;
  if (thread == nullptr || thread != python.this_thread() || python.error() != nullptr)
    return {};
  std::vector<std::string> frames;
  for (Reference frame(python.frame_of(thread), python.release);
       frame && frames.size() < most_frames; frame.reset(python.caller_of(frame.get()))) {
    const Reference code(python.code_of(frame.get()), python.release);
    frames.push_back(fmt::format("{} ({}:{})", text_of(python, code, "co_name"),
                                 text_of(python, code, "co_filename"),
                                 python.line_of(frame.get())));
  }
  python.clear_error();
  return frames;
}

} // namespace kcheck
