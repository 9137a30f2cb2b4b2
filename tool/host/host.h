// The host: the child of the command that loads OpenCL drivers, as an ordinary application under
// the layer.
#pragma once

#include <string>
#include <vector>

namespace kcheck {

// `words` are those after host_command.
[[noreturn]] void host_main(const std::vector<std::string> &words);

} // namespace kcheck
