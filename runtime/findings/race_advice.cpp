#include "runtime/findings/race_advice.h"

#include <fmt/core.h>

#include <algorithm>

namespace kcheck {
namespace {

class Adviser {
public:
  Adviser(const LaunchContext &launch, const AccessPair &pair)
      : launch_(launch), space_(pair.space), first_(std::min(pair.earlier, pair.later)),
        second_(std::max(pair.earlier, pair.later)) {
    // A barrier has to go in the function where the ways to the two accesses part.
    const CallChain one = launch.chain(first_);
    const CallChain other = launch.chain(second_);
    const auto [left, right] = std::ranges::mismatch(one, other);
    upper_ = left == one.end() ? one.back() : *left;
    lower_ = right == other.end() ? other.back() : *right;
  }

  [[nodiscard]] bool is_one_statement() const {
    return upper_->place.at.line == lower_->place.at.line &&
           upper_->place.at.file == lower_->place.at.file && barrier_between() == 0;
  }

  // `x += v`, or `x = x + v`.
  [[nodiscard]] bool is_shared_update() const {
    const Site &one = site(first_);
    const Site &other = site(second_);
    if (!is_one_statement() || one.text != other.text)
      return false;
    return one.access == AccessKind::Update || one.access != other.access || reads_first(one);
  }

  [[nodiscard]] bool are_plain_writes() const {
    const auto is_plain_write = [](const Site &site) {
      return site.access == AccessKind::Write && !site.by_whole_group;
    };
    return is_plain_write(site(first_)) && is_plain_write(site(second_));
  }

  [[nodiscard]] Note between_groups() const {
    return {"work-groups cannot be ordered within a launch, not even by a barrier; split the "
            "kernel into two launches, or write to memory that no other group uses"};
  }

  [[nodiscard]] Note within_group(std::uint64_t passed_barrier) const {
    if (site(first_).by_whole_group || site(second_).by_whole_group)
      return {
          fmt::format("an async copy may run at any time until `wait_group_events`; wait for it "
                      "before using its memory, and put {} between earlier accesses and the copy",
                      barrier_call())};
    if (launch_.is_site(passed_barrier, Site::Kind::Barrier))
      return missing_fence(site(passed_barrier));
    if (const unsigned barrier = barrier_between())
      return barrier_not_passed(site(barrier));
    // The device counts barriers modulo 16, so it can overlook that some were passed.
    if (const unsigned barrier = first_between(Site::Kind::Barrier, false))
      return missing_fence(site(barrier));
    return no_barrier();
  }

  [[nodiscard]] Note about_sub_groups(bool is_one) const {
    if (!is_one)
      return {"they are in different sub-groups, which `sub_group_barrier` does not order"};
    if (const unsigned barrier = first_between(Site::Kind::SubGroupBarrier, false))
      return missing_fence(site(barrier));
    return {fmt::format("they are in one sub-group here, so `sub_group_barrier({})` between them "
                        "would do as well",
                        fence())};
  }

  [[nodiscard]] std::optional<BarrierGap> gap(std::uint64_t passed_barrier) const {
    if (site(first_).by_whole_group || site(second_).by_whole_group)
      return std::nullopt;
    if (launch_.is_site(passed_barrier, Site::Kind::Barrier))
      return BarrierGap{static_cast<unsigned>(passed_barrier),
                        static_cast<unsigned>(passed_barrier)};
    if (are_plain_writes() || is_one_statement())
      return std::nullopt;
    if (barrier_between() == 0)
      return BarrierGap{first_ + 1, second_};
    const SiteOrder::Loop *loop = launch_.order.innermost_loop_around(first_, second_);
    return loop != nullptr ? std::optional(BarrierGap{loop->last + 1, loop->last + 1})
                           : std::nullopt;
  }

private:
  [[nodiscard]] const Site &site(std::uint64_t number) const { return launch_.order.at(number); }

  [[nodiscard]] std::string fence() const {
    return space_ == Space::Local ? "CLK_LOCAL_MEM_FENCE" : "CLK_GLOBAL_MEM_FENCE";
  }

  [[nodiscard]] std::string barrier_call() const { return "`barrier(" + fence() + ")`"; }

  [[nodiscard]] std::string both_lines() const {
    if (upper_->place.at.file == lower_->place.at.file)
      return fmt::format("lines {} and {}", upper_->place.at.line, lower_->place.at.line);
    return fmt::format("{} and {}", name_line(*upper_, *lower_), name_line(*lower_, *upper_));
  }

