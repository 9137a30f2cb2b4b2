#include "passes/opencl/instrument/provenance.h"

#include "passes/opencl/analysis/foreign_pointers.h"
#include "passes/opencl/instrument/lower/lower.h"
#include "passes/opencl/instrument/operands.h"

namespace kcheck::passes {
namespace {

struct Origin {
  std::string text;
  bool is_late = false; // Only right once the pointer expression has run.
};

class Tracker {
public:
  Tracker(Program &program, Function &function, bool has_directory)
      : program_(program), function_(function), source_(function.source),
        has_directory_(has_directory) {}

  void track() {
    for (const clang::ParmVarDecl *parameter : function_.declaration.parameters())
      if (has_directory_ && parameter->getType()->isPointerType() &&
          !function_.is_tracked(parameter))
        function_.prologue +=
            fmt::format("\n    kc_put_away(kc, {}, {});", companion(*parameter),
                        source_.types.address(source_.tokens.name_of(*parameter),
                                              space_of(parameter->getType()->getPointeeType())));
    for (Operation &operation : function_.operations)
      for (Access &access : operation.accesses)
        track_access(operation, access);
    for (const PointerFlow &flow : function_.flows)
      track_flow(flow);
    for (Call &call : function_.calls)
      track_call(call);
    for (Shown &shown : function_.watches)
      if (shown.value->getType()->isPointerType())
        shown.origin = origin_of(*shown.value).text;
  }

private:
  static Space space_behind(const clang::Expr &pointer) {
    return space_of(pointer.getType()->getPointeeType());
  }

  std::string companion(const clang::VarDecl &variable) {
    std::string name = companion_name(source_, variable);
    if (!isa<clang::ParmVarDecl>(variable) && declared_.insert(&variable).second)
      function_.declare(fmt::format("kc_object {} = kc_nothing(KC_OBJECT_UNSET)", name));
    return name;
  }

  std::string new_origin() {
    std::string name = function_.fresh_name("origin");
    function_.declare("kc_object " + name);
    return name;
  }

  // Runs `then` right after `pointer`, with the address that it gave.
  void after(const clang::Expr &pointer,
             llvm::function_ref<std::string(const std::string &)> then) {
    const std::string kept = function_.fresh_name("kept");
    function_.declare(pointer.getType(), kept);
    const TokenRange range = source_.tokens.range_of(pointer);
    source_.edits.replace(range, Layer::Capture,
                          Code("(", kept, " = (", range, "), ",
                               then(source_.types.address(kept, space_behind(pointer))), ", ", kept,
                               ")"));
  }

  Origin made_after(const clang::Expr &pointer,
                    llvm::function_ref<std::string(const std::string &)> make) {
    const std::string name = new_origin();
    after(pointer, [&](const std::string &address) { return name + " = " + make(address); });
    return {name, true};
  }

  // Setting `target` first is shorter, where nothing in `pointer` can change it or its origin.
  void copy_origin(const clang::Expr &pointer, const std::string &target, bool may_go_first) {
    const Origin origin = origin_of(pointer);
    std::string copy = target + " = " + origin.text;
    const TokenRange range = source_.tokens.range_of(pointer);
    // A comma would make a null pointer constant an ordinary 0.
    if (may_go_first && !origin.is_late && origin.text != null_origin)
      source_.edits.replace(range, Layer::Capture, Code("(", copy, ", ", range, ")"));
    else
      after(pointer, [&](const std::string & /*address*/) { return copy; });
  }

  Origin origin_of(const clang::Expr &pointer) {
    if (const auto known = origins_.find(&pointer); known != origins_.end())
      return known->second;
    const PointerStep step = step_of(program_, function_, pointer);
    Origin origin = origin_by(step, pointer);
    origin.is_late |= step.sets_origin;
    return origins_[&pointer] = origin;
  }

  Origin origin_by(const PointerStep &step, const clang::Expr &pointer) {
    using Kind = PointerStep::Kind;
    switch (step.kind) {
    case Kind::Null:
      return {null_origin};
    case Kind::Operand:
      return origin_of(*step.first);
    case Kind::Tracked:
      return {companion(*step.variable)};
    case Kind::Variable:
      return {origin_of(*step.variable)};
    case Kind::Either: {
      const std::string chosen = new_origin();
      copy_origin(*step.first, chosen, true);
      copy_origin(*step.second, chosen, true);
      return {chosen, true};
    }
    case Kind::Literal:
      return origin_of_literal(*step.first);
    case Kind::Result:
      return made_after(pointer, [](const std::string & /*address*/) { return "kc->returned"; });
    case Kind::Lost:
      break;
    }
    if (!has_directory_) // Then no access depends on it.
      return {"kc_nothing(KC_OBJECT_UNKNOWN)"};
    return made_after(pointer, [&](const std::string &address) {
      return fmt::format("kc_find(kc, {}, {})", device_name(space_behind(pointer)), address);
    });
  }

