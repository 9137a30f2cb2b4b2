#include "passes/opencl/instrument/watches.h"

namespace kcheck::passes {
namespace {

// More than the host shows.
constexpr std::uint64_t most_bytes = 4096;

// A call that prints the variable `kept`.
std::string print_of(Program &program, Source &source, const Shown &shown,
                     const std::string &kept) {
  const std::string site = site_number(*shown.site);
  const clang::Expr &value = *shown.value;
  const clang::QualType written = value.IgnoreParenImpCasts()->getType();
  const clang::QualType type = written->isArrayType() ? written : value.getType();
  shown.site->arguments.push_back({.type = program.type_of(source, type)});

  const std::uint64_t bytes = type->isIncompleteType()
                                  ? 0
                                  : std::min<std::uint64_t>(bytes_of(type, source.ast), most_bytes);
  if (!value.getType()->isPointerType())
    return fmt::format("kc_show_KC_PRIVATE(kc, {}, &{}, {})", site, kept, bytes);
  const Space space = space_of(value.getType()->getPointeeType());
  const std::string address = source.types.address(kept, space);
  if (type->isPointerType())
    return device_call("kc_show_provenance", site, shown.provenance, address);
  return fmt::format("kc_show_{0}(kc, {1}, {2}, kc_holds({3}, {4}, {5}) ? {5} : 0)",
                     device_name(space), site, kept, shown.provenance, address, bytes);
}

Code show(Program &program, Function &function, const Shown &shown) {
  const std::string site = site_number(*shown.site);
  if (shown.chooses_group)
    return Code("kc_choose_group(kc, ", site, ")");
  const std::string kept = function.fresh_name("shown");
  function.declare(shown.value->getType(), kept);
  return Code("(kc_begin_watch(kc), ", kept, " = ", *shown.value, ", kc_end_shown_watch(kc, ", site,
              ", false, true) ? ", print_of(program, function.source, shown, kept), " : (void)0)");
}

void add_watch(Program &program, Function &function, const Shown &shown) {
  Source &source = function.source;
  const auto &watch = *cast<clang::IfStmt>(shown.statement);
  const std::string end = shown.chooses_group ? "kc_end_watch(kc, "
                                              : fmt::format("kc_end_shown_watch(kc, {}, true, ",
                                                            site_number(*shown.site));
  // Another watch may have called this function.
  source.edits.replace(
      *watch.getCond(), Layer::Outside,
      Code("!KC_IS_IN_WATCH(kc) && ", end, "(kc_begin_watch(kc), !!(", *watch.getCond(), ")))"));
  source.edits.replace(*watch.getThen(), Layer::Value, show(program, function, shown));
}

bool shows_values(const Function &function) {
  return !llvm::all_of(function.watches, std::mem_fn(&Shown::chooses_group));
}

} // namespace

void add_watches(Program &program) {
  for (Function &function : program.functions)
    for (const Shown &shown : function.watches) {
      program.library.files.insert("watch.cl");
      program.library.define("KC_WATCHES");
      add_watch(program, function, shown);
    }
  for (Entry &entry : program.entries)
    entry.description.prints |= program.reaches(*entry.body, shows_values);
}

} // namespace kcheck::passes
