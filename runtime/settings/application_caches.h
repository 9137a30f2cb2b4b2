#pragma once

namespace kcheck {

// Sets the variables that make well-known libraries build from source, for the children of this
// process. A binary that such a library saved before kcheck watched it would hide its kernels.
void hide_binary_caches();

} // namespace kcheck
