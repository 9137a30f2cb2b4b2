// All that is particular to a driver. A back end fills it in one place, by the driver's names, and
// the rest of kcheck asks for the behaviour and never for the vendor.
#pragma once

namespace kcheck {

// The quirks that change how a kernel is instrumented.
struct CompilerQuirks {
  // llvmpipe silently ends a work-item's loops after 65,535 iterations in all.
  bool cuts_loops = false;
  // llvmpipe inlines every call and runs both sides of each branch, so code that is out of line or
  // duplicated only makes its builds slower.
  bool inlines_every_call = false;
  // llvmpipe runs a memory fence as a barrier, even in a branch that is not taken.
  bool fences_are_barriers = false;

  bool operator==(const CompilerQuirks &) const = default;
};

struct DeviceQuirks {
  CompilerQuirks compiler;
};

} // namespace kcheck
