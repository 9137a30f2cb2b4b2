// The real device code against the definition, with work-items that interrupt each other.
#include "test/races/simulation.h"

#include <gtest/gtest.h>
#include <ucontext.h>

#include <algorithm>
#include <functional>
#include <random>
#include <set>

namespace kcheck {
namespace {

constexpr unsigned item_count = 3;

// Runs a task for each work-item, and switches among them at random at every pause.
class Scheduler {
public:
  static void run(std::mt19937 &random, const std::function<void(unsigned)> &task) {
    task_ = &task;
    for (unsigned item = 0; item < item_count; ++item) {
      getcontext(&contexts_[item]);
      contexts_[item].uc_stack = {.ss_sp = stacks_[item].data(), .ss_size = stacks_[item].size()};
      contexts_[item].uc_link = &scheduler_;
      makecontext(&contexts_[item], run_task, 0);
      unfinished_.push_back(item);
    }
    const auto usual =
        std::exchange(opencl::pause, [] { swapcontext(&contexts_[running_], &scheduler_); });
    while (!unfinished_.empty()) {
      running_ = unfinished_[random() % unfinished_.size()];
      swapcontext(&scheduler_, &contexts_[running_]);
    }
    opencl::pause = usual;
  }

private:
  static void run_task() {
    (*task_)(running_);
    std::erase(unfinished_, running_);
  }

  static inline const std::function<void(unsigned)> *task_ = nullptr;
  static inline ucontext_t scheduler_;
  static inline std::array<ucontext_t, item_count> contexts_;
  static inline std::array<std::array<std::byte, 1 << 16>, item_count> stacks_;
  static inline std::vector<unsigned> unfinished_;
  static inline unsigned running_ = 0;
};

// Without barriers, no schedule changes it.
Verdict worst_of(std::span<const Step> steps) {
  Verdict worst = Verdict::Clean;
  for (std::size_t later = 1; later < steps.size(); ++later)
    for (std::size_t earlier = 0; earlier < later; ++earlier)
      worst = std::max(worst, judge(steps.first(later + 1), earlier, 1));
  return worst;
}

Verdict found_in(const Shape &shape, std::span<const Step> steps, std::mt19937 &random) {
  Simulation<false> device(shape);
  Scheduler::run(random, [&](unsigned item) {
    for (const Step &step : steps)
      if (step.by.id == item)
        device.access(device.items[item], step.act, 0);
  });
  Verdict found = Verdict::Clean;
  for (const kc_record &record : device.records())
    found = std::max(found, record.kind == KC_RACE ? Verdict::Race : Verdict::SameValue);
  return found;
}

// One that waits in vain for another's value takes it for a different one, so a warning may
// become an error.
void check_schedules(unsigned cell_words, Act last_act) {
  std::mt19937 random(1);
  Shape shape{
      .group_size = item_count, .cell_words = cell_words, .members = {{0, 0}, {0, 1}, {0, 2}}};
  std::set<Verdict> verdicts;
  for (int round = 0; round < 40'000; ++round) {
    shape.checks_in_place = round % 2 == 0;
    std::vector<Step> steps(2 + random() % 3);
    testing::Message listed;
    for (Step &step : steps) {
      step = {static_cast<Act>(random() % (static_cast<unsigned>(last_act) + 1)),
              shape.members[random() % item_count]};
      listed << "\n  act " << static_cast<int>(step.act) << " by " << step.by.id;
    }
    const Verdict expected = worst_of(steps);
    const Verdict found = found_in(shape, steps, random);
    ASSERT_GE(found, expected) << round << listed;
    ASSERT_EQ(found == Verdict::Clean, expected == Verdict::Clean) << round << listed;
    verdicts.insert(found);
  }
  EXPECT_EQ(verdicts.size(), 3);
}

TEST(RandomSchedules, InSmallCells) { check_schedules(KC_SMALL_CELL_WORDS, Act::Update); }

TEST(RandomSchedules, InCellsWithClocks) {
  check_schedules(KC_CELL_WORDS_FOR_ATOMICS, Act::Atomic);
}

} // namespace
} // namespace kcheck
