#include "runtime/core/progress.h"

#include "runtime/common/os/file.h"

#include <fmt/format.h>

#include <thread>

namespace kcheck {

Progress::Progress(std::string activity) {
  if (!os::standard_error().is_terminal())
    return;
  std::thread([activity = std::move(activity), ended = ended_.get_future()] {
    const auto start = std::chrono::steady_clock::now();
    for (std::chrono::seconds age(3); ended.wait_until(start + age) == std::future_status::timeout;
         age *= 2)
      std::fputs(fmt::format("kcheck: {} ({} s)\n", activity, age.count()).c_str(), stderr);
  }).detach();
}

} // namespace kcheck
