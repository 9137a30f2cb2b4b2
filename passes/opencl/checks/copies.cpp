// Async copies that are used before their wait, or never waited for.
#include "passes/opencl/checks/checks.h"
#include "passes/opencl/checks/copy_events.h"
#include "passes/opencl/instrument/operands.h"

namespace kcheck::passes {
namespace {

using Kind = Builtin::Kind;

// In stretches, of which a copy takes two. Every work-item has a list in its private memory.
constexpr unsigned least_room = 12;
constexpr unsigned most_room = 64;

unsigned count_copies(const Function &function) {
  return std::ranges::count(function.operations, Kind::Copy, &Operation::builtin);
}

bool changes_memory(const Access &access) {
  return access.site->access != AccessKind::Read && access.site->access != AccessKind::AtomicRead;
}

// The arguments that kc_mind_earlier_copies and kc_begin_copy end with.
std::string describe_side(const Function &function, const Operation &copy, const Access &side) {
  const PointerUse &use = *side.use;
  return fmt::format(
      "{}, {}, {}, {}, {}", address_text(function, side), element_bytes_text(function, side),
      argument_text(function, copy, *use.count_argument),
      use.stride_argument ? argument_text(function, copy, *use.stride_argument) : "1",
      changes_memory(side));
}

// What the program's copies touch, and so which accesses can meet one.
class CopiedMemory {
public:
  explicit CopiedMemory(const Program &program) {
    for (const Function &function : program.functions)
      for (const Operation &operation : function.operations)
        for (const Access &side : operation.accesses)
          if (operation.builtin == Kind::Copy)
            sides_.push_back(&side);
  }

  // Buffers may be passed twice, so only local objects are told apart.
  [[nodiscard]] bool can_meet(const Access &access) const {
    return llvm::any_of(sides_, [&](const Access *side) {
      const std::vector<unsigned> &copied = side->site->objects;
      const std::vector<unsigned> &touched = access.site->objects;
      return (access.space == side->space || access.space == Space::Generic) &&
             (changes_memory(access) || changes_memory(*side)) &&
             (side->space == Space::Global || copied.empty() || touched.empty() ||
              std::ranges::find_first_of(copied, touched) != copied.end());
    });
  }

private:
  std::vector<const Access *> sides_;
};

void mind_copies(const Function &function, Operation &operation, const CopiedMemory &copied) {
  for (Access &access : operation.accesses) {
    if (access.origin.empty() || access.is_in_watch || !copied.can_meet(access))
      continue;
    const std::string site = site_number(*access.site);
    if (operation.builtin == Kind::Copy) {
      access.observers.push_back(fmt::format("kc_mind_earlier_copies(kc, {}, {}, {})", site,
                                             access.origin,
                                             describe_side(function, operation, access)));
      continue;
    }
    for (const Run &run : runs_of(function, operation, access))
      access.observers.push_back(fmt::format("kc_mind_copies(kc, {}, {}, {}{}, {}, {})", site,
                                             access.origin, address_text(function, access),
                                             run.offset, run.bytes, changes_memory(access)));
  }
}

void list_copy(const Function &function, Operation &copy, const EventHome &home) {
  for (Access &side : copy.accesses)
    side.observers.push_back(fmt::format("kc_begin_copy(kc, {}, {}, {})", site_number(*side.site),
                                         side.space == Space::Local ? "KC_LOCAL" : "KC_GLOBAL",
                                         describe_side(function, copy, side)));
  constexpr std::array fates{"KC_EVENT_DROPPED", "KC_EVENT_STORED", "KC_EVENT_JOINED"};
  std::string address = "0";
  if (home.store != nullptr)
    address = address_text(function, *home.store);
  else if (!home.variable.empty())
    address = function.source.types.address("&" + home.variable, Space::Private);
  std::vector<std::string> &observers =
      (home.store != nullptr ? *home.store : copy.accesses.back()).observers;
  if (home.declaration == nullptr) {
    observers.push_back(fmt::format("kc_keep_event(kc, {}, {})",
                                    fates.at(static_cast<std::size_t>(home.fate)), address));
    return;
  }
  // The barrier check may move the copy ahead of the declaration, where the variable has no name.
  observers.emplace_back("kc_keep_event(kc, KC_EVENT_DROPPED, 0)");
  function.source.edits.insert_after(function.source.tokens.index_of(home.declaration->getEndLoc()),
                                     fmt::format(" kc_name_event(kc, {}, {});",
                                                 site_number(*copy.accesses.front().site),
                                                 address));
}

// Also where the list of events is at fault, so that this stays the one finding.
void complete_copies(const Function &function, Operation &wait) {
  Access &events = wait.accesses.front();
  events.preparations.push_back(
      fmt::format("kc_await_copies(kc, {}, {} * {})", address_text(function, events),
                  argument_text(function, wait, 0), element_bytes_text(function, events)));
}

// Returns whether its events stay in place.
bool check_function(const Program &program, Function &function, const CopiedMemory &copied) {
  const Events events = follow_events(function);
  for (Operation &operation : function.operations)
    if (operation.builtin == Kind::Wait)
      complete_copies(function, operation);
    else if (program.checks.races)
      mind_copies(function, operation, copied);
  for (Operation &operation : function.operations)
    if (operation.builtin == Kind::Copy)
      list_copy(function, operation, events.homes.at(operation.expression));
  return events.stay_in_place;
}

void prepare_entry(Program &program, Entry &entry, bool tells_events_apart) {
  unsigned copies = 0;
  program.for_reachable(*entry.body,
                        [&](const Function &function) { copies += count_copies(function); });
  const unsigned room = copies > 0 ? std::clamp(4 * copies, least_room, most_room) : 0;
  entry.setup.push_back(fmt::format("kc_stretch kc_stretches[{} + 2];", room));
  entry.setup.emplace_back("struct kc_copies kc_pending;");
  entry.setup.push_back(fmt::format("kc_start_copies(kc, &kc_pending, kc_stretches, {}, {:d});",
                                    room, tells_events_apart));
  if (program.checks.barriers && copies > 0)
    entry.finish.emplace_back("kc_finish_copies(kc);");
}

} // namespace

void check_copies(Program &program) {
  llvm::BitVector checked(program.functions.size());
  for (const Entry &entry : program.entries)
    if (program.reaches(*entry.body, count_copies))
      checked |= entry.body->reachable;
  if (checked.none())
    return;
  program.library.insert("copies.cl");
  const CopiedMemory copied(program);
  llvm::BitVector moves_events(program.functions.size());
  for (const unsigned index : checked.set_bits())
    moves_events[index] = !check_function(program, program.functions[index], copied);
  // A kernel without copies may share a function with one that has them.
  for (Entry &entry : program.entries)
    if (entry.body->reachable.anyCommon(checked))
      prepare_entry(program, entry, !entry.body->reachable.anyCommon(moves_events));
}

} // namespace kcheck::passes
