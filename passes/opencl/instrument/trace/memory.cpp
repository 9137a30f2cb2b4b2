#include "passes/opencl/instrument/operands.h"
#include "passes/opencl/instrument/trace/parts.h"

namespace kcheck::passes {
namespace {

std::string trace_bytes(std::string_view kind, std::string_view site, const std::string &where,
                        const std::string &pointer, Space space, const std::string &bytes) {
  return if_traced(fmt::format("kc_trace_bytes_{}(kc, KC_EVENT({}, 0, {}), {}, {}, {})",
                               device_name(space), kind, site, where, pointer, bytes));
}

void for_traced_accesses(Function &function,
                         llvm::function_ref<void(const Operation &, Access &)> visit) {
  for (Operation &operation : function.operations)
    for (Access &access : operation.accesses)
      if (operation.form != Operation::Form::Index && !access.origin.empty() &&
          !access.is_in_watch && !is_opaque(access.target.type))
        visit(operation, access);
}

void trace_access(const Function &function, const Operation &operation, const Access &access,
                  std::string_view kind, std::vector<std::string> &calls) {
  const std::string site = site_number(*access.site);
  const std::string where =
      fmt::format("kc_id({0}.tag), {1} - {0}.base", access.origin, address_text(function, access));
  const std::string pointer = pointer_name(access);
  if (!access.use && !access.target.type->isVectorType()) {
    calls.push_back(
        trace_value(kind, site, where, "*" + pointer, access.target.type, function.source));
    return;
  }
  constexpr std::array spaces{"__private", "__global", "__constant", "__local", "__generic"};
  for (const Run &run : runs_of(function, operation, access))
    calls.push_back(trace_bytes(kind, site, where + run.offset,
                                fmt::format("(const volatile {} uchar *){}{}",
                                            spaces.at(static_cast<std::size_t>(access.space)),
                                            pointer, run.offset),
                                access.space, run.bytes));
}

void trace_copy(const Function &function, Operation &copy) {
  const auto stride = [&](const Access &side) {
    const std::optional<unsigned> argument = side.use.value_or(PointerUse{}).stride_argument;
    return argument ? argument_text(function, copy, *argument) : "1";
  };
  const Access &from = copy.accesses.front();
  Access &to = copy.accesses.back();
  to.observers.push_back(fmt::format(
      "kc_trace_copy_{}(kc, {}, {}, {}, {}, {}, {}, {}, {})", device_name(from.space),
      site_number(*to.site), to.origin, address_text(function, to), stride(to), pointer_name(from),
      stride(from), element_bytes_text(function, from), argument_text(function, copy, 2)));
}

} // namespace

bool is_opaque(clang::QualType type) {
  const clang::Type *core = type->getBaseElementTypeUnsafe();
  return core->isOpenCLSpecificType() || core->isBlockPointerType();
}

std::string trace_value(std::string_view kind, std::string_view site, const std::string &where,
                        const std::string &value, clang::QualType type, const Source &source) {
  const std::int64_t size = source.ast.getTypeSizeInChars(type).getQuantity();
  std::string bits;
  if (type->isPointerType())
    bits = source.types.address("(" + value + ")", space_of(type->getPointeeType()));
  else if (type->isIntegerType() && size <= 8)
    bits = fmt::format("(ulong)({}){}", value,
                       size < 8 ? fmt::format(" & {:#x}", (1ULL << 8 * size) - 1) : "");
  else if (type->isRealFloatingType() && (size == 4 || size == 8))
    bits = fmt::format("as_{}({})", size == 4 ? "uint" : "ulong", value);
  else
    return trace_bytes(kind, site, where, "&" + value, space_of(type), std::to_string(size));
  return if_traced(
      fmt::format("kc_trace(kc, KC_EVENT({}, {}, {}), {}, {})", kind, size, site, where, bits));
}

void trace_memory(Function &function) {
  for_traced_accesses(function, [&](const Operation &operation, Access &access) {
    if (operation.builtin == Builtin::Kind::Copy)
      return;
    if (reads(*access.site) && access.space != Space::Private)
      trace_access(function, operation, access, "KC_EVENT_READ", access.observers);
    if (writes(*access.site))
      trace_access(function, operation, access, "KC_EVENT_WRITE", access.afterwards);
  });
  for (Operation &operation : function.operations)
    if (operation.builtin == Builtin::Kind::Copy)
      trace_copy(function, operation);
}

void trace_addresses(Function &function) {
  for_traced_accesses(function, [&](const Operation &operation, Access &access) {
    if (operation.builtin == Builtin::Kind::Copy || access.space == Space::Private)
      return;
    // A device moves a vector of three as one of four.
    const bool is_whole = access.target.lanes.empty() && !access.target.lane_is_subscript &&
                          !access.use.value_or(PointerUse{}).is_interleaved;
    for (const Run &run : is_whole ? std::vector{Run{"", bytes_text(function, operation, access)}}
                                   : runs_of(function, operation, access))
      access.observers.push_back(if_traced(
          fmt::format("kc_trace_access(kc, {}, {}, {}{}, {})", site_number(*access.site),
                      access.origin, address_text(function, access), run.offset, run.bytes)));
  });
}

} // namespace kcheck::passes
