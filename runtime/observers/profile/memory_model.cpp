#include "runtime/observers/profile/memory_model.h"

#include <bit>

namespace kcheck {
namespace {

constexpr std::uint64_t widest_instruction = 16;

using Word = std::pair<unsigned, std::uint64_t>; // An object, and a number within it.

// Lanes that want one word share it, unless each is to change it in turn.
std::uint64_t ways_of(std::vector<Word> &words, AccessKind kind, std::uint64_t banks) {
  std::ranges::sort(words);
  if (kind != AccessKind::AtomicUpdate)
    words.erase(std::unique(words.begin(), words.end()), words.end());
  std::vector<std::uint64_t> loads(banks);
  for (const auto &[object, word] : words)
    ++loads[word % banks];
  return std::ranges::max(loads);
}

// A longer access, or one that is less aligned, takes several instructions.
std::uint64_t instruction_bytes(std::span<const LaneAccess> request, std::uint64_t row_bytes) {
  std::uint64_t sizes = std::bit_floor(std::min(widest_instruction, row_bytes));
  for (const LaneAccess &access : request)
    sizes |= access.offset | access.bytes;
  return std::uint64_t{1} << std::countr_zero(sizes);
}

struct Run {
  unsigned object;
  std::uint64_t begin;
  std::uint64_t end;
};

// The stretches of bytes that the request touches without a gap, in order.
std::vector<Run> runs_of(std::span<const LaneAccess> request) {
  std::vector<LaneAccess> sorted(request.begin(), request.end());
  std::ranges::sort(sorted, {},
                    [](const LaneAccess &each) { return Word(each.object, each.offset); });
  std::vector<Run> runs;
  for (const LaneAccess &access : sorted)
    if (!runs.empty() && runs.back().object == access.object && access.offset <= runs.back().end)
      runs.back().end = std::max(runs.back().end, access.offset + access.bytes);
    else
      runs.push_back({access.object, access.offset, access.offset + access.bytes});
  return runs;
}

} // namespace

// An instruction is served in phases, each for as many lanes as one row of the banks can satisfy.
AccessCost bank_cost(std::span<const LaneAccess> request, AccessKind kind,
                     const DeviceModel &model) {
  const std::uint64_t row_bytes = model.banks * model.bank_bytes;
  const std::uint64_t width = instruction_bytes(request, row_bytes);
  const std::uint64_t phase_lanes = row_bytes / std::max(width, model.bank_bytes);
  AccessCost sum{.requests = 1};
  std::vector<Word> words;
  for (std::uint64_t part = 0; part < request.front().bytes; part += width)
    for (auto access = request.begin(); access != request.end();) {
      words.clear();
      for (const std::uint64_t phase = access->lane / phase_lanes;
           access != request.end() && access->lane / phase_lanes == phase; ++access)
        for (std::uint64_t byte = 0; byte < width; byte += model.bank_bytes)
          words.emplace_back(access->object, (access->offset + part + byte) / model.bank_bytes);
      const std::uint64_t ways = ways_of(words, kind, model.banks);
      sum += {.cost = ways, .ideal = 1, .worst = ways};
    }
  return sum;
}

// Neighbours that merely start within a segment, as in a stencil, cannot be laid out any better. So
// only runs shorter than a segment are taken as able to be packed.
AccessCost segment_cost(std::span<const LaneAccess> request, const DeviceModel &model) {
  const std::uint64_t size = model.segment_bytes;
  const std::vector<Run> runs = runs_of(request);
  std::uint64_t used = 0;
  std::uint64_t needed = 0;
  std::uint64_t loose_bytes = 0;
  std::optional<Word> last;
  for (const Run &run : runs) {
    const Word first(run.object, run.begin / size);
    const std::uint64_t segments = (run.end - 1) / size - first.second + 1;
    used += segments - (last == first ? 1 : 0);
    last.emplace(run.object, (run.end - 1) / size);
    if (runs.size() == 1 || run.end - run.begin >= size)
      needed += segments;
    else
      loose_bytes += run.end - run.begin;
  }
  return {1, used, std::min(used, needed + (loose_bytes + size - 1) / size), used};
}

} // namespace kcheck