  std::string origin_of(const clang::VarDecl &variable) {
    return space_of(variable.getType()) == Space::Local
               ? companion_name(source_, variable)
               : variable_origin(program_, source_, variable);
  }

  Origin origin_of_literal(const clang::Expr &pointer) {
    const unsigned object = program_.object_of(source_, pointer);
    const bool has_generic_space = source_.ast.getLangOpts().OpenCLGenericAddressSpace;
    const Space space = space_behind(pointer);
    // Clang gives a compound literal or a call's result no address space, and no variable's type
    // can say that. Only a generic pointer or an integer converts both ways.
    if (!pointer.getType()->getPointeeType().hasAddressSpace()) {
      const TokenRange range = source_.tokens.range_of(pointer);
      source_.edits.replace(range, Layer::Value,
                            Code("((", source_.types.name(pointer.getType()), ")",
                                 has_generic_space ? "(void *)(" : "(size_t)(", range, "))"));
    }
    return made_after(pointer, [&](const std::string &address) {
      return fmt::format("kc_variable({}, {}, {}{}, {})", object, device_name(space), address,
                         space == Space::Private && has_generic_space ? " + KC_UNSEEN_ZERO" : "",
                         program_.manifest.objects[object].size);
    });
  }

  void track_access(const Operation &operation, Access &access) {
    const Lvalue &target = access.target;
    if (target.pointer != nullptr)
      access.origin = origin_of(*target.pointer).text;
    else if (target.variable != nullptr)
      access.origin = origin_of(*target.variable);
    if (access.may_be_lost) {
      const std::string settled = new_origin();
      access.preparations.push_back(
          fmt::format("{} = kc_settle(kc, {}, {}, {}, {}, {})", settled, site_number(*access.site),
                      access.origin, device_name(access.space), address_text(function_, access),
                      bytes_text(function_, operation, access)));
      access.origin = settled;
    }
    if (has_directory_ && operation.form == Operation::Form::Modify && target.type->isPointerType())
      follow_stored_pointer(access);
  }

  // `view->data += n` may move a pointer out of its object while it stays in memory.
  void follow_stored_pointer(Access &access) {
    const Space space = space_of(access.target.type->getPointeeType());
    const std::string address = source_.types.address("*" + pointer_name(access), space);
    const std::string origin = new_origin();
    access.observers.push_back(
        fmt::format("{} = kc_find(kc, {}, {})", origin, device_name(space), address));
    access.afterwards.push_back(fmt::format("kc_put_away(kc, {}, {})", origin, address));
  }

  void track_flow(const PointerFlow &flow) {
    const clang::Expr &value = *flow.value;
    if (flow.kind == PointerFlow::Kind::Return) {
      copy_origin(value, "kc->returned", false);
    } else if (!function_.is_tracked(flow.variable)) {
      if (has_directory_)
        put_away(value);
    } else if (flow.kind == PointerFlow::Kind::Initialise) {
      copy_origin(value, companion(*flow.variable), true);
    } else if (const Origin origin = origin_of(value); origin.text != companion(*flow.variable)) {
      const TokenRange range = source_.tokens.range_of(*flow.assignment);
      source_.edits.replace(range, Layer::Value,
                            Code("(", range, ", ", companion(*flow.variable), " = ", origin.text,
                                 ", ", source_.tokens.name_of(*flow.variable), ")"));
    }
  }

  void put_away(const clang::Expr &pointer) {
    const Origin origin = origin_of(pointer);
    if (origin.text != null_origin)
      after(pointer, [&](const std::string &address) {
        return fmt::format("kc_put_away(kc, {}, {})", origin.text, address);
      });
  }

  void track_call(Call &call) {
    for (const auto [index, argument] : llvm::enumerate(call.expression->arguments())) {
      if (!argument->getType()->isPointerType())
        continue;
      const Origin origin = origin_of(*argument);
      call.origins.push_back(origin.text);
      if (!origin.is_late)
        continue;
      const std::string kept = function_.fresh_name("argument");
      function_.declare(argument->getType(), kept);
      call.first.append(kept, " = ", source_.tokens.range_of(*argument), ", ");
      call.stand_ins[index] = kept;
    }
  }

  static constexpr const char *null_origin = "kc_nothing(KC_OBJECT_NULL)";

