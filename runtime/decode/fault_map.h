// Which work-items of a launch had a finding.
//
// A map is one of its finding's facts until the command removes it from the finding. It is a
// JSON object with the range, the grid and `cells`, in which each character is '0' plus four bits,
// so that maps of one launch are joined by a bitwise or of their texts.
#pragma once

#include "runtime/common/report/finding.h"
#include "runtime/plan/plan.h"

namespace kcheck {

inline constexpr const char *fault_map_fact = "fault map";

class FaultMaps {
public:
  // `slots` is the whole table of records, and `state` the whole state.
  FaultMaps(const Kernel &kernel, const LaunchRange &range, const kc_launch &header,
            std::span<const kc_record> slots, std::span<const std::byte> state);

  // Does nothing unless the kernel maps its faults.
  void add_to(Finding &finding, const kc_record &record) const;

private:
  std::string head_;
  std::map<kc_u32, std::span<const std::byte>> by_key_;
};

// For findings of one launch.
void join_fault_maps(Finding &into, const Finding &other);

} // namespace kcheck
