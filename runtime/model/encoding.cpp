#include "runtime/model/rewrite.h"

#include <nlohmann/json.hpp>

template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json &out, const std::optional<T> &value) {
    out = value ? json(*value) : json();
  }
  static void from_json(const json &in, std::optional<T> &value) {
    value = in.is_null() ? std::nullopt : std::optional<T>(in.get<T>());
  }
};

namespace kcheck {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceFile, name, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Position, file, line, column, length, source, offset)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MacroUse, name, definition)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Place, at, macros)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Scalar, kind, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Field, name, offset, type)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Type, kind, name, size, scalar, count, fields)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Object, name, space, is_argument, size, element, extents,
                                   declared)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LaunchDependence, arguments, local_size, global_size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Dimension, array, element, extent, depends_on)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ConstantStray, dimension, index)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PrintArgument, is_string, type, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fences, local, global)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Site, kind, number, place, text, depends_on, access, builtin,
                                   by_whole_group, result_used, objects, dimensions, constant_stray,
                                   fences, callee, loop_first, loop_last, is_finite, why_stuck,
                                   never_ends, has_one_state, format, arguments)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Parting, keyword, at, condition, condition_at)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Function, name, span, sites)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Parameter, kind, name, space, type, readable, writable)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stride, factor, arguments, global_sizes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MarkUse, tests, sets, slot)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Binding, object, argument, read, written, atomic, granule,
                                   strides, marks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Kernel, name, function, declared, parameters, bindings,
                                   required_local_size, hinted_local_size, dimensions, prints,
                                   has_group_words, can_be_stopped, caps_group_loop, mark_slots,
                                   mark_granule)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceMacro, name, defined, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Manifest, version, sources, types, objects, functions, kernels,
                                   partings)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Checks, bounds, loops, races, barriers, uninit, arithmetic)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceUnit, source, headers, options)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RewriteRequest, units, checks, address_bits, device_macros,
                                   driver_cuts_loops)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RewriteResult, outcome, message, checked_sources, manifest,
                                   assumptions, included, not_found)

namespace {

std::string to_bytes(const nlohmann::json &value) {
  std::string bytes;
  nlohmann::json::to_cbor(value, bytes);
  return bytes;
}

} // namespace

std::string encode(const RewriteRequest &request) { return to_bytes(request); }
std::string encode(const RewriteResult &result) { return to_bytes(result); }
RewriteRequest decode_request(std::string_view bytes) { return nlohmann::json::from_cbor(bytes); }
RewriteResult decode_result(std::string_view bytes) { return nlohmann::json::from_cbor(bytes); }

} // namespace kcheck
