#pragma once

#include <string>
#include <vector>

namespace kcheck {

// The innermost frames of the Python code that called in, as "main (app.py:12)". Empty unless this
// thread holds a CPython interpreter's lock. The interpreter may collect garbage meanwhile, and so
// call OpenCL.
std::vector<std::string> python_stack(std::size_t most_frames);

} // namespace kcheck
