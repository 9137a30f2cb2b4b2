#pragma once

#include <future>
#include <string>

namespace kcheck {

// While it lives, a terminal is told now and then what is taking so long.
class Progress {
public:
  explicit Progress(std::string activity);

private:
  std::promise<void> ended_; // Broken, and so ready, when this object goes.
};

} // namespace kcheck
