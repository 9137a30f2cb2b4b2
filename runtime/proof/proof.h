// Proves, from a launch's sizes and arguments, which of a kernel's checks cannot fail in it.
//
// The kernel's access IR is run for every work-item of one group, with the group's id left open: an
// integer is a known number plus a multiple of that id. Where groups would go different ways, they
// are split into boxes, and each box is run. What comes out of memory is a range of values, and
// both sides of a branch on it are followed. Loops have shortcuts; see loops.cpp.
#pragma once

#include "runtime/common/model/rewrite.h"
#include "runtime/plan/plan.h"
#include "runtime/proof/result.h"

#include <memory>

namespace kcheck {

struct ProofAttempt {
  std::shared_ptr<const Proof> proof;
  std::int64_t steps = 0;
  bool ran_out = false; // More steps might have given one.
};

ProofAttempt prove_launch(const RewriteResult &program, const Kernel &kernel,
                          const LaunchRange &range, std::span<const ArgumentMemory> arguments,
                          const ProofLimits &limits);

// Equal for launches of the kernel that have the same proof.
std::string proof_key(const Manifest &manifest, const Kernel &kernel, const LaunchRange &range,
                      std::span<const ArgumentMemory> arguments);

// How much has been written of the part of a buffer that a launch reaches.
enum class BufferState : std::uint8_t {
  Written,
  Unwritten,     // Some of it may be unwritten. The host can record a write to all of it.
  PartlyWritten, // Some of it may be unwritten, and only the device can record writes.
};

// What holds, given the state in which the launch finds each binding's buffer.
Proven with_written_buffers(const Proof &proof, const Manifest &manifest, const Kernel &kernel,
                            const std::vector<BufferState> &states);

// Whether the kernel can run as it was written.
bool leaves_nothing_to_check(const Proven &proven, const Manifest &manifest, const Checks &checks);

// Whether a kernel built for `assumed` is wholly checked in a launch for which `actual` holds.
bool implies(const Proven &actual, const Proven &assumed);

} // namespace kcheck
