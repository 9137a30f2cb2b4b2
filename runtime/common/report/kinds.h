// The kinds of finding.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace kcheck {

struct Kind {
  std::string_view name;
  std::string_view check; // Empty for a kind that is always looked for.
  std::string_view meaning;
  std::string_view description; // What happened, and why it matters.
  std::string_view help;        // How to mend it.
};

inline constexpr auto kinds = std::to_array<Kind>({
    {"out-of-bounds", "bounds", "An access outside the object that its pointer came from",
     "A work-item read or wrote outside the buffer, variable or array dimension that its pointer "
     "came from. On a device this gives stray values, damages other data or crashes.",
     "Compare the index in the message with the object's size. If the launch has more work-items "
     "than elements, guard the access with a test of the id; otherwise correct the index or "
     "enlarge the object."},
    {"null-pointer", "bounds", "An access through a null pointer",
     "A work-item read or wrote through a pointer that is null, such as a buffer argument for "
     "which the host passed no buffer.",
     "Pass a buffer for the argument, or test the pointer before using it."},
    {"misaligned", "bounds", "An access at an address that its type does not allow",
     "A work-item used an address that is no multiple of the alignment of the type accessed. "
     "Devices differ in whether that works, faults or uses a neighbouring address.",
     "Use vloadN and vstoreN in place of a cast to a vector pointer, or keep offsets to multiples "
     "of the type's size."},
    {"access-mode", "bounds", "A write to a read-only buffer, or a read of a write-only one",
     "A kernel wrote to a buffer that the host made with CL_MEM_READ_ONLY, or read one that it "
     "made with CL_MEM_WRITE_ONLY. The result is undefined.",
     "Make the buffer with CL_MEM_READ_WRITE, or remove the access."},
    {"released-buffer", "", "A launch with a buffer that the host has released",
     "A kernel was launched after the host had released a buffer or image that is one of its "
     "arguments. Kernels hold no references to their arguments, so the memory may be gone.",
     "Keep a reference to the object until the launch has been enqueued."},
    {"loop-cap", "loops", "A loop that never ends, or that outlasted its cap and the time limit",
     "A loop was stopped because it did not end. The launch's results are incomplete.",
     "Check that the loop's condition can become false: look for an unsigned counter compared with "
     "0, a step that passes the limit, or a wait for a work-item that need not be running."},
    {"timeout", "", "A launch that ran for longer than its time limit",
     "A launch was still running when its time ran out or the user interrupted it, so its results "
     "are incomplete.",
     "Look at the loop that the work-items were in. If the kernel is only slow, allow more time "
     "with --timeout or use a smaller launch."},
    {"data-race", "races", "Unordered accesses by two work-items, one of which writes",
     "Two work-items used the same memory, at least one of them wrote, and no barrier or atomic "
     "operation orders them. The result depends on the device's schedule.",
     "Within a work-group, put a barrier that every work-item reaches between the two accesses. "
     "Between groups, use atomic operations, separate elements or a second launch."},
    {"same-value-write", "races", "Unordered writes that all store the same value",
     "Several work-items wrote the same value to one place with nothing to order them. That is a "
     "race by the specification, though usually a harmless one.",
     "Let one work-item do the write, use an atomic operation, or suppress the finding if it is "
     "intended."},
    {"possible-race", "races", "Conflicting accesses that a lock or a hand-off may order",
     "Two work-items' accesses conflict, and kcheck cannot tell whether they are safe, as where "
     "the kernel's own protocol of atomic operations may order them.",
     "Check that a lock or flag covers both accesses and has a fence on each side. If it does, "
     "suppress the finding."},
    {"barrier-divergence", "barriers", "A barrier that only part of a work-group reaches",
     "The work-items of one group did not all reach the same barrier or async copy the same number "
     "of times. On a device the kernel may hang or compute wrong values.",
     "Move the barrier out of any branch or loop whose condition differs within the group, and "
     "replace an early return before it by a guard around the work."},
    {"uninitialized-read", "uninit", "A read of memory that nothing has written",
     "A work-item read a variable, local memory or a part of a buffer before anything had stored a "
     "value there. What it got differs between devices and runs.",
     "Initialise the variable, fill the buffer on the host, or write the local memory and pass a "
     "barrier before reading it."},
    {"division-by-zero", "arithmetic", "An integer division by zero",
     "The divisor of an integer division or remainder was 0. OpenCL C raises no exception, and "
     "gives an unspecified value.",
     "Test the divisor first, or correct the argument or the data that it comes from."},
    {"assertion", "", "An assertion that does not hold",
     "The condition of an assert in a kernel was false for at least one work-item.",
     "Use kcheck debug, or --watch, on the work-item in the message to see the values that led "
     "there."},
    {"printf-format", "", "A format that does not fit its arguments",
     "A printf format has a specifier that OpenCL C lacks, that does not fit its argument's type "
     "or that has no argument, so drivers print different things. An argument that is never "
     "printed is only a warning.",
     "Use the specifier that the message names, and give one argument for each specifier."},
});

// Null for a name that is none of them.
inline const Kind *find_kind(std::string_view name) {
  const auto *found = std::ranges::find(kinds, name, &Kind::name);
  return found == kinds.end() ? nullptr : found;
}

} // namespace kcheck
