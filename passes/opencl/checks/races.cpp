#include "passes/opencl/analysis/divergence.h"
#include "passes/opencl/analysis/guesses.h"
#include "passes/opencl/analysis/hand_offs.h"
#include "passes/opencl/analysis/ownership.h"
#include "passes/opencl/checks/checks.h"
#include "passes/opencl/checks/race_clocks.h"
#include "passes/opencl/instrument/lower/lower.h"
#include "passes/opencl/instrument/operands.h"
#include "runtime/device/records.h"

#include <llvm/ADT/StringExtras.h>

namespace kcheck::passes {
namespace {

constexpr std::uint64_t largest_granule = 128;

// A buffer in constant memory may be passed as a global one too.
bool is_shared(const Program &program, const Access &access) {
  if (access.space != Space::Constant)
    return access.space != Space::Private;
  return llvm::any_of(access.site->objects, [&](unsigned object) {
    return program.manifest.objects[object].is_argument;
  });
}

bool is_atomic_load(const Site &site) {
  return site.access == AccessKind::AtomicRead || site.acts_as_atomic;
}

// Watching in place, and a shortcut, make for much more code, which a driver is slow to build.
constexpr unsigned most_sites_in_a_small_kernel = 24;

class AccessWatcher {
public:
  AccessWatcher(Function &function, const Operation &operation, Access &access)
      : function_(function), ast_(function.source.ast), operation_(operation), access_(access),
        target_(access.target), use_(access.use.value_or(PointerUse{})),
        vector_(target_.type->getAs<clang::VectorType>()),
        lane_bytes_(size_of(vector_ != nullptr ? vector_->getElementType() : target_.type)) {}

  [[nodiscard]] std::uint64_t granule() const {
    return std::min(granule_of(function_, access_), largest_granule);
  }

  // The room that the value of a write takes in kc->stored.
  [[nodiscard]] std::uint64_t stored_bytes() const {
    const bool stores = access_.site->access == AccessKind::Write && !use_.count_argument;
    return stores ? size_of(target_.type) * llvm::PowerOf2Ceil(use_.elements) : 0;
  }

  // `how` is one of the device library's forms of kc_check_race.
  void watch(std::string_view how) {
    if (use_.count_argument) {
      watch_copy(*use_.count_argument);
      return;
    }
    if (use_.size_argument) {
      watch_bytes(argument_text(function_, operation_, *use_.size_argument));
      return;
    }
    if (stored_bytes() > 0) {
      access_.observers.push_back(staged_value());
      clear_padding();
    }
    constexpr std::array kinds{"KC_READ", "KC_WRITE", "KC_UPDATE", "KC_LOAD", "KC_ATOMIC"};
    const char *kind = kinds.at(static_cast<std::size_t>(
        is_atomic_load(*access_.site) ? AccessKind::AtomicRead : access_.site->access));
    for (const Run &run : runs_of(function_, operation_, access_))
      observe(how, run.offset, fmt::format("{}, {}, {}", run.bytes, kind, run.stored_at));
    if (selects_lanes() && access_.site->access != AccessKind::Read)
      observe("kc_write_beside", "", fmt::format("{}, {}", lane_bytes_, other_lanes()));
  }

private:
  [[nodiscard]] std::uint64_t size_of(clang::QualType type) const {
    return ast_.getTypeSizeInChars(type).getQuantity();
  }

  [[nodiscard]] bool selects_lanes() const {
    return !target_.lanes.empty() || target_.lane_is_subscript;
  }

  [[nodiscard]] std::string lane_index() const {
    return index_name(access_, target_.subscripts.size() - 1);
  }

  void observe(std::string_view visit, const std::string &offset, const std::string &rest) {
    access_.observers.push_back(fmt::format("{}(kc, {}, {}, {}{}, {})", visit,
                                            site_number(*access_.site), access_.origin,
                                            address_text(function_, access_), offset, rest));
  }

  void watch_copy(unsigned count) {
    access_.observers.push_back(fmt::format(
        "kc_copy(kc, {}, {}, {}, {}, {}, {}, {})", site_number(*access_.site),
        use_.kind == AccessKind::Read ? "KC_READ" : "KC_UPDATE", access_.origin,
        address_text(function_, access_), element_bytes_text(function_, access_),
        argument_text(function_, operation_, count),
        use_.stride_argument ? argument_text(function_, operation_, *use_.stride_argument) : "1"));
  }