  Program &program_;
  Function &function_;
  Source &source_;
  bool has_directory_;
  llvm::DenseSet<const clang::VarDecl *> declared_;
  llvm::DenseMap<const clang::Expr *, Origin> origins_;
};

void bind_objects(Program &program, Entry &entry) {
  Source &source = entry.body->source;
  for (const auto [index, binding] : llvm::enumerate(entry.description.bindings)) {
    const ObjectSource &object = program.objects[binding.object];
    const Space space = program.manifest.objects[binding.object].space;
    std::string origin; // A program-scope variable's is made where it is used.
    if (binding.argument) {
      origin =
          fmt::format("kc_argument(kc, {}, {}, {}, {})", index, binding.object, device_name(space),
                      source.types.address(source.tokens.name_of(*object.declaration), space));
    } else if (space == Space::Local) {
      const std::string storage = storage_name(object);
      origin = fmt::format("kc_variable({}, KC_LOCAL, {}, sizeof {}_room)", binding.object,
                           source.types.address(storage, space), storage);
    }
    entry.origins.push_back(std::move(origin));
  }
}

// Private variables and literals are listed as their addresses escape; the rest from the start.
void open_directory(Program &program, Entry &entry, const Escapes &escapes) {
  Source &source = entry.body->source;
  std::vector<std::string> listed;
  for (const auto [binding, origin] : llvm::zip(entry.description.bindings, entry.origins))
    if (const ObjectSource &object = program.objects[binding.object]; !origin.empty())
      listed.push_back(companion_name(*object.source, *object.declaration));
  std::size_t room = listed.size() + 1;
  for (const unsigned index : escapes.objects) {
    const ObjectSource &object = program.objects[index];
    room += program.manifest.objects[index].is_argument ? 0 : 1;
    if (object.source == &source && object.declaration != nullptr &&
        object.declaration->isFileVarDecl() &&
        llvm::none_of(entry.description.parameters, [&](const Parameter &hiding) {
          return hiding.name == object.declaration->getName();
        }))
      listed.push_back(variable_origin(program, source, *object.declaration));
  }
  entry.start.push_back(
      fmt::format("struct kc_directory kc_listing;\n    kc_object kc_listed[{}];\n"
                  "    kc_open_directory(kc, &kc_listing, kc_listed, {:d}, {:d});",
                  room, !escapes.has_unlisted_constants,
                  program.reaches(*entry.body, may_get_foreign_pointer)));
  for (const std::string &origin : listed)
    entry.start.push_back(fmt::format("kc_list(kc, {});", origin));
}

bool looks_up_pointers(const Function &function) {
  const auto shows_pointer = [](const Shown &shown) {
    return shown.value->getType()->isPointerType();
  };
  return llvm::any_of(function.watches, shows_pointer) ||
         llvm::any_of(function.operations, [](const Operation &operation) {
           return llvm::any_of(operation.accesses,
                               [](const Access &access) { return access.may_be_lost; });
         });
}

} // namespace

std::string variable_origin(Program &program, Source &source, const clang::VarDecl &variable) {
  const unsigned object = program.object_of(source, variable);
  const Space space = space_of(variable.getType());
  const std::string name = variable_text(source, variable);
  // Where only a later declaration completes the type, `sizeof` is not yet to be had.
  const std::string size = variable.getType()->isIncompleteType()
                               ? std::to_string(program.manifest.objects[object].size)
                               : "sizeof " + name;
  std::string address = source.types.address("&" + name, space);
  if (space == Space::Private && variable.getType()->isAggregateType() &&
      source.ast.getLangOpts().OpenCLGenericAddressSpace)
    address += " + KC_UNSEEN_ZERO";
  std::string text =
      fmt::format("kc_variable({}, {}, {}, {})", object, device_name(space), address, size);
  if (program.unset.contains(&variable))
    return fmt::format("kc_with_own_init({}, {})", text, init_shadow_name(source, variable));
  if (space != Space::Global || !program.checks.races)
    return text;
  return fmt::format(
      "kc_shadowed(kc, {}, {})",
      llvm::find(program.global_variables, object) - program.global_variables.begin(), text);
}

void track_origins(Program &program, const Escapes &escapes) {
  // A kernel needs a directory if it shares any function with one that looks pointers up.
  llvm::BitVector with_directory(program.functions.size());
  for (const Function &function : program.functions)
    if (program.reaches(function, looks_up_pointers))
      with_directory |= function.reachable;
  if (with_directory.any())
    program.library.insert("directory.cl");
  for (Function &function : program.functions)
    Tracker(program, function, with_directory[function.index]).track();
  for (Entry &entry : program.entries) {
    bind_objects(program, entry);
    if (entry.body->reachable.anyCommon(with_directory))
      open_directory(program, entry, escapes);
  }
}

} // namespace kcheck::passes
