#include "runtime/decode/race_advice.h"

#include <fmt/core.h>

#include <algorithm>

namespace kcheck {
namespace {

std::string line_of(const Position &at, const Position &from) {
  return at.file == from.file ? fmt::format("line {}", at.line)
                              : fmt::format("{}:{}", at.file, at.line);
}

// The first of the chain's sites that only part of a group may reach, or null.
const Site *first_divergent(std::span<const Site *const> chain) {
  const auto found =
      std::ranges::find_if(chain, [](const Site *site) { return site->parting.has_value(); });
  return found != chain.end() ? *found : nullptr;
}

class Adviser {
public:
  Adviser(const LaunchContext &launch, const AccessPair &pair)
      : launch_(launch), space_(pair.space), first_(std::min(pair.earlier, pair.later)),
        second_(std::max(pair.earlier, pair.later)) {
    // A barrier has to go in the function where the call chains of the two accesses differ.
    const CallChain one = launch.chain(first_);
    const CallChain other = launch.chain(second_);
    const auto [left, right] = std::ranges::mismatch(one, other);
    upper_ = left == one.end() ? one.back() : *left;
    lower_ = right == other.end() ? other.back() : *right;
    divergent_ = first_divergent({one.begin(), left});
    if (divergent_ == nullptr && upper_->parting && upper_->parting == lower_->parting)
      divergent_ = upper_;
    for (const SiteOrder::Loop &loop : launch.order.loops_around(first_)) {
      is_repeated_ |= loop.holds(second_);
      if (!loop_ && loop.holds(second_) && first_divergent(launch.chain(loop.site)) == nullptr)
        loop_ = loop;
    }
  }

  [[nodiscard]] bool is_one_statement() const {
    const bool is_one =
        upper_->statement ? upper_->statement == lower_->statement : on_one_line(*upper_, *lower_);
    return is_one && barrier_between() == 0;
  }

  [[nodiscard]] bool is_repeated() const { return is_repeated_; }
  [[nodiscard]] bool would_diverge() const { return divergent_ != nullptr; }

  // `x += v` or `x = x + v`; or, where several work-items write `x`, the same in two statements.
  [[nodiscard]] bool is_shared_update(bool writers_clash) const {
    const Site &one = site(first_);
    const Site &other = site(second_);
    if (one.text != other.text)
      return false;
    if (!is_one_statement())
      return writers_clash && one.access == AccessKind::Read && barrier_between() == 0;
    return one.access == AccessKind::Update || one.access != other.access || reads_first(one);
  }

  [[nodiscard]] bool are_plain_writes() const {
    const auto is_plain_write = [](const Site &site) {
      return site.access == AccessKind::Write && !site.by_whole_group;
    };
    return is_plain_write(site(first_)) && is_plain_write(site(second_));
  }

  [[nodiscard]] static Note between_groups(bool shows_one_group) {
    return {fmt::format(
        "{}work-groups cannot be ordered within a launch, not even by a barrier; "
        "split the kernel into two launches, or write to memory that no other group uses",
        shows_one_group ? "these accesses also race between groups, and " : "")};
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
    return would_diverge() ? no_place_for_barrier() : no_barrier();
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
    return loop_ ? std::optional(BarrierGap{loop_->last + 1, loop_->last + 1}) : std::nullopt;
  }

private:
  [[nodiscard]] const Site &site(std::uint64_t number) const { return launch_.order.at(number); }

  [[nodiscard]] std::string fence() const {
    return space_ == Space::Local ? "CLK_LOCAL_MEM_FENCE" : "CLK_GLOBAL_MEM_FENCE";
  }

  [[nodiscard]] std::string barrier_call() const { return "`barrier(" + fence() + ")`"; }

  [[nodiscard]] const Parting &parting_of(const Site &site) const {
    return launch_.manifest.partings.at(site.parting.value_or(0));
  }

  // "the `if` at line 7", or "the code that the `return` at line 7 skips"
  [[nodiscard]] std::string name_region(const Site &site) const {
    const Parting &parting = parting_of(site);
    const std::string name =
        fmt::format("the `{}` at {}", parting.keyword, line_of(parting.at, upper_->place.at));
    if (parting.keyword == "break" || parting.keyword == "continue")
      return "the loop with " + name;
    return parting.keyword == "return" || parting.keyword == "goto"
               ? fmt::format("the code that {} can skip", name)
               : name;
  }