  void watch_bytes(const std::string &size) {
    const Access &source = operation_.accesses.front();
    if (use_.kind == AccessKind::Read)
      observe("kc_check_race", "", size + ", KC_READ, 0");
    else if (&source == &access_)
      observe("kc_check_race_bytes_KC_PRIVATE", "",
              fmt::format("{}, 0, {}", size, argument_text(function_, operation_, 1)));
    else
      observe(fmt::format("kc_check_race_bytes_{}", device_name(source.space)), "",
              fmt::format("{}, {}, 0", size, pointer_name(source)));
  }

  [[nodiscard]] std::string staged_value() const {
    if (use_.value_argument)
      return trial_store_text(function_, operation_, "kc->stored");
    TypeSpeller &types = function_.source.types;
    const clang::QualType type = access_.use ? target_.type : operation_.expression->getType();
    return fmt::format("*({})kc->stored = {}",
                       types.name(ast_.getPointerType(types.value_type(type))),
                       value_name(operation_));
  }

  // Two structs with equal members are the same value, whatever lies between those.
  void clear_padding() {
    if (!target_.type->isRecordType())
      return;
    llvm::BitVector padding(size_of(target_.type), true);
    remove_members(target_.type, 0, padding);
    std::map<unsigned, std::uint64_t> masks; // By the first of 64 bytes.
    for (const unsigned byte : padding.set_bits())
      masks[byte / 64 * 64] |= std::uint64_t{1} << byte % 64;
    for (const auto &[first, mask] : masks)
      access_.observers.push_back(fmt::format("kc_clear_padding(kc, {}, {:#x}UL)", first, mask));
  }

  void remove_members(clang::QualType type, std::uint64_t at, llvm::BitVector &bytes) const {
    if (const clang::RecordDecl *record = type->getAsRecordDecl()) {
      for (const clang::FieldDecl *field : record->fields())
        remove_members(field->getType(), at + ast_.getFieldOffset(field) / ast_.getCharWidth(),
                       bytes);
    } else if (const clang::ConstantArrayType *array = ast_.getAsConstantArrayType(type)) {
      const clang::QualType element = array->getElementType();
      for (std::uint64_t index = 0; index < array->getZExtSize(); ++index)
        remove_members(element, at + index * size_of(element), bytes);
    } else if (const auto *vector = type->getAs<clang::VectorType>()) {
      bytes.reset(at, at + vector->getNumElements() * size_of(vector->getElementType()));
    } else if (!type->isIncompleteType()) {
      bytes.reset(at, at + size_of(type));
    }
  }

  [[nodiscard]] std::string other_lanes() const {
    unsigned mask = (1U << vector_->getNumElements()) - 1;
    if (target_.lane_is_subscript)
      return fmt::format("{:#x} & ~(1u << {})", mask, lane_index());
    for (const unsigned lane : target_.lanes)
      mask &= ~(1U << lane);
    return fmt::format("{:#x}", mask);
  }

