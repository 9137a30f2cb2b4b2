// The definition of a race, over a whole trace and with no thought for cost.
#pragma once

#include <cstdint>
#include <span>

namespace kcheck {

struct Member {
  std::uint64_t group = 0;
  unsigned id = 0;
};

enum class Act : std::uint8_t {
  Read,
  WriteZero,
  WriteOne,
  Update,
  Atomic,
  Load, // An atomic one.
  // These are passed by all of the member's group or sub-group at once.
  Barrier,
  BarrierWithOtherFence,
  SubGroupBarrier,
  SubGroupBarrierWithOtherFence,
};

struct Step {
  Act act = Act::Read;
  Member by;

  [[nodiscard]] bool is_access() const { return act < Act::Barrier; }
};

enum class Verdict : std::uint8_t { Clean, SameValue, Race };

// Between the access at `earlier` and the trace's last step.
inline Verdict judge(std::span<const Step> trace, std::size_t earlier, unsigned sub_group_size) {
  const Step &one = trace[earlier];
  const Step &other = trace.back();
  const auto both_are_load_or = [&](Act act) {
    return (one.act == act || one.act == Act::Load) && (other.act == act || other.act == Act::Load);
  };
  if (!one.is_access() || both_are_load_or(Act::Read) || both_are_load_or(Act::Atomic))
    return Verdict::Clean;
  const auto in_group = [&](const Member &member) { return member.group == other.by.group; };
  const auto in_sub_group = [&](const Member &member) {
    return in_group(member) && member.id / sub_group_size == other.by.id / sub_group_size;
  };
  if (in_group(one.by) && one.by.id == other.by.id)
    return Verdict::Clean;
  for (const Step &between : trace.subspan(earlier))
    if ((between.act == Act::Barrier && in_group(between.by) && in_group(one.by)) ||
        (between.act == Act::SubGroupBarrier && in_sub_group(between.by) && in_sub_group(one.by)))
      return Verdict::Clean;
  return one.act == other.act && one.act != Act::Update ? Verdict::SameValue : Verdict::Race;
}

} // namespace kcheck
