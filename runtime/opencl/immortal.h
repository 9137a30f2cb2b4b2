#pragma once

namespace kcheck {

// The process's one T. It is never destroyed: drivers' threads call back while a process exits,
// and by then no OpenCL object can be released safely.
template <typename T>
T &immortal() {
  static T *const instance = new T();
  return *instance;
}

} // namespace kcheck