  Function &function_;
  const clang::ASTContext &ast_;
  const Operation &operation_;
  Access &access_;
  const Lvalue &target_;
  PointerUse use_;
  const clang::VectorType *vector_;
  std::uint64_t lane_bytes_;
};

void for_shared_accesses(const Program &program, Function &function,
                         llvm::function_ref<void(AccessWatcher, const Access &)> visit) {
  const auto is_proven = [&](const Access &access) {
    if (access.site->access == AccessKind::Read && program.proven_sites.contains(access.site))
      return true; // A read that may be in a race is never proven.
    return llvm::all_of(access.site->objects,
                        [&](unsigned object) { return program.unshared_objects.contains(object); });
  };
  for (Operation &operation : function.operations)
    for (Access &access : operation.accesses)
      if (is_shared(program, access) && !access.origin.empty() && !access.is_in_watch &&
          operation.builtin != Builtin::Kind::Wait && !is_proven(access))
        visit(AccessWatcher(function, operation, access), access);
}

void note_use(Binding &binding, const Site &site, std::uint64_t granule) {
  const AccessKind kind = site.access;
  const bool is_first = !binding.read && !binding.written && !binding.atomic && !binding.loaded;
  binding.granule = is_first ? granule : std::min<std::uint64_t>(binding.granule, granule);
  binding.read |= kind == AccessKind::Read && !site.acts_as_atomic;
  binding.loaded |= is_atomic_load(site);
  binding.written |= kind == AccessKind::Write || kind == AccessKind::Update;
  binding.atomic |= kind == AccessKind::AtomicRead || kind == AccessKind::AtomicUpdate;
}

// Whether it has cells in an ordinary launch: the kernel changes it, and not only at each
// work-item's own element.
bool has_cells_as_a_rule(const Binding &binding) {
  return (binding.written || binding.atomic) && !binding.strides;
}

bool is_small(const Program &program, const Entry &entry) {
  return entry.body->span <= most_sites_in_a_small_kernel && !program.is_forced_large &&
         !program.quirks.inlines_every_call;
}

// Even untaken, a branch to a call keeps a loop's values out of registers. PoCL is slow to build
// barriers under a condition, so kernels with any go without.
std::optional<Shortcut> shortcut_past_cells(const Program &program, const Entry &entry) {
  if (!is_small(program, entry) || program.reaches_barrier(*entry.body))
    return std::nullopt;
  Shortcut shortcut;
  std::vector<std::string> tags;
  for (const Binding &binding : entry.description.bindings) {
    if (!binding.argument || has_cells_as_a_rule(binding) || !(binding.read || binding.written))
      continue;
    const ObjectSource &object = program.objects[binding.object];
    const std::string origin = companion_name(*object.source, *object.declaration);
    tags.push_back(origin + ".tag");
    shortcut.if_taken += fmt::format("\n        {0} = kc_without_cells({0});", origin);
  }
  shortcut.condition = fmt::format("!kc_cell_words({})", llvm::join(tags, " | "));
  return tags.empty() ? std::nullopt : std::optional(shortcut);
}

// Not on llvmpipe, which would inline both kinds of cell at every access.
void allow_small_cells(Program &program, Entry &entry) {
  const bool writes_global_memory =
      llvm::any_of(entry.description.bindings, [&](const Binding &binding) {
        return binding.written && !binding.atomic &&
               program.manifest.objects[binding.object].space == Space::Global;
      });
  if (!writes_global_memory || program.quirks.inlines_every_call ||
      orders_global_memory(program, entry))
    return;
  const bool has_barriers = program.reaches_barrier(*entry.body);
  entry.description.small_cell_id_bits = KC_SMALL_CELL_BITS - llvm::bit_width(entry.body->span) -
                                         (has_barriers ? KC_BARRIER_COUNT_BITS : 0);
  entry.setup.push_back(fmt::format("kc->has_barriers = {:d};", has_barriers));
  program.library.insert("race_small_cells.cl");
}

void prepare_entry(Program &program, Entry &entry) {
  llvm::DenseMap<unsigned, Binding *> bindings;
  bool has_local_memory = false;
  for (const auto [index, binding] : llvm::enumerate(entry.description.bindings)) {
    const Space space = program.manifest.objects[binding.object].space;
    bindings[binding.object] = &binding;
    has_local_memory |= space == Space::Local && !program.unshared_objects.contains(binding.object);
    if (std::string &origin = entry.origins[index];
        !origin.empty() && !program.unshared_objects.contains(binding.object))
      origin = fmt::format("kc_shadowed(kc, {}, {})", index, origin);
  }
  std::uint64_t stored_bytes = sizeof(std::uint64_t);
  bool copies = false;
  program.for_reachable(*entry.body, [&](Function &function) {
    for_shared_accesses(program, function, [&](const AccessWatcher &watcher, const Access &access) {
      stored_bytes = std::max(stored_bytes, watcher.stored_bytes());
      copies |= access.site->by_whole_group;
      for (const unsigned object : access.site->objects)
        if (Binding *binding = bindings.lookup(object))
          note_use(*binding, *access.site, watcher.granule());
    });
  });
  // With no atomics beside them, loads are kept among the reads.
  for (Binding &binding : entry.description.bindings)
    binding.read |= binding.loaded && !binding.atomic;

  entry.setup.push_back(fmt::format("uchar kc_stored[{}] __attribute__((aligned({})));",
                                    stored_bytes,
                                    std::min(llvm::PowerOf2Ceil(stored_bytes), largest_granule)));
  entry.setup.emplace_back("kc->stored = kc_stored;");
  if (!copies)
    allow_small_cells(program, entry);
  find_owned_elements(program, entry);
  entry.shortcut = shortcut_past_cells(program, entry);
  const std::string start = start_clocks(program, entry, copies) +
                            " kc_take_shadow_parts(kc, kc_shadow1, kc_shadow2, kc_shadow3);";
  const bool shortcut_has_no_cells =
      !has_local_memory && llvm::none_of(entry.description.bindings, [](const Binding &binding) {
        return binding.atomic || has_cells_as_a_rule(binding);
      });
  if (entry.shortcut && shortcut_has_no_cells)
    entry.shortcut->otherwise = "\n        " + start;
  else
    entry.setup.push_back(start);
  if (has_local_memory) {
    entry.borrows_slot = true;
    entry.setup.emplace_back("kc_start_local_races(kc);");
    entry.finish.emplace_back("kc_finish_local_races(kc);");
  }
}

enum class Cells : std::uint8_t { None, Small, Wide };

// For each object, the largest that it has in an ordinary launch of any kernel.
std::vector<Cells> usual_cells(const Program &program) {
  std::vector<Cells> cells(program.objects.size());
  for (const Entry &entry : program.entries)
    for (const Binding &binding : entry.description.bindings) {
      const bool are_small = entry.description.small_cell_id_bits && !binding.atomic &&
                             program.manifest.objects[binding.object].space == Space::Global;
      if (has_cells_as_a_rule(binding))
        cells[binding.object] =
            std::max(cells[binding.object], are_small ? Cells::Small : Cells::Wide);
    }
  return cells;
}

void watch_accesses(Program &program) {
  const std::vector<Cells> cells_of = usual_cells(program);
  llvm::BitVector in_large_kernel(program.functions.size());
  for (const Entry &entry : program.entries)
    if (!is_small(program, entry))
      in_large_kernel |= entry.body->reachable;
  for (Function &function : program.functions)
    for_shared_accesses(program, function, [&](AccessWatcher watcher, const Access &access) {
      if (access.use.value_or(PointerUse{}).size_argument)
        program.library.insert({"bytes.cl", "race_bytes.cl"});
      Cells cells = Cells::None;
      for (const unsigned object : access.site->objects)
        cells = std::max(cells, cells_of[object]);
      if (cells == Cells::None)
        watcher.watch("kc_check_race_cold");
      else if (in_large_kernel[function.index])
        watcher.watch("kc_check_race");
      else
        watcher.watch(cells == Cells::Small ? "kc_check_race_small" : "kc_check_race_inline");
    });
}

// Code without OpenCL C 2.0's atomic loads has volatile reads in their place. Any two arguments in
// global memory may be one buffer.
void mark_volatile_loads(Program &program, const std::vector<const Access *> &updates) {
  constexpr std::int64_t widest_atomic = 8;
  for (Function &function : program.functions)
    for (const Operation &operation : function.operations) {
      const Access &read = operation.accesses.front();
      const clang::QualType type = operation.expression->getType();
      read.site->acts_as_atomic =
          operation.form == Operation::Form::Load && type.isVolatileQualified() &&
          function.source.ast.getTypeSizeInChars(type).getQuantity() <= widest_atomic &&
          llvm::any_of(updates, [&](const Access *update) {
            return share_an_object(*read.site, *update->site) ||
                   (read.space == Space::Global && update->space == Space::Global);
          });
    }
}

void study_atomics(Program &program) {
  // These keep the time in proportion to a program in which every value depends on many atomics.
  constexpr std::size_t steps_for_all_atomics = 200000;
  constexpr std::size_t fewest_steps = 500;
  std::vector<const Access *> updates;
  bool has_fences = false;
  bool has_loads = false;
  for (const Function &function : program.functions) {
    for (const Site &site : function.sites)
      has_fences |= site.fences.local || site.fences.global;
    for (const Operation &operation : function.operations)
      if (operation.accesses.front().site->access == AccessKind::AtomicUpdate)
        updates.push_back(&operation.accesses.front());
  }
  if (!updates.empty()) {
    mark_volatile_loads(program, updates);
    UseIndex index(program, std::max(steps_for_all_atomics / updates.size(), fewest_steps));
    const llvm::DenseSet<const Site *> seeded = find_guesses(index);
    if (has_fences)
      find_hand_offs(index, seeded);
  }
  for (const Function &function : program.functions)
    has_loads |= llvm::any_of(function.sites, is_atomic_load);
  if (has_loads)
    program.library_options += "#define KC_HAS_LOADS 1\n";
}

} // namespace

void check_races(Program &program) {
  study_atomics(program);
  find_divergent_sites(program);
  program.library.insert({"pool.cl", "race_clocks.cl", "races.cl", "race_lookup.cl"});
  if (program.quirks.fences_are_barriers)
    program.library_options += "#define KC_FENCES_ARE_BARRIERS\n";
  for (Entry &entry : program.entries)
    prepare_entry(program, entry);
  watch_accesses(program);
  advance_clocks(program);
}

} // namespace kcheck::passes