  [[nodiscard]] std::string both_lines() const {
    if (on_one_line(*upper_, *lower_))
      return "the two statements of " + line_of(upper_->place.at, upper_->place.at);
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

  [[nodiscard]] Note no_place_for_barrier() const {
    const Parting &parting = parting_of(*divergent_);
    const std::string reason =
        fmt::format("only part of the group may run {}, so a barrier there would diverge",
                    name_region(*divergent_));
    if (loop_)
      return {fmt::format("{}; if they clash in different iterations of this loop, end its body "
                          "with {}, outside that, and otherwise write to a second array",
                          reason, barrier_call()),
              locate(launch_.manifest, site(loop_->site).place.at)};
    return {
        fmt::format("{}; write to a second array, or {} so that all work-items can meet between "
                    "the two accesses",
                    reason,
                    parting.keyword == "return"
                        ? "guard each access with a test in place of the `return`,"
                        : "restructure the code"),
        locate(launch_.manifest, parting.at)};
  }

  // The place between the two statements that every work-item of the group passes.
  [[nodiscard]] std::string place_between() const {
    if (!upper_->parting && !lower_->parting)
      return "there";
    const std::string after = upper_->parting ? "after " + name_region(*upper_) : "";
    const std::string ahead = lower_->parting ? "ahead of " + name_region(*lower_) : "";
    return fmt::format("{}{}{}, where all work-items pass it,", after,
                       after.empty() || ahead.empty() ? "" : " and ", ahead);
  }

  [[nodiscard]] Note no_barrier() const {
    if (!is_one_statement())
      return {fmt::format("there is no barrier between {}; {} {} would order them{}", both_lines(),
                          barrier_call(), place_between(),
                          loop_ ? ", and the loop needs one between iterations too" : "")};
    if (!loop_)
      return {fmt::format("there is no barrier between the two; read into a private variable, call "
                          "{}, and only then write",
                          barrier_call())};
    return {fmt::format("work-items do not go through this loop in step; end its body with {}, and "
                        "if they clash within one iteration, put another between read and write",
                        barrier_call()),
            locate(launch_.manifest, site(loop_->site).place.at)};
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
    if (!loop_ && is_repeated_ && would_diverge())
      return no_place_for_barrier();
    if (!loop_)
      return {fmt::format("the barrier at {} would order them, but did not run between them",
                          name_line(barrier, *upper_)),
              locate(launch_.manifest, barrier.place.at)};
    return {fmt::format("there is no barrier between {} in one iteration of this loop and {} in "
                        "the next; {} at the end of its body would order them",
                        name_line(*lower_, *upper_), name_line(*upper_, *lower_), barrier_call()),
            locate(launch_.manifest, site(loop_->site).place.at)};
  }

  const LaunchContext &launch_;
  Space space_;
  unsigned first_; // The two sites, in the order of the source.
  unsigned second_;
  const Site *upper_;
  const Site *lower_;
  const Site *divergent_;               // A barrier between them would diverge at its Parting.
  std::optional<SiteOrder::Loop> loop_; // The innermost around both that a group runs together.
  bool is_repeated_ = false;            // By any loop.
};

} // namespace

Advice advise(const LaunchContext &launch, const AccessPair &pair, const Evidence &evidence) {
  const Adviser adviser(launch, pair);
  const bool passed_barrier = evidence.passed_barrier != 0;
  if (!passed_barrier && adviser.is_shared_update(evidence.writers_clash))
    return {{{"when several work-items update one place, some updates get lost; use an atomic "
              "function such as `atomic_add`, or give each work-item a place of its own"}}};
  std::vector<Note> notes;
  if (!passed_barrier && adviser.are_plain_writes())
    notes.push_back({"which value stays is left to chance; give each work-item a place of its own, "
                     "or let only one of them write"});
  if (!pair.same_group || evidence.groups_race) {
    notes.push_back(Adviser::between_groups(pair.same_group));
    return {notes};
  }
  if (!notes.empty() && (adviser.is_one_statement() || adviser.would_diverge() ||
                         (evidence.values_clash && !adviser.is_repeated())))
    return {notes};
  notes.push_back(adviser.within_group(evidence.passed_barrier));
  if (launch.order.has(Site::Kind::SubGroupBarrier) &&
      !(pair.same_sub_group && adviser.would_diverge()))
    notes.push_back(adviser.about_sub_groups(pair.same_sub_group));
  if (pair.space != Space::Local && launch.has_several_groups() && !adviser.would_diverge())
    notes.push_back({"a barrier orders only the work-items of one group; if other groups use this "
                     "memory too, write to a second buffer or split the kernel into two launches"});
  return {notes, adviser.gap(evidence.passed_barrier)};
}

bool on_one_line(const Site &one, const Site &other) {
  return one.place.at.line == other.place.at.line && one.place.at.file == other.place.at.file;
}

std::string name_line(const Site &site, const Site &from) {
  return line_of(site.place.at, from.place.at);
}

} // namespace kcheck