  // Whether the line of a write also reads the same expression.
  [[nodiscard]] bool reads_first(const Site &write) const {
    for (unsigned number = first_ - 1;
         number > 0 && site(number).place.at.line == write.place.at.line; --number)
      if (site(number).kind == Site::Kind::Access && site(number).text == write.text &&
          site(number).access == AccessKind::Read)
        return true;
    return false;
  }

  [[nodiscard]] unsigned first_between(Site::Kind kind, bool has_fence) const {
    for (unsigned number = first_ + 1; number < second_; ++number)
      if (site(number).kind == kind && fences(site(number), space_) == has_fence)
        return number;
    return 0;
  }

  [[nodiscard]] unsigned barrier_between() const {
    return first_between(Site::Kind::Barrier, true);
  }

  [[nodiscard]] Note no_barrier() const {
    const SiteOrder::Loop *loop = launch_.order.innermost_loop_around(first_, second_);
    if (!is_one_statement())
      return {
          fmt::format("there is no barrier between {}; {} there would order them{}", both_lines(),
                      barrier_call(),
                      loop != nullptr ? ", and the loop needs one between iterations too" : "")};
    if (loop == nullptr)
      return {fmt::format("there is no barrier between the two; read into a private variable, call "
                          "{}, and only then write",
                          barrier_call())};
    return {fmt::format("work-items do not go through this loop in step; end its body with {}, and "
                        "if they clash within one iteration, put another between read and write",
                        barrier_call()),
            locate(launch_.manifest, site(loop->site).place.at)};
  }

  [[nodiscard]] Note missing_fence(const Site &barrier) const {
    const Location at = locate(launch_.manifest, barrier.place.at);
    const std::string line = name_line(barrier, *upper_);
    if (barrier.text.ends_with("barrier"))
      return {fmt::format("the barrier at {} lacks `{}`, so it does not order them", line, fence()),
              at};
    return {
        fmt::format("`{}` at {} does not order them; {} would", barrier.text, line, barrier_call()),
        at};
  }

  [[nodiscard]] Note barrier_not_passed(const Site &barrier) const {
    const SiteOrder::Loop *loop = launch_.order.innermost_loop_around(first_, second_);
    if (loop == nullptr)
      return {fmt::format("the barrier at {} would order them, but did not run between them",
                          name_line(barrier, *upper_)),
              locate(launch_.manifest, barrier.place.at)};
    return {fmt::format("there is no barrier between {} in one iteration of this loop and {} in "
                        "the next; {} at the end of its body would order them",
                        name_line(*lower_, *upper_), name_line(*upper_, *lower_), barrier_call()),
            locate(launch_.manifest, site(loop->site).place.at)};
  }

  const LaunchContext &launch_;
  Space space_;
  unsigned first_; // The two sites, in the order of the source.
  unsigned second_;
  const Site *upper_;
  const Site *lower_;
};

} // namespace

Advice advise(const LaunchContext &launch, const AccessPair &pair, std::uint64_t passed_barrier) {
  const Adviser adviser(launch, pair);
  if (passed_barrier == 0 && adviser.is_shared_update())
    return {{{"when several work-items update one place, some updates get lost; use an atomic "
              "function such as `atomic_add`, or give each work-item a place of its own"}}};
  std::vector<Note> notes;
  if (passed_barrier == 0 && adviser.are_plain_writes())
    notes.push_back({"which value stays is left to chance; give each work-item a place of its own, "
                     "or let only one of them write"});
  if (!pair.same_group)
    notes.push_back(adviser.between_groups());
  if (!pair.same_group || (!notes.empty() && adviser.is_one_statement()))
    return {notes};
  notes.push_back(adviser.within_group(passed_barrier));
  if (launch.order.has(Site::Kind::SubGroupBarrier))
    notes.push_back(adviser.about_sub_groups(pair.same_sub_group));
  if (pair.space != Space::Local && launch.has_several_groups())
    notes.push_back({"a barrier orders only the work-items of one group; if other groups use this "
                     "memory too, write to a second buffer or split the kernel into two launches"});
  return {notes, adviser.gap(passed_barrier)};
}

std::string name_line(const Site &site, const Site &from) {
  const Position &at = site.place.at;
  return at.file == from.place.at.file ? fmt::format("line {}", at.line)
                                       : fmt::format("{}:{}", at.file, at.line);
}

} // namespace kcheck
