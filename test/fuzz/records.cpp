// Whatever a wild kernel has left in the state buffer decodes into a report that can be shown.
#include "runtime/common/report/text.h"
#include "runtime/decode/decode.h"
#include "test/fuzz/harness.h"

#include <fuzzer/FuzzedDataProvider.h>

using namespace kcheck;

namespace {

constexpr kc_u32 record_slots = 8;
constexpr kc_u32 print_words = 128;

// Mostly a number that means something to a decoder: a small one, or one at the end of a range.
std::uint64_t number(FuzzedDataProvider &input) {
  const std::uint64_t small = input.ConsumeIntegral<std::uint8_t>();
  switch (input.ConsumeIntegralInRange(0, 7)) {
  case 0:
  case 1:
    return small % 4;
  case 4:
    return -small;
  case 5:
    return (std::uint64_t{1} << input.PickValueInArray({20, 31, 32, 63})) - small;
  case 6:
    return small << 32 | input.ConsumeIntegral<std::uint8_t>();
  case 7:
    return input.ConsumeIntegral<std::uint64_t>();
  default:
    return small;
  }
}

kc_u32 word(FuzzedDataProvider &input) { return static_cast<kc_u32>(number(input)); }

struct State {
  kc_status status{};
  std::array<kc_record, record_slots> records{};
  std::array<kc_u32, print_words> prints{};
};

State any_state(FuzzedDataProvider &input, kc_u32 sites) {
  State state;
  for (kc_record &record :
       std::span(state.records).first(input.ConsumeIntegralInRange(0U, record_slots)))
    record = {.key = 1,
              .count_low = word(input),
              .count_high = word(input),
              .site = input.ConsumeIntegralInRange<kc_u32>(0, sites + 1),
              .kind = input.ConsumeIntegralInRange<kc_u32>(0, 32),
              .detail = word(input),
              .item = number(input),
              .values = {number(input), number(input), number(input), number(input)}};
  state.status = {.stopped = word(input),
                  .records = word(input) + 1,
                  .dropped_records = word(input),
                  .print_words = ~word(input),
                  .dropped_prints = word(input),
                  .gaps = word(input),
                  .local_size = {word(input), word(input), word(input)}};
  state.prints[0] = word(input);
  state.prints[1] = word(input);
  input.ConsumeData(&state.prints[2], sizeof state.prints - (2 * sizeof(kc_u32)));
  return state;
}

LaunchRange any_range(FuzzedDataProvider &input) {
  LaunchRange range = input.ConsumeBool() ? LaunchRange{1, {64, 1, 1}, {}, Triple{8, 1, 1}}
                                          : LaunchRange{3, {6, 4, 2}, {5, 0, 1}, Triple{3, 2, 1}};
  if (input.ConsumeBool())
    range.local.reset();
  return range;
}

} // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
  const Manifest &manifest = fuzz::manifest();
  const Kernel &kernel = *manifest.find_kernel("sites");
  FuzzedDataProvider input(data, size);
  const LaunchRange range = any_range(input);
  std::vector<ArgumentMemory> arguments(kernel.parameters.size());
  for (std::size_t index = 0; index < arguments.size(); ++index)
    arguments[index] = {.size = 256, .allocation = 1 + (index / 2)};
  LaunchPlan plan = plan_launch(
      manifest, kernel, range, arguments,
      {.loop_cap = 1000, .print_bytes = 512, .shadow_bytes = 1 << 20, .resident_groups = 2});
  plan.header.record_slots = record_slots;
  plan.header.print_words = print_words;
  plan.cap_is_drivers = input.ConsumeBool();

  const Interruption interruption{input.ConsumeBool(), 1.5};
  const std::size_t missing = input.ConsumeIntegralInRange<std::size_t>(0, 1) * sizeof(State) / 2;
  const State state = any_state(input, manifest.functions.at(kernel.function).span);
  const auto bytes = std::as_bytes(std::span(&state, 1)).first(sizeof state - missing);
  for (const Finding &finding :
       decode_launch(manifest, kernel, range, plan, bytes, interruption).findings) {
    fuzz::require(!finding.kind.empty() && !finding.locations.empty(), "a finding has a place");
    fuzz::require(render_event(finding, {}).size() < 65536, "a finding is short");
  }
  return 0;
}
