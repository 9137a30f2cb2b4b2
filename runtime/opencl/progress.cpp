#include "runtime/opencl/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <thread>

namespace kcheck {

Progress::Progress(std::string activity) {
  if (isatty(STDERR_FILENO) == 0)
    return;
  std::thread([activity = std::move(activity), ended = ended_.get_future()] {
    const auto start = std::chrono::steady_clock::now();
    for (std::chrono::seconds age(3); ended.wait_until(start + age) == std::future_status::timeout;
         age *= 2)
      std::fputs(fmt::format("kcheck: {} ({} s)\n", activity, age.count()).c_str(), stderr);
  }).detach();
}

} // namespace kcheck
